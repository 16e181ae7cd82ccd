"""Reads a bounded number of tiles, and their labels, through the same path as mapping does.

Labels in any form become 1, 0 and unknown. Unlabelled ground is never taken for background.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...arrays import Array
from ...contract.card import Card
from ...contract.errors import CoppiceError
from ...contract.jobs import LABEL_FIELD, PICTURE, REFLECTANCE, VEGETATION, Labels
from ...imagery.area import in_pixels
from ...imagery.grid import Grid, common_grid
from ...imagery.labels import (
    CLEARING_FIELDS,
    ClassRaster,
    LabelRaster,
    LabelReader,
    classes_of,
    holds_shapes,
    shape_reader,
    stated_classes,
)
from ...imagery.scenes import Sheet
from ...imagery.series import Series
from ...inference.tiles import Tiling
from ...io.vectors import Shapes, read_shapes
from .example import Example
from .sites import Site

# Examples are held in memory, at 8 to 14 bytes a pixel.
_MOST_LABELLED_PIXELS = 100e6
_MOST_UNLABELLED_PIXELS = 40e6
_TILE_SIDES = {PICTURE: 640, REFLECTANCE: 256}
_FAR = 2**40  # pixels: further than any two real coordinates lie apart

OpenShapes = Callable[[Labels], Shapes | None]


@dataclass(frozen=True, eq=False)
class GriddedSite:
    """A site on the grid on which it is read."""

    images: Site
    grid: Grid
    label_readers: Sequence[LabelReader | None]  # one for each image
    origin: tuple[int, int]  # on the plane that all examples share

    def labels(self, tile: Window) -> list[Array | None]:
        """For each image; None where it has none in this tile."""
        return [read(tile) if read else None for read in self.label_readers]

    def origin_of(self, tile: Window) -> tuple[int, int]:
        return self.origin[0] + tile.col_off, self.origin[1] + tile.row_off


SiteTile = tuple[GriddedSite, Window]


def collect_examples(
    sites: Sequence[Site], card: Card, on_progress: Callable[[float], None]
) -> list[Example]:
    """An example for each clear date of each chosen tile, in the card's bands and resolution."""
    chosen = choose_tiles(sites, card, open_labels, on_progress)
    examples: list[Example] = []
    done = 0
    for site, tiles in groupby(chosen, lambda pair: pair[0]):
        scenes = [image.scene for image in site.images]
        series = Series(scenes, site.grid, [*card.bands, "nir"], levelled=card.levelled)
        for _, tile in tiles:
            done += 1
            on_progress(0.2 + 0.8 * done / len(chosen))
            examples += _read_tile(series, site, tile, card.bands)
    return examples


def choose_tiles(
    sites: Sequence[Site], card: Card, open_shapes: OpenShapes, on_progress: Callable[[float], None]
) -> list[SiteTile]:
    """Every labelled tile, and then the others. Past a limit, an even sample of each."""
    gridded = _put_on_grids(sites, card.resolution[0], open_shapes)
    labelled: list[SiteTile] = []
    unlabelled: list[SiteTile] = []
    for number, site in enumerate(gridded):
        extent = site.grid.window
        for tile in Tiling(extent, _TILE_SIDES[card.units], 0).tiles(extent):
            on_progress(0.2 * number / len(gridded))
            if any(label is not None for label in site.labels(tile)):
                labelled.append((site, tile))
            else:
                unlabelled.append((site, tile))
    if not labelled and any(image.labels for images in sites for image in images):
        raise CoppiceError("labels_off_image")
    return _thinned(labelled, _MOST_LABELLED_PIXELS) + _thinned(unlabelled, _MOST_UNLABELLED_PIXELS)


