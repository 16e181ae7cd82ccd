"""The SVG charts of a comparison, with a bar or a line for each model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ...contract.messages.language import numeral
from ...contract.year_chart import round_step
from ...outputs.charts import WIDTH, box, breadth, legend, svg, text

Point = tuple[float, float]

# Okabe and Ito's palette. After seven lines, the colours come again with dashes.
_COLOURS = "#009e73", "#e69f00", "#0072b2", "#cc79a7", "#d55e00", "#56b4e9", "#000000"
_DASHES = "none", "7 4", "2 3"
_NAMES_WIDTH = 240
_BAR_HEIGHT = 16
_LONGEST_NAME = 34  # letters


class Chart(NamedTuple):
    svg: str
    height: int


class ModelBars(NamedTuple):
    name: str
    values: Sequence[float | None]  # one for each series
    interval: Sequence[float] | None = None


class ModelLine(NamedTuple):
    name: str
    points: Sequence[Point]  # x runs from 0 to 1


def bar_chart(
    rows: Sequence[ModelBars], series: Sequence[str] = (), most: float | None = None
) -> Chart:
    """Bars start at 0. With `most`, they are scores, and are written to three decimals."""
    longest = most or max((value for row in rows for value in row.values if value), default=1)
    scale = (WIDTH - _NAMES_WIDTH - 60) / longest
    left = _NAMES_WIDTH
    top = 26 if series else 4
    parts = legend(left, 4, dict(zip(series, _COLOURS, strict=False)))
    for row in rows:
        middle = top + _BAR_HEIGHT * len(row.values) / 2
        parts.append(text(left - 8, middle + 4, _shortened(row.name), "end"))
        for colour, value in zip(_COLOURS, row.values, strict=False):
            if value is not None:
                parts.append(box(left, top, max(value * scale, 1), _BAR_HEIGHT - 1, colour))
                right = left + scale * value
                if row.interval:
                    low, high = (left + scale * end for end in row.interval)
                    parts.append(box(low, top + _BAR_HEIGHT / 2 - 1.5, high - low, 2, "black"))
                    right = max(high, right)
                label = numeral(value, ".3f") if most else three_digits(value)
                parts.append(text(right + 6, top + 12, label, "start"))
            top += _BAR_HEIGHT
        top += 6
    return Chart(svg(parts, top), top)


def line_chart(lines: Sequence[ModelLine]) -> Chart:
    """With a grid at round values, and the legend on the right."""
    left, right = 50, WIDTH - _NAMES_WIDTH - 30
    top, bottom = 12, 212
    values = [value for line in lines for _, value in line.points]
    step = round_step(max(max(values) - min(values), 0.01) / 5)
    first = math.floor(min(values) / step)
    last = math.floor(max(values) / step) + 1

    def to_pixels(share: float, value: float) -> Point:
        rise = (value / step - first) / (last - first)
        return left + share * (right - left), bottom - rise * (bottom - top)

    parts = [text(left + n * (right - left) / 4, 230, f"{n / 4:.0%}", "middle") for n in range(5)]
    for number in range(first, last + 1):
        _, y = to_pixels(0, number * step)
        parts.append(box(left, y, right - left, 0.7, "#ccc"))
        parts.append(text(left - 8, y + 4, numeral(number * step, ".10g"), "end"))
    for number, line in enumerate(lines):
        points = [to_pixels(*point) for point in line.points]
        end_x, end_y = points[-1]
        parts += [_polyline(points, number), box(end_x - 2, end_y - 2, 4, 4, "black")]
        y = top + 8 + 18 * number
        parts.append(_polyline([(right + 14, y), (right + 36, y)], number))
        parts.append(text(right + 42, y + 4, _shortened(line.name), "start"))
    height = max(240, top + 18 * len(lines) + 8)
    return Chart(svg(parts, height), height)


def three_digits(value: float | None) -> str:
    """To three significant digits, or fewer where it is tiny."""
    if value is None:
        return ""
    if 0 < value < 0.001:
        return "<" + numeral(0.001)
    return numeral(round(float(f"{value:.3g}"), 3), ",g")


def _polyline(points: Sequence[Point], number: int) -> str:
    turn, colour = divmod(number, len(_COLOURS))
    pen = f'stroke="{_COLOURS[colour]}" stroke-dasharray="{_DASHES[turn % len(_DASHES)]}"'
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke-width="2" {pen}/>'


def _shortened(name: str) -> str:
    if breadth(name) <= _LONGEST_NAME:
        return name
    starts = (name[:length] for length in reversed(range(_LONGEST_NAME)))
    return next(start for start in starts if breadth(start) < _LONGEST_NAME) + "…"
