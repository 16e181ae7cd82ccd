"""Each layer's mask, confidence, patches and hectares."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from affine import Affine
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..change.periods import VEGETATION, Layer
from ..change.predictor import OBSCURED, THRESHOLD
from ..imagery.area import Area
from ..imagery.grid import Grid
from ..imagery.windows import overlap
from ..inference.tiles import Tiling
from . import stitcher
from .geopackage import PatchTable
from .geotiff import cloud_optimized
from .polygons import Patches, Pieces, trace
from .sieve import sieved_runs
from .stitcher import Stitcher

# MERGED All the work on a block that needs nothing from the others, so that it can be do

Read = Callable[[int, Window], Array]


@dataclass(frozen=True)
class Finished:
    """One layer in one window."""

    mask: Array
    confidence: Array
    patches: Patches
    pieces: Pieces
    pixels: dict[str, int]  # by the name that their hectares have in the summary


@dataclass(frozen=True)
class Finisher:
    read: Read
    planes: Sequence[tuple[int, int | None]]  # of each layer's confidence, and of its "since"
    area: Area
    min_pixels: int
    transform: Affine

    def __call__(self, block: Window) -> list[list[Finished]]:
        """For each cell of the stitcher's lattice that the block meets, each layer."""
        reach = Window(0, 0, block.col_off + block.width, block.row_off + block.height)
        finished = []
        for cell in Tiling(reach, stitcher.CELL, 0).tiles(block):
            window = overlap(cell, block)
            inside = self.area.mask(window)
            finished.append([self._finish(*planes, window, inside) for planes in self.planes])
        return finished

    def _finish(self, plane: int, dates: int | None, window: Window, inside: Array) -> Finished:
        confidence = self.read(plane, window)
        mask = _is_mapped(confidence)
        runs = sieved_runs(mask, partial(self._read_mask, plane), window, inside, self.min_pixels)
        since = self.read(dates, window) if dates is not None and len(runs.sizes) else None
        assessed = inside & (confidence < OBSCURED)
        assessed_pixels = int(np.count_nonzero(assessed))
        pixels = {
            "hectares": int(runs.sizes.sum()),
            "assessed_hectares": assessed_pixels,
            "not_assessed_hectares": int(np.count_nonzero(inside)) - assessed_pixels,
            "obscured_hectares": int(np.count_nonzero(inside & (confidence == OBSCURED))),
        }
        blank = (~assessed).view(np.uint8) * np.uint8(UNKNOWN)  # every bit is set in it
        patches, pieces = trace(runs, confidence, since, window, self.transform)
        return Finished(mask.view(np.uint8) | blank, confidence | blank, patches, pieces, pixels)

    def _read_mask(self, plane: int, window: Window) -> Array:
        return _is_mapped(self.read(plane, window))


def _is_mapped(confidence: Array) -> Array:
    return np.asarray((confidence >= THRESHOLD) & (confidence < OBSCURED))


# MERGED Each layer's mask, confidence, patches and hectares.

PATCHES = "patches.gpkg"
InOrder = Callable[[Callable[[Any], Any], Iterable[Any]], Generator[Any, None, None]]
_LAYERS_A_PASS = 5  # all those of two dates; each has open files, and blocks that wait in memory
_LAYERS_COMPRESSED_AT_ONCE = 2  # one's overviews take a single core
_FIRST_PASS = 0.7  # of the progress, where more follow, since its reads run the model
_BLOCKS = 0.9  # of a pass's progress; the rest is compression


