"""The bar chart of hectares by year, as shapes. A result's SVG and the dock both paint these.

The dock can't show the SVG itself, which is white, and too wide to read in a panel.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from .kinds import CHANGES, KINDS
from .results.summary import Year

_MOST_STEPS = 4  # between the gridlines
_BARS_SHARE = 0.8  # of a year's width
_WIDEST_BAR = 48


@dataclass(frozen=True)
class PlotArea:
    """The plotting area, in pixels from the top left."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Bar:
    kind: str
    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class BarGroup:
    """One year's bars."""

    label: str  # empty where the years are too many to label each
    centre: float
    bars: list[Bar]


class YearPlot:
    def __init__(self, years: Sequence[Year]) -> None:
        self._years = years
        self.kinds = [
            kind
            for kind in CHANGES
            if not KINDS[kind].is_minor or any(year.hectares(kind) for year in years)
        ]
        most = max(year.hectares(kind) for year in years for kind in self.kinds) or 1
        self._step = round_step(most / _MOST_STEPS)
        self._steps = math.ceil(most / self._step)

    @property
    def ticks(self) -> list[float]:
        """Round numbers of hectares, from 0 to at least the tallest bar."""
        return [number * self._step for number in range(self._steps + 1)]

    def gridlines(self, frame: PlotArea) -> list[tuple[float, float]]:
        """Each tick, with its y."""
        scale = self._scale(frame)
        return [(tick, frame.bottom - tick * scale) for tick in self.ticks]

    def groups(self, frame: PlotArea, most_labels: float) -> list[BarGroup]:
        scale = self._scale(frame)
        year_width = (frame.right - frame.left) / len(self._years)
        bar_width = min(_BARS_SHARE * year_width / len(self.kinds), _WIDEST_BAR)
        label_every = math.ceil(len(self._years) / most_labels)
        groups = []
        for number, year in enumerate(self._years):
            centre = frame.left + (number + 0.5) * year_width
            bars = []
            for place, kind in enumerate(self.kinds):
                left = centre + (place - len(self.kinds) / 2) * bar_width
                height = year.hectares(kind) * scale
                bars.append(Bar(kind, left, frame.bottom - height, bar_width - 1, height))
            label = year.year if number % label_every == 0 else ""
            groups.append(BarGroup(label, centre, bars))
        return groups

    def _scale(self, frame: PlotArea) -> float:
        """Pixels a hectare."""
        return (frame.bottom - frame.top) / (self._steps * self._step)


def round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)
