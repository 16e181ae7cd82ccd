"""Which layers a run makes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..imagery.dates import years_between
from ..imagery.scenes import Scene
from ..models.card import Card

VEGETATION, CLEARING, REGROWTH, GREEN_UP = "vegetation", "clearing", "regrowth", "green_up"


@dataclass(frozen=True)
class Layer:
    kind: str
    scenes: tuple[int, ...]  # one for vegetation; before and after for a change
    labels: tuple[str, ...]  # each scene's date, else its name
    name: str  # of its files and its table of patches
    withheld: bool = False  # a regrowth layer whose patches count as green-up instead


def plan_layers(scenes: Sequence[Scene], card: Card, green_up_years: float) -> list[Layer]:
    labels = [scene.date or scene.name for scene in scenes]
    stems = [re.sub(r"[^\w-]+", "_", label)[:30] for label in labels]
    if len({stem.casefold() for stem in stems}) < len(stems):
        labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
        stems = [f"{stem}-{number}" for number, stem in enumerate(stems, 1)]

    def layer(kind: str, *indexes: int, withheld: bool = False) -> Layer:
        name = "_".join([kind, *(stems[index] for index in indexes)])
        return Layer(kind, indexes, tuple(labels[index] for index in indexes), name, withheld)

    def too_soon(before: int, after: int) -> bool:
        first, second = scenes[before].date, scenes[after].date
        if card.sees_trees or not first or not second:
            return False
        return years_between(first, second) < green_up_years

    periods = [(index, index + 1) for index in range(len(scenes) - 1)]
    return [
        *(layer(VEGETATION, index) for index in range(len(scenes))),
        *(layer(CLEARING, *period) for period in periods),
        *(layer(REGROWTH, *period, withheld=too_soon(*period)) for period in periods),
        *(layer(GREEN_UP, *period) for period in periods if too_soon(*period)),
    ]
