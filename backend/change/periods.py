"""A run's dates, the periods that it reports, and the layers that those make."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ..arrays import Array
from ..contract.card import Card
from ..contract.errors import CoppiceError
from ..contract.jobs import AUTO, MapJob
from ..contract.kinds import CLEARING, GREEN_UP, REGROWTH, VEGETATION
from ..imagery.scenes import Scene
from ..io.dates import as_day, known_day

MOST_DATE_BY_DATE = 12  # by default; a longer series is reported by year
MOST_PERIODS = 200
_WEEDS_YEARS = 1 / 12  # a real gap can green over in two months, but not in one
_PREFIX = {"year": len("YYYY"), "month": len("YYYY-MM")}  # of a date, that names its period


@dataclass(frozen=True)
class Calendar:
    dates: Sequence[str | None]
    labels: Sequence[str]  # each scene's date, else its name
    stems: Sequence[str]  # the same, for the names of files
    ends: Sequence[int]  # the dates that are reported: the first, and the last of each period
    sees_trees: bool
    green_up_years: float
    clear: Sequence[float] = ()  # the share of each scene, once that is known

    @classmethod
    def of(cls, scenes: Sequence[Scene], card: Card, job: MapJob) -> Calendar:
        dates = [scene.date for scene in scenes]
        labels = [scene.date or scene.name for scene in scenes]
        stems = [re.sub(r"[^\w-]+", "_", label)[:30] for label in labels]
        if len({stem.casefold() for stem in stems}) < len(stems):
            labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
            stems = [f"{stem}-{number}" for number, stem in enumerate(stems, 1)]
        ends = period_ends(dates, "year" if job.years and job.every == AUTO else job.every)
        return cls(dates, labels, stems, ends, card.sees_trees, job.green_up_years)

    @property
    def is_date_by_date(self) -> bool:
        return len(self.ends) == len(self.dates)

    @cached_property
    def days(self) -> list[datetime.date | None]:
        return [known_day(date) for date in self.dates]

    @cached_property
    def years(self) -> Array:
        """Each date as a number, or NaN."""
        days = [as_day(date).toordinal() if date else np.nan for date in self.dates]
        return np.asarray(np.array(days) / 365)  # a span of whole years is then never just short

    @cached_property
    def period_of(self) -> Array:
        """For each date. The first date only opens the first period."""
        closing = np.searchsorted(self.ends, np.arange(len(self.dates)))
        return np.asarray(np.maximum(closing - 1, 0))

    @cached_property
    def enough_evidence(self) -> Array:
        """The log-odds that a change must gather by each date.

        Every look is another chance of a false alarm, so more looks must show more. Two or three
        dates need only make a change more likely than not.
        """
        clear = np.array(self.clear or [1.0] * len(self.dates))
        is_near = np.abs(self.years[:, None] - self.years) < 0.5
        nearby = is_near @ clear - clear
        return np.asarray(1.2 * np.log(nearby.clip(1)) + np.log(max(clear.sum() / 3, 1)))

    @property
    def growing_years(self) -> float:
        """The least time in which open ground can come to look wooded."""
        return self.green_up_years if self.sees_trees else _WEEDS_YEARS

    def too_soon_for_trees(self, before: Array | int, after: Array | int) -> Array:
        """Whether new cover may be weeds, which this imagery can't tell from trees."""
        is_soon = self.years[after] - self.years[before] < self.green_up_years
        return np.asarray(is_soon & (not self.sees_trees))


@dataclass(frozen=True)
class LayerPlan:
    kind: str
    number: int  # of its reporting date, or for a change of its period
    labels: tuple[str, ...]
    name: str  # of its files and its table of patches


def period_ends(dates: Sequence[str | None], every: str) -> list[int]:
    """The first date, and the last of each year or month, or else every date."""
    if every == AUTO:
        every = "year" if len(dates) > MOST_DATE_BY_DATE and all(dates) else "date"
    if every == "date":
        ends = list(range(len(dates)))
    elif not all(dates):
        raise CoppiceError("periods_need_dates")
    else:
        last_of = {str(date)[: _PREFIX[every]]: number for number, date in enumerate(dates)}
        ends = sorted({0, *last_of.values()})
    if len(ends) > MOST_PERIODS:
        raise CoppiceError("too_many_periods", limit=MOST_PERIODS)
    return ends


def plan_layers(calendar: Calendar) -> list[LayerPlan]:
    def layer(kind: str, number: int, *dates: int) -> LayerPlan:
        labels = tuple(calendar.labels[date] for date in dates)
        return LayerPlan(
            kind, number, labels, "_".join([kind, *(calendar.stems[d] for d in dates)])
        )

    periods = list(enumerate(pairwise(calendar.ends)))
    layers = [layer(VEGETATION, number, date) for number, date in enumerate(calendar.ends)]
    for kind in (CLEARING, REGROWTH):
        layers += [layer(kind, number, *dates) for number, dates in periods]
    for number, (first, last) in periods:
        if calendar.too_soon_for_trees(np.arange(first, last), np.arange(first, last) + 1).any():
            layers.append(layer(GREEN_UP, number, first, last))
    return layers
