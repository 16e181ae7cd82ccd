"""The change that counts, after the review and the user's definition of forest."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import rasterio.features
import shapely
from affine import Affine
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..change.periods import CHANGES, CLEARING, VEGETATION
from ..contract.events import Emit, Progress
from ..contract.jobs import Forest, TallyJob
from ..contract.messages import Message
from ..imagery.windows import box, burn, grown, within
from ..inference.tiles import Tiling
from ..io.vectors import read_polygons
from ..outputs.sieve import sieve
from .patch_table import Patches, joined
from .result import Entry, Result
from .review import Reviewed, review

# MERGED The user's definition of forest. Clearing outside it is dropped, one rule at a t

_COVER_METRES = math.sqrt(5000)  # cover is judged over half a hectare
_BLOCK = 1024


def inside_forest(
    result: Result, entry: Entry, cleared: Patches, forest: Forest, on_progress: Callable[[], None]
) -> tuple[Patches, dict[str, float]]:
    """What is left, and the hectares that each rule in use drops, in the order that they apply."""
    dropped, baseline = {}, _Baseline(result, entry, cleared, forest)
    if forest.layer:
        cleared, outside = cleared.split(read_polygons(forest.layer, result.grid, result.grid.crs))
        dropped["layer"] = outside.pixels
    rules = [rule for rule in ("min_cover", "min_width", "min_area") if getattr(forest, rule)]
    failing: dict[str, list[shapely.Polygon]] = {rule: [] for rule in rules}
    for block in Tiling(result.grid.window, _BLOCK, 0).tiles(result.grid.window) if rules else []:
        on_progress()
        for rule, shape in baseline.failures(block):
            failing[rule].append(shape)
    for rule, shapes in failing.items():
        outside, cleared = cleared.split(np.array(shapes, object))
        dropped[rule] = outside.pixels
    return cleared, {rule: result.grid.hectares(pixels) for rule, pixels in dropped.items()}


@dataclass(frozen=True)
class _Baseline:
    """The forest on a period's first date, from its vegetation and the clearing that followed."""

    result: Result
    entry: Entry
    cleared: Patches
    forest: Forest

    def failures(self, block: Window) -> Iterator[tuple[str, shapely.Polygon]]:
        """The cleared ground in a block that each rule takes out."""
        if not (felled := self._felled(block)).any():
            return
        felled = (
            cv2.dilate(felled.view(np.uint8), np.ones((3, 3))) > 0
        )  # a drawn outline cuts pixels
        covered, wide = self._land(block)
        least = math.ceil((self.forest.min_area or 0) / self.result.grid.hectares(1) - 1e-3)
        large = sieve(lambda window: self._land(window)[1], block, felled, least) if least else wide
        origin = Affine.translation(block.col_off, block.row_off)
        fails = {"min_cover": ~covered, "min_width": covered & ~wide, "min_area": wide & ~large}
        for rule, where in fails.items():
            if getattr(self.forest, rule) and (where := where & felled).any():
                for shape, _ in rasterio.features.shapes(
                    where.view(np.uint8), where, transform=origin
                ):
                    yield rule, shapely.geometry.shape(shape)

    def _felled(self, window: Window) -> Array:
        return burn(self.cleared.outlines[self.cleared.index.query(box(window))], window)

    def _land(self, window: Window) -> tuple[Array, Array]:
        """Where there is enough cover, and the part of that which is wide enough."""
        size = self.result.grid.resolution
        side = round(_COVER_METRES / size) | 1 if self.forest.min_cover else 1
        width = max(math.ceil((self.forest.min_width or 0) / size - 0.01), 1)
        wider = grown(window, 2 * side + width + 2)
        land = trees = self._trees(wider)
        if self.forest.min_cover:
            land = ~_opened(~trees, side)  # the gaps between trees are forest too
            share, of = (cv2.blur(mask.astype(np.float32), (side, side)) for mask in (trees, land))
            land = land & (100 * share >= self.forest.min_cover * of - 1e-3)
        return land[within(window, wider)], _opened(land, width)[within(window, wider)]

    def _trees(self, window: Window) -> Array:
        """Ground that was under cloud is as it was last seen."""
        layers = self.result.entries(VEGETATION)
        first = [layer["dates"][0] for layer in layers].index(self.entry["dates"][0])
        values = np.full((window.height, window.width), np.nan)
        for layer in layers[first::-1]:
            if (unseen := np.isnan(values) | (values == UNKNOWN)).any():
                values[unseen] = self.result.mask(layer).values(window)[unseen]
        return np.asarray((values == 1) | self._felled(window))


