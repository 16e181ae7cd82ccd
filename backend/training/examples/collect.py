"""Reads a bounded number of tiles from the sites, through the same path as mapping does."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from rasterio.windows import Window

from ...arrays import Array
from ...contract.card import Card
from ...contract.errors import CoppiceError
from ...contract.jobs import PICTURE, REFLECTANCE, Labels
from ...imagery.grid import Grid, common_grid
from ...imagery.labels import LabelReader
from ...imagery.series import Series
from ...inference.tiles import Tiling
from ...io.vectors import Shapes
from .example import Example
from .labels import label_reader, open_labels
from .sites import Site

# Examples are held in memory, at 8 to 14 bytes a pixel.
MOST_LABELLED_PIXELS, MOST_OTHER_PIXELS = 100e6, 40e6
_TILE = {PICTURE: 640, REFLECTANCE: 256}  # pixels a side
OpenShapes = Callable[[Labels], Shapes | None]


@dataclass(frozen=True, eq=False)
class Ground:
    site: Site
    grid: Grid
    readers: Sequence[LabelReader | None]
    origin: tuple[int, int]

    def labels(self, tile: Window) -> list[Array | None]:
        return [read(tile) if read else None for read in self.readers]

    def origin_of(self, tile: Window) -> tuple[int, int]:
        return self.origin[0] + tile.col_off, self.origin[1] + tile.row_off


def collect(
    sites: Sequence[Site], card: Card, on_progress: Callable[[float], None]
) -> list[Example]:
    chosen = tiles_to_read(sites, card, open_labels, on_progress)
    examples: list[Example] = []
    roles, done = [*card.bands, "nir"], 0
    for ground, tiles in groupby(chosen, lambda pair: pair[0]):
        scenes = [member.scene for member in ground.site]
        series = Series(scenes, ground.grid, roles)
        for _, tile in tiles:
            on_progress(0.2 + 0.8 * (done := done + 1) / len(chosen))
            examples += _read(series, ground, tile, card.bands)
    return examples


def tiles_to_read(
    sites: Sequence[Site], card: Card, open_shapes: OpenShapes, on_progress: Callable[[float], None]
) -> list[tuple[Ground, Window]]:
    """Every labelled tile on every date, then other tiles. Past a limit, an even sample of each."""
    grounds = _grounds(sites, card.resolution[0], open_shapes)
    labelled: list[tuple[Ground, Window]] = []
    others: list[tuple[Ground, Window]] = []
    for number, ground in enumerate(grounds):
        for tile in Tiling(ground.grid.window, _TILE[card.units], 0).tiles(ground.grid.window):
            on_progress(0.2 * number / len(grounds))
            has_labels = any(label is not None for label in ground.labels(tile))
            (labelled if has_labels else others).append((ground, tile))
    if not labelled and any(member.labels for site in sites for member in site):
        raise CoppiceError("labels_off_image")

    return _thinned(labelled, MOST_LABELLED_PIXELS) + _thinned(others, MOST_OTHER_PIXELS)


def _grounds(sites: Sequence[Site], finest: float, open_shapes: OpenShapes) -> list[Ground]:
    grids = [common_grid([site[0].scene], finest) for site in sites]
    systems = list(dict.fromkeys(grid.crs for grid in grids))
    # Places with no georeference are set side by side, far from any real coordinates.
    spacing = 1024 * (max(grid.width for grid in grids) // 1024 + 1)
    shapes_of = functools.cache(open_shapes)

    grounds = []
    for number, (site, grid) in enumerate(zip(sites, grids, strict=True)):
        origin = number * spacing, 2**40
        if site[0].sheet.frame.placed:
            x, y = np.array(grid.transform @ (0, 0)) / finest
            origin = round(x), round(-y) - 2**40 * systems.index(grid.crs)
        readers = [
            label_reader(m.labels, shapes_of(m.labels), m.sheet, grid) if m.labels else None
            for m in site
        ]
        grounds.append(Ground(site, grid, readers, origin))
    return grounds


def _thinned(tiles: list[tuple[Ground, Window]], most: float) -> list[tuple[Ground, Window]]:
    pixels = sum(tile.width * tile.height * len(ground.site) for ground, tile in tiles)
    if pixels <= most:
        return tiles
    kept = np.linspace(0, len(tiles) - 1, max(int(len(tiles) * most / pixels), 1))
    return [tiles[index] for index in kept.astype(int).tolist()]


def _read(series: Series, ground: Ground, tile: Window, bands: Sequence[str]) -> list[Example]:
    labels = ground.labels(tile)
    known = [label for label in labels if label is not None]
    agreed = None
    if known:
        lowest, highest = np.fmin.reduce(known), np.fmax.reduce(known)
        agreed = np.where(lowest == highest, lowest, np.nan)
    origin = ground.origin_of(tile)

    examples = []
    for member, pixels, own in zip(ground.site, series.read(tile), labels, strict=True):
        if not pixels.clear.any():
            continue
        label, carried = (
            np.where(pixels.clear, np.nan if values is None else values, np.nan).astype(np.float16)
            for values in (own, agreed)
        )
        image = pixels.as_input(bands).transpose(1, 2, 0).astype(np.float16, order="C")
        nir = pixels.as_input(["nir"])[0].astype(np.float16) if "nir" in pixels.bands else None
        borrows = own is None and known
        examples.append(
            Example(image, label, origin, carried if borrows else None, nir, member.source)
        )
    return examples