@dataclass(frozen=True)
class LayerWriter:
    folder: Path
    grid: Grid
    area: Area
    blocks: Sequence[Window]  # they cover the area, row by row
    min_pixels: int
    in_order: InOrder
    labels: Sequence[str]  # of the dates

    def write(
        self, layers: Sequence[Layer], read: Read, on_progress: Callable[[float], None]
    ) -> list[dict[str, Any]]:
        """Returns the layers' entries in the summary.

        `read` gives a window of a plane. The first planes are the layers' confidences. In a series
        as many follow, with the date that each pixel was compared with.
        """
        is_series = len(self.labels) > 2
        planes = [
            (index, len(layers) + index if is_series and layer.kind != VEGETATION else None)
            for index, layer in enumerate(layers)
        ]
        entries: list[dict[str, Any]] = []
        firsts, start = range(0, len(layers), _LAYERS_A_PASS), 0.0
        for number, first in enumerate(firsts):
            group, later = slice(first, first + _LAYERS_A_PASS), len(firsts) - 1
            end = 1 - (1 - _FIRST_PASS) * (later - number) / max(later, 1)
            finish = Finisher(read, planes[group], self.area, self.min_pixels, self.grid.transform)
            with closing(self._pass(layers[group], finish, entries)) as steps:
                for done in steps:
                    on_progress(start + done * (end - start))
            start = end
        return entries

    def _pass(
        self, layers: Sequence[Layer], finish: Finisher, entries: list[dict[str, Any]]
    ) -> Generator[float, None, None]:
        """Yields its progress, and adds to `entries`."""
        with ExitStack() as stack:
            writers = [_Writer(self, layer, stack.enter_context(ExitStack())) for layer in layers]
            with closing(self.in_order(finish, self.blocks)) as finished:
                for number, (block, cells) in enumerate(zip(self.blocks, finished, strict=True)):
                    yield _BLOCKS * number / len(self.blocks)
                    for writer, *windows in zip(writers, *cells, strict=True):
                        writer.add(block, windows)
            pool = ThreadPoolExecutor(_LAYERS_COMPRESSED_AT_ONCE)
            stack.callback(pool.shutdown, cancel_futures=True)
            compressing = []
            for writer in writers:
                yield _BLOCKS
                entries.append(writer.finish_patches())
                compressing.append(pool.submit(writer.files.close))
            for number, future in enumerate(compressing):
                yield _BLOCKS + (1 - _BLOCKS) * number / len(writers)
                future.result()


class _Writer:
    """One layer's files. Closing `files` compresses the rasters, or drops them on a failure."""

    def __init__(self, survey: LayerWriter, layer: Layer, files: ExitStack) -> None:
        folder, grid = survey.folder, survey.grid
        self._layer, self._grid, self.files = layer, grid, files
        self._names = {"path": f"{layer.name}.tif", "confidence": f"{layer.name}_confidence.tif"}
        self._write_mask, self._write_confidence = (
            files.enter_context(cloud_optimized(folder / name, grid, survey.area.window))
            for name in self._names.values()
        )
        spill = files.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        self._stitcher = Stitcher(spill, grid.transform)
        self._table = PatchTable(folder / PATCHES, layer, grid, survey.labels)
        self._pixels: Counter[str] = Counter()
        self._patches = self._row = 0

    def add(self, block: Window, windows: Iterable[Finished]) -> None:
        if block.row_off != self._row:
            self._row = block.row_off
            self._stitch(self._row)
        for finished in windows:
            self._write_mask(finished.pieces.window, finished.mask)
            self._write_confidence(finished.pieces.window, finished.confidence)
            self._pixels.update(finished.pixels)
            self._stitcher.add(finished.pieces)
            self._table.add(finished.patches)
            self._patches += len(finished.patches.outlines)

    def finish_patches(self) -> dict[str, Any]:
        self._stitch(None)
        self._table.flush()
        return {
            "kind": self._layer.kind,
            **self._names,
            "dates": list(self._layer.labels),
            **{name: round(self._grid.hectares(count), 8) for name, count in self._pixels.items()},
            "patches": self._patches,
            "patch_layer": self._layer.name,
        }

    def _stitch(self, next_row: int | None) -> None:
        for count, patches in self._stitcher.finish(next_row):
            self._table.add(patches)
            self._patches += count