def _opened(mask: Array, width: int) -> Array:
    """Without what is narrower than `width` pixels."""
    plane = mask.astype(np.uint8)
    if width <= 3:
        square = np.ones((width, width), np.uint8)
        return (
            cv2.dilate(cv2.erode(plane, square, anchor=(0, 0)), square, anchor=(width - 1,) * 2) > 0
        )
    if width % 2 == 0:  # its middle lies between pixels
        plane = cv2.erode(plane, np.ones((2, 2))).astype(np.uint8)
    core = cv2.distanceTransform(plane, cv2.DIST_L2, 0) >= (width + 1) // 2
    reach = cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 0)
    return np.asarray(mask & (reach <= width * 0.71 + 0.5))  # far enough to keep a square corner


# MERGED The change that counts, after the review and the user's definition of forest.


@dataclass(frozen=True)
class Account:
    """One change layer."""

    entry: Entry
    reviewed: Reviewed
    counted: Patches
    dropped: dict[str, float]  # hectares, by the rule of the forest's definition


@dataclass(frozen=True)
class Totals:
    result: Result
    accounts: list[Account]

    @classmethod
    def of(cls, folder: str, forest: Forest, emit: Emit) -> Totals:
        def on_progress() -> None:
            emit(Progress(0, Message("tallying")))

        result, accounts = Result.open(folder), []
        for entry in result.entries(*CHANGES):
            on_progress()
            reviewed = review(result, entry)
            rules = forest if entry["kind"] == CLEARING else Forest()
            counted = inside_forest(result, entry, reviewed.counted, rules, on_progress)
            accounts.append(Account(entry, reviewed, *counted))
        return cls(result, accounts)

    def patches(self, *kinds: str) -> Patches | None:
        """Of every period, with `kind`, `date_from` and `date_to`. None if there is one date."""
        tables = [
            a.counted.marked(
                kind=a.entry["kind"], date_from=a.entry["dates"][0], date_to=a.entry["dates"][1]
            )
            for a in self.accounts
            if a.entry["kind"] in kinds
        ]
        return joined(tables) if tables else None

    def columns(self, patches: Patches) -> dict[str, Array]:
        """For a file: the attributes with the hectares, and what names a patch first."""
        hectares = shapely.area(patches.outlines) * self.result.grid.hectares(1)
        first = {name: patches.columns[name] for name in ("kind", "date_from", "date_to", "patch")}
        return {**first, "hectares": np.round(hectares, 8), **patches.columns}

    def totals(self) -> list[dict[str, Any]]:
        return [self._total(account) for account in self.accounts]

    def _total(self, account: Account) -> dict[str, Any]:
        reviewed = account.reviewed
        rejected, unchecked = reviewed.rejected.pixels, reviewed.unchecked.pixels
        accepted = reviewed.mapped.pixels - rejected - unchecked
        pixels = {
            "hectares": account.counted.pixels,
            "mapped": reviewed.mapped.pixels,
            "accepted": accepted,
            "rejected": rejected,
            "added": reviewed.accepted.pixels - accepted,
            "unchecked": unchecked,
        }
        return {
            **{name: account.entry[name] for name in ("kind", "dates", "patch_layer")},
            **{
                name: max(round(self.result.grid.hectares(n), 6), 0.0) for name, n in pixels.items()
            },
            "dropped": {rule: round(hectares, 6) for rule, hectares in account.dropped.items()},
        }


def run_tally(job: TallyJob, emit: Emit) -> dict[str, Any]:
    return {"layers": Totals.of(job.result, job.forest, emit).totals()}
