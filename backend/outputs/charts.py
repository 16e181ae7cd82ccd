"""Hectares by year, as an SVG that browsers and QGIS layouts both draw."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from typing import Any
from unicodedata import east_asian_width

from ..change.periods import CHANGES, CLEARING, GREEN_UP, REGROWTH
from ..contract.messages.language import numeral, say, spoken

# From Okabe and Ito's palette, as the layers' styles are.
COLOURS = {CLEARING: "#d55e00", REGROWTH: "#56b4e9", GREEN_UP: "#f0e442"}
WIDTH, HEIGHT = 720, 300
_LEFT, _TOP, _RIGHT, _BOTTOM = 64, 40, 710, 270
_MOST_LABELS = 14


def bar_chart(years: Sequence[dict[str, Any]]) -> str:
    kinds = [kind for kind in CHANGES if kind != GREEN_UP or any(year[kind] for year in years)]
    most = max(year[kind] for year in years for kind in kinds) or 1
    step = round_step(most / 4)
    steps = math.ceil(most / step)
    scale, slot = (_BOTTOM - _TOP) / (steps * step), (_RIGHT - _LEFT) / len(years)
    bar = min(0.8 * slot / len(kinds), 48)

    parts = [text(_LEFT - 8, 20, say("report_ha"), "end")]
    parts += legend(_LEFT + 20, 9, {say(kind): COLOURS[kind] for kind in kinds})
    for number in range(steps + 1):
        level = _BOTTOM - number * step * scale
        parts.append(box(_LEFT, level, _RIGHT - _LEFT, 0.7, "#ccc"))
        parts.append(text(_LEFT - 8, level + 4, numeral(number * step, ",.10g"), "end"))
    for number, year in enumerate(years):
        middle = _LEFT + (number + 0.5) * slot
        if number % math.ceil(len(years) / _MOST_LABELS) == 0:
            parts.append(text(middle, _BOTTOM + 18, year["year"], "middle"))
        for place, kind in enumerate(kinds):
            left, height = middle + (place - len(kinds) / 2) * bar, year[kind] * scale
            parts.append(box(left, _BOTTOM - height, bar - 1, height, COLOURS[kind]))
    return svg(parts, HEIGHT)


def svg(parts: Sequence[str], height: int) -> str:
    content = "".join([box(0, 0, WIDTH, height, "white"), *parts])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
        f'xml:lang="{spoken().tag}" font-family="sans-serif" font-size="13">{content}</svg>'
    )


def legend(left: float, top: float, colours: dict[str, str]) -> list[str]:
    parts = []
    for name, colour in colours.items():
        parts += [box(left, top, 12, 12, colour), text(left + 18, top + 11, name, "start")]
        left += max(130, 36 + 7 * breadth(name))
    return parts


def breadth(words: str) -> int:
    """In Latin letters, of which a Chinese character takes two."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in words)


def round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)


def box(left: float, top: float, width: float, height: float, colour: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{left:.1f}" y="{top:.1f}" {size} fill="{colour}"/>'


def text(x: float, y: float, words: object, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(str(words))}</text>'
