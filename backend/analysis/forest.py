"""The user's definition of forest. Clearing outside it is dropped, one rule at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import rasterio.features
import shapely
from affine import Affine
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..contract.jobs import Forest
from ..contract.kinds import VEGETATION
from ..contract.results.summary import Layer
from ..imagery.area import read_polygons
from ..imagery.windows import box, burn, grown, within
from ..inference.tiles import Tiling
from ..outputs.sieve import sieve
from .features import FeatureTable
from .result import GriddedResult

_RASTER_RULES = "min_cover", "min_width", "min_area"  # Forest's fields, in the order they apply
_COVER_METRES = math.sqrt(5000)  # cover is judged over half a hectare
_BLOCK = 1024


def inside_forest(
    result: GriddedResult,
    layer: Layer,
    cleared: FeatureTable,
    forest: Forest,
    on_progress: Callable[[], None],
) -> tuple[FeatureTable, dict[str, float]]:
    """The clearing that is left, and the hectares that each rule in use drops, in their order."""
    grid = result.grid
    baseline = _ForestBaseline(result, layer, cleared, forest)
    dropped = {}
    if forest.layer:
        cleared, outside = cleared.split(read_polygons(forest.layer, grid, grid.crs))
        dropped["layer"] = grid.hectares(outside.pixels)
    for rule, shapes in baseline.exclusions(on_progress).items():
        outside, cleared = cleared.split(np.array(shapes, object))
        dropped[rule] = grid.hectares(outside.pixels)
    return cleared, dropped


@dataclass(frozen=True)
class _ForestBaseline:
    """The forest on a period's first date, from its vegetation and the clearing that followed."""

    result: GriddedResult
    layer: Layer
    cleared: FeatureTable
    forest: Forest

    def exclusions(self, on_progress: Callable[[], None]) -> dict[str, list[shapely.Polygon]]:
        """The cleared ground that fails each rule in use."""
        rules = [rule for rule in _RASTER_RULES if getattr(self.forest, rule)]
        if not rules:
            return {}
        shapes: dict[str, list[shapely.Polygon]] = {rule: [] for rule in rules}
        whole = self.result.grid.window
        for block in Tiling(whole, _BLOCK, 0).tiles(whole):
            on_progress()
            for rule, mask in self._failures(block).items():
                if rule in shapes and mask.any():
                    shapes[rule] += _polygonise(mask, block)
        return shapes

    def _failures(self, block: Window) -> dict[str, Array]:
        """A mask for each rule, of the cleared pixels that pass the earlier rules but not it."""
        cleared = self._cleared(block)
        if not cleared.any():
            return {}
        # A drawn outline also covers parts of the pixels around its own.
        cleared = cv2.dilate(cleared.view(np.uint8), np.ones((3, 3))) > 0
        covered, wide = self._covered_and_wide(block)
        pixel_hectares = self.result.grid.hectares(1)
        min_pixels = math.ceil((self.forest.min_area or 0) / pixel_hectares - 1e-3)
        large = wide
        if min_pixels:
            large = sieve(
                lambda window: self._covered_and_wide(window)[1], block, cleared, min_pixels
            )
        return {
            "min_cover": cleared & ~covered,
            "min_width": cleared & covered & ~wide,
            "min_area": cleared & wide & ~large,
        }

    def _covered_and_wide(self, window: Window) -> tuple[Array, Array]:
        """Where there is enough tree cover, and the part of that which is wide enough."""
        forest, resolution = self.forest, self.result.grid.resolution
        kernel = round(_COVER_METRES / resolution) | 1 if forest.min_cover else 1  # always odd
        min_width = max(math.ceil((forest.min_width or 0) / resolution - 0.01), 1)
        padded = grown(window, 2 * kernel + min_width + 2)
        trees = self._trees(padded)
        covered = _with_cover(trees, kernel, forest.min_cover) if forest.min_cover else trees
        wide = _opening(covered, min_width)
        inner = within(window, padded)
        return covered[inner], wide[inner]

    def _trees(self, window: Window) -> Array:
        """Ground that was under cloud is as it was last seen."""
        first_date = self.result.dates.index(self.layer.dates[0])
        layers = self.result.summary.of_kind(VEGETATION)[: first_date + 1]
        values = np.full((window.height, window.width), np.nan)
        for layer in reversed(layers):
            unseen = np.isnan(values) | (values == UNKNOWN)
            if not unseen.any():
                break
            values[unseen] = self.result.mask(layer).values(window)[unseen]
        return np.asarray((values == 1) | self._cleared(window))

    def _cleared(self, window: Window) -> Array:
        near = self.cleared.index.query(box(window))
        return burn(self.cleared.outlines[near], window)


def _with_cover(trees: Array, kernel: int, percent: float) -> Array:
    """The land whose trees cover at least this much of it, in a square of `kernel` pixels."""
    land = ~_opening(~trees, kernel)  # the gaps between trees are forest too
    tree_share = cv2.blur(trees.astype(np.float32), (kernel, kernel))
    land_share = cv2.blur(land.astype(np.float32), (kernel, kernel))
    return np.asarray(land & (100 * tree_share >= percent * land_share - 1e-3))


def _opening(mask: Array, width: int) -> Array:
    """The morphological opening: without what is narrower than `width` pixels."""
    plane = mask.astype(np.uint8)
    if width <= 3:
        square = np.ones((width, width), np.uint8)
        eroded = cv2.erode(plane, square, anchor=(0, 0))
        return cv2.dilate(eroded, square, anchor=(width - 1, width - 1)) > 0
    if width % 2 == 0:  # its middle lies between pixels
        plane = cv2.erode(plane, np.ones((2, 2))).astype(np.uint8)
    core = cv2.distanceTransform(plane, cv2.DIST_L2, 0) >= (width + 1) // 2
    from_core = cv2.distanceTransform((~core).view(np.uint8), cv2.DIST_L2, 0)
    reach = width * 0.71 + 0.5  # half the diagonal, so that a square keeps its corners
    return np.asarray(mask & (from_core <= reach))


def _polygonise(mask: Array, window: Window) -> Iterator[shapely.Polygon]:
    origin = Affine.translation(window.col_off, window.row_off)
    for shape, _ in rasterio.features.shapes(mask.view(np.uint8), mask, transform=origin):
        yield shapely.geometry.shape(shape)
