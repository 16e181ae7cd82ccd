"""The rule to beat: matched dates, our vegetation, and a drop in NDVI.

It has Coppice's registration, cloud, matching, one-date vegetation and minimum area, so all that it
lacks is the change stage and the history. It knows no seasons, except that a series leaves out the
dates on which its woods are not green.
"""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

import numpy as np
from maps import Maps, Request

from coppice.backend.arrays import UNKNOWN, Array, label
from coppice.backend.contract.jobs import AUTO
from coppice.backend.contract.kinds import CLEARING, REGROWTH, VEGETATION
from coppice.backend.imagery.radiometry import ndvi
from coppice.backend.imagery.reader import Pixels
from coppice.backend.imagery.series import Series
from coppice.backend.inference.engines.engine import Encoding, Engine
from coppice.backend.inference.tiles import padded
from coppice.backend.io.datasets import reading
from coppice.backend.planning import MapPlan

DROP = 0.15
SERIES_DROP = 0.1  # it can be less, as it must last
RUNNING = 3  # clear dates
_FIRST_LOOKS = 5  # at most, that give a pixel its own usual NDVI
_LEAST_CLEAR = 0.5
_NEARLY_GREENEST = 0.1
_LONGEST_SHORT = 5  # dates; so few are compared one with the next


@dataclass(frozen=True)
class Stack:
    """Every date of a request, whole, as Coppice's read path gives it."""

    request: Request
    plan: MapPlan
    series: Series
    dates: list[Pixels]
    engine: Engine
    started: float

    @classmethod
    def of(cls, request: Request, model: str) -> Stack:
        started = time.process_time()
        with reading():
            plan = request.plan(model)
            card = plan.model.card
            series = Series(plan.scenes, plan.grid, card.bands, levelled=card.levelled)
            dates = series.read(plan.grid.window)
        return cls(request, plan, series, dates, Engine(plan.model, "cpu"), started)

    @property
    def greenness(self) -> Array:
        """NDVI, or NaN where it is hidden."""
        return np.array([np.where(date.clear, ndvi(date.bands), np.nan) for date in self.dates])

    def encode(self, date: int) -> Encoding:
        """It is larger than the grid, by what the network's strides need."""
        whole = padded(self.plan.grid.window)
        image = self.dates[date].as_input(self.plan.model.card.bands)
        extra = (0, 0), (0, whole.height - image.shape[1]), (0, whole.width - image.shape[2])
        return self.engine.encode(np.pad(image, extra))

    def chance_of_trees(self, date: int) -> Array:
        clear = self.dates[date].clear
        chance = self.encode(date).vegetation[: clear.shape[0], : clear.shape[1]]
        return np.where(clear, chance, np.nan)

    def green_dates(self) -> list[int]:
        """Those mostly clear, on which the anchor's woods are nearly at their greenest."""
        woods = self.chance_of_trees(self.series.anchor) > 0.5
        ground = woods if woods.any() else self.dates[self.series.anchor].clear
        medians = {
            number: np.nanmedian(values)
            for number, values in enumerate(self.greenness[:, ground])
            if np.isfinite(values).mean() > _LEAST_CLEAR
        }
        if not medians:
            return [self.series.anchor]
        least = np.quantile(list(medians.values()), 0.9) - _NEARLY_GREENEST
        return [number for number, median in medians.items() if median > least]

    def first_woods(self) -> tuple[list[int], Array]:
        """The first green dates, and the mean chance of trees on them."""
        green = self.green_dates()
        first = green[: min(_FIRST_LOOKS, max(len(green) // 3, 1))]
        return first, np.nanmean([self.chance_of_trees(date) for date in first], 0)

    def mask(self, found: Array, evidence: Array) -> Array:
        """Less its small patches, and not assessed where there is no evidence."""
        patches, sizes = label(found)
        kept = found & (sizes >= self.plan.min_pixels)[patches]
        return np.where(np.isnan(evidence), UNKNOWN, kept).astype(np.uint8)

    def maps(self, masks: dict[str, list[Array]], standing: Array, cleared: Array) -> Maps:
        """`standing` and `cleared` are each pixel's numbers of dates."""
        grid, labels = self.plan.grid, np.array(self.plan.calendar.labels)
        return Maps(
            self.request,
            grid.crs,
            grid.transform,
            grid.hectares(1),
            list(labels),
            masks,
            [date.obscured.mean() for date in self.dates],
            time.process_time() - self.started,
            labels[standing],
            labels[cleared],
        )

    def as_one_period(self, trees: Array, standing: Array, cleared: Array) -> Maps:
        """`cleared` is 0 where a pixel never was."""
        masks = {
            VEGETATION: [self.mask(trees > 0.5, trees)],
            CLEARING: [self.mask((trees > 0.5) & (cleared > 0), trees)],
        }
        maps = self.maps(masks, standing, cleared)
        return replace(maps, dates=[maps.dates[0], maps.dates[-1]])


@dataclass(frozen=True)
class Rule:
    model: str = AUTO

    def __call__(self, request: Request) -> Maps:
        stack = Stack.of(request, self.model)
        return _lasting_drop(stack) if len(stack.dates) > _LONGEST_SHORT else _date_by_date(stack)


def _date_by_date(stack: Stack) -> Maps:
    trees = [stack.chance_of_trees(date) for date in range(len(stack.dates))]
    masks = {VEGETATION: [stack.mask(chance > 0.5, chance) for chance in trees]}
    cleared = np.zeros(trees[0].shape, int)
    for date, rise in enumerate(np.diff(stack.greenness, axis=0), 1):
        lost, gained = (trees[date - 1] > 0.5) & (rise < -DROP), (trees[date] > 0.5) & (rise > DROP)
        masks.setdefault(CLEARING, []).append(stack.mask(lost, rise))
        masks.setdefault(REGROWTH, []).append(stack.mask(gained, rise))
        cleared[lost & (cleared == 0)] = date
    return stack.maps(masks, cleared - 1, cleared)


def _lasting_drop(stack: Stack) -> Maps:
    """Against the woods' median, a pixel lies under its own first looks on three dates running."""
    first, trees = stack.first_woods()
    greenness = stack.greenness
    if (woods := trees > 0.5).any():
        greenness -= np.nanmedian(greenness[:, woods], 1)[:, None, None]
    usual = np.nanmedian(greenness[first], 0)
    running, began, cleared = np.zeros((3, *trees.shape), int)
    standing = np.full(trees.shape, first[-1])
    for date in stack.green_dates()[len(first) :]:
        drop = np.where(cleared == 0, usual - greenness[date], np.nan)
        is_low, stands = drop > SERIES_DROP, drop <= SERIES_DROP
        began[is_low & (running == 0)] = date
        running = np.where(stands, 0, running + is_low)
        standing[stands] = date
        cleared = np.where(running >= RUNNING, began, 0)
    return stack.as_one_period(trees, standing, cleared)