def open_labels(labels: Labels, of_clearing: bool = False) -> Shapes | None:
    """The shapes of a vector file, each with its kind in LABEL_FIELD. None for a raster."""
    if not Path(labels.source).exists():
        raise CoppiceError("missing", path=labels.source)
    if not holds_shapes(labels.source):
        return None
    shapes = read_shapes(labels.source)
    # A layer that was drawn in the Train tab says what it teaches.
    purposes = shapes.fields.get("teaches", np.zeros(0)).tolist()
    other = VEGETATION if of_clearing else "clearing"
    if other in purposes:
        raise CoppiceError("labels_teach_other", name=Path(labels.source).name, purpose=other)
    if of_clearing:
        stated = stated_classes(shapes, labels, CLEARING_FIELDS)
    else:
        stated = classes_of(shapes, labels)
    kinds = np.full(len(shapes.geometries), VEGETATION) if stated is None else stated
    return Shapes(shapes.geometries, {LABEL_FIELD: kinds}, shapes.crs)


def label_reader(labels: Labels, shapes: Shapes | None, sheet: Sheet, grid: Grid) -> LabelReader:
    """Reads windows of the `shapes` from `open_labels` or, with none, of the mask raster."""
    if shapes is not None:
        pixels = in_pixels(shapes, grid, sheet.frame.crs)
        return shape_reader(pixels, shapes.fields[LABEL_FIELD], grid.resolution)
    mask = ClassRaster.onto(labels.source, grid, placed=sheet.frame.placed, name=sheet.name)
    classes = LabelRaster.of(mask, labels.vegetation)

    def read(window: Window) -> Array | None:
        label = classes.read(window)
        return None if np.isnan(label).all() else label

    return read


def _put_on_grids(
    sites: Sequence[Site], finest: float, open_shapes: OpenShapes
) -> list[GriddedSite]:
    """Each CRS gets its own part of the shared plane, as do the sites with no georeference."""
    grids = [common_grid([images[0].scene], finest) for images in sites]
    systems = list(dict.fromkeys(grid.crs for grid in grids))
    widest = max(grid.width for grid in grids)
    spacing = 1024 * (widest // 1024 + 1)
    shapes_of = functools.cache(open_shapes)

    gridded = []
    for number, (images, grid) in enumerate(zip(sites, grids, strict=True)):
        if images[0].sheet.frame.placed:
            x, y = np.array(grid.transform @ (0, 0)) / finest
            origin = round(x), round(-y) - _FAR * systems.index(grid.crs)
        else:
            origin = number * spacing, _FAR
        readers: list[LabelReader | None] = []
        for image in images:
            labels = image.labels
            readers.append(
                label_reader(labels, shapes_of(labels), image.sheet, grid) if labels else None
            )
        gridded.append(GriddedSite(images, grid, readers, origin))
    return gridded


def _thinned(tiles: list[SiteTile], most_pixels: float) -> list[SiteTile]:
    pixels = sum(tile.width * tile.height * len(site.images) for site, tile in tiles)
    if pixels <= most_pixels:
        return tiles
    count = max(int(len(tiles) * most_pixels / pixels), 1)
    kept = np.linspace(0, len(tiles) - 1, count).astype(int)
    return [tiles[index] for index in kept.tolist()]


def _read_tile(
    series: Series, site: GriddedSite, tile: Window, bands: Sequence[str]
) -> list[Example]:
    """A date with no labels here carries those on which the labelled dates agree."""
    labels = site.labels(tile)
    known = [label for label in labels if label is not None]
    agreed = None
    if known:
        lowest, highest = np.fmin.reduce(known), np.fmax.reduce(known)
        agreed = np.where(lowest == highest, lowest, np.nan)

    examples = []
    for date, pixels, own in zip(site.images, series.read(tile), labels, strict=True):
        if not pixels.clear.any():
            continue
        image = pixels.as_input(bands).transpose(1, 2, 0).astype(np.float16, order="C")
        label = _where_clear(own, pixels.clear)
        carried = _where_clear(agreed, pixels.clear) if own is None and known else None
        nir = pixels.as_input(["nir"])[0].astype(np.float16) if "nir" in pixels.bands else None
        examples.append(Example(image, label, site.origin_of(tile), carried, nir, date.source))
    return examples


def _where_clear(label: Array | None, clear: Array) -> Array:
    return np.where(clear, np.nan if label is None else label, np.nan).astype(np.float16)
