"""Charts as SVG that browsers and QGIS layouts both draw: hectares by year, and shared parts."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from unicodedata import east_asian_width

from ..contract.kinds import KINDS
from ..contract.messages.language import numeral, say, spoken
from ..contract.results.summary import Year
from ..contract.year_chart import PlotArea, YearPlot

WIDTH, HEIGHT = 720, 300
_LEFT, _TOP, _RIGHT, _BOTTOM = 64, 40, 710, 270
_MOST_LABELS = 14


def bar_chart(years: Sequence[Year]) -> str:
    """Hectares of change by year."""
    plot = YearPlot(years)
    frame = PlotArea(_LEFT, _TOP, _RIGHT, _BOTTOM)
    parts = [text(_LEFT - 8, 20, say("report_ha"), "end")]
    parts += legend(_LEFT + 20, 9, {say(kind): KINDS[kind].colour for kind in plot.kinds})
    for tick, y in plot.gridlines(frame):
        parts.append(box(_LEFT, y, _RIGHT - _LEFT, 0.7, "#ccc"))
        parts.append(text(_LEFT - 8, y + 4, numeral(tick, ",.10g"), "end"))
    for group in plot.groups(frame, _MOST_LABELS):
        if group.label:
            parts.append(text(group.centre, _BOTTOM + 18, group.label, "middle"))
        for bar in group.bars:
            parts.append(box(bar.left, bar.top, bar.width, bar.height, KINDS[bar.kind].colour))
    return svg(parts, HEIGHT)


def svg(parts: Sequence[str], height: int) -> str:
    """A whole chart on white, in the language of the job."""
    content = "".join([box(0, 0, WIDTH, height, "white"), *parts])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'xml:lang="{spoken().tag}" font-family="sans-serif" font-size="13">{content}</svg>'
    )


def legend(left: float, top: float, colours: dict[str, str]) -> list[str]:
    """A row of swatches, from the colour of each name."""
    parts = []
    for name, colour in colours.items():
        parts += [box(left, top, 12, 12, colour), text(left + 18, top + 11, name, "start")]
        left += max(130, 36 + 7 * breadth(name))
    return parts


def breadth(words: str) -> int:
    """The width of text in Latin letters, of which a Chinese character takes two."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in words)


def box(left: float, top: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{left:.1f}" y="{top:.1f}" {size} fill="{colour}"/>'


def polyline(points: Sequence[tuple[float, float]], colour: str) -> str:
    line = " ".join(f"{x},{y}" for x, y in points)
    return f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x}" cy="{y}" r="5" fill="{colour}"/>'


def text(x: float, y: float, words: object, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(str(words))}</text>'
