"""Which layers a run makes, given how far apart its dates are."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..contract.card import Card
from ..contract.kinds import CLEARING, GREEN_UP, REGROWTH, VEGETATION
from ..imagery.scenes import Scene
from ..io.dates import years_between

_WEEDS_YEARS = 1 / 12  # a real gap can green over in two months, but not in one


@dataclass(frozen=True)
class Calendar:
    dates: list[str | None]
    labels: list[str]  # each scene's date, else its name
    stems: list[str]  # the same, for the names of files
    sees_trees: bool
    green_up_years: float

    @classmethod
    def of(cls, scenes: Sequence[Scene], card: Card, green_up_years: float) -> Calendar:
        labels = [scene.date or scene.name for scene in scenes]
        stems = [re.sub(r"[^\w-]+", "_", label)[:30] for label in labels]
        if len({stem.casefold() for stem in stems}) < len(stems):
            labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
            stems = [f"{stem}-{number}" for number, stem in enumerate(stems, 1)]
        return cls([scene.date for scene in scenes], labels, stems, card.sees_trees, green_up_years)

    def too_soon_for_trees(self, before: int, after: int) -> bool:
        """Whether new cover may be weeds, which this imagery can't tell from trees."""
        return not self.sees_trees and self._is_within(before, after, self.green_up_years)

    def too_soon_to_grow(self, before: int, after: int) -> bool:
        """Whether open ground can't have come to look wooded."""
        years = self.green_up_years if self.sees_trees else _WEEDS_YEARS
        return self._is_within(before, after, years)

    def _is_within(self, before: int, after: int, years: float) -> bool:
        first, second = self.dates[before], self.dates[after]
        return bool(first and second and years_between(first, second) < years)


@dataclass(frozen=True)
class LayerPlan:
    kind: str
    scenes: tuple[int, ...]  # one for vegetation; before and after for a change
    labels: tuple[str, ...]
    name: str  # of its files and its table of patches


def plan_layers(calendar: Calendar) -> list[LayerPlan]:
    def layer(kind: str, *indexes: int) -> LayerPlan:
        labels = tuple(calendar.labels[index] for index in indexes)
        name = "_".join([kind, *(calendar.stems[index] for index in indexes)])
        return LayerPlan(kind, indexes, labels, name)

    periods = list(pairwise(range(len(calendar.dates))))
    return [
        *(layer(VEGETATION, index) for index in range(len(calendar.dates))),
        *(layer(kind, *period) for kind in (CLEARING, REGROWTH) for period in periods),
        *(layer(GREEN_UP, *period) for period in periods if calendar.too_soon_for_trees(*period)),
    ]
