"""Each layer's mask, confidence, patches and hectares, written block by block.

Workers sieve and trace the blocks, each of which needs nothing from the others. The calling thread
takes the results in order, and writes them.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from affine import Affine
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..change.periods import LayerPlan
from ..change.predictor import OBSCURED, THRESHOLD
from ..contract.kinds import KINDS
from ..contract.results.summary import Layer
from ..imagery.area import Area
from ..imagery.grid import Grid
from ..imagery.windows import overlap
from ..inference.tiles import Tiling
from . import patches
from .geopackage import PatchWriter
from .geotiff import cloud_optimized
from .patches import PatchRows, Pieces, Stitcher, trace
from .sieve import sieved_runs

PATCHES = "patches.gpkg"
_LAYERS_A_PASS = 5  # all those of two dates; each has open files, and blocks that wait in memory
_LAYERS_COMPRESSED_AT_ONCE = 2  # one's overviews take a single core
_FIRST_PASS_SHARE = 0.7  # of the progress, where more passes follow, since its reads run the model
_BLOCKS_SHARE = 0.9  # of a pass's progress; the rest is compression

ReadPlane = Callable[[int, Window], Array]
TracedBlock = list[list["_TracedWindow"]]  # for each window of the block, each layer
InOrder = Callable[
    [Callable[[Window], TracedBlock], Iterable[Window]], Generator[TracedBlock, None, None]
]


@dataclass(frozen=True)
class LayerWriter:
    folder: Path
    grid: Grid
    area: Area
    blocks: Sequence[Window]  # they cover the area, row by row
    min_pixels: int
    in_order: InOrder  # like `map`, on the workers
    labels: Sequence[str]  # of the dates

    def write(
        self, layers: Sequence[LayerPlan], read: ReadPlane, on_progress: Callable[[float], None]
    ) -> list[Layer]:
        """Writes the layers, a few in each pass over the blocks, and returns what they hold.

        `read` gives a window of a plane. The first planes are the layers' confidences. In a series
        as many follow, with the date that each pixel was compared with.
        """
        is_series = len(self.labels) > 2
        planes = []
        for index, layer in enumerate(layers):
            has_dates = is_series and KINDS[layer.kind].is_change
            planes.append(_Planes(index, len(layers) + index if has_dates else None))

        written: list[Layer] = []
        firsts = range(0, len(layers), _LAYERS_A_PASS)
        start = 0.0
        for number, first in enumerate(firsts):
            group = slice(first, first + _LAYERS_A_PASS)
            end = _progress_after(number, len(firsts))
            tracer = _BlockTracer(
                read, planes[group], self.area, self.min_pixels, self.grid.transform
            )
            with closing(self._write_pass(layers[group], tracer, written)) as steps:
                for done in steps:
                    on_progress(start + done * (end - start))
            start = end
        return written

    def _write_pass(
        self, layers: Sequence[LayerPlan], tracer: _BlockTracer, written: list[Layer]
    ) -> Generator[float, None, None]:
        """Yields its progress, and adds to `written`."""
        with ExitStack() as stack:
            outputs = [
                _LayerFiles(self, layer, stack.enter_context(ExitStack())) for layer in layers
            ]
            with closing(self.in_order(tracer, self.blocks)) as traced:
                for number, (block, windows) in enumerate(zip(self.blocks, traced, strict=True)):
                    yield _BLOCKS_SHARE * number / len(self.blocks)
                    for index, output in enumerate(outputs):
                        output.add(block, [window[index] for window in windows])

            pool = ThreadPoolExecutor(_LAYERS_COMPRESSED_AT_ONCE)
            stack.callback(pool.shutdown, cancel_futures=True)
            compressions = []
            for output in outputs:
                yield _BLOCKS_SHARE
                written.append(output.finish_patches())
                compressions.append(pool.submit(output.files.close))
            for number, compression in enumerate(compressions):
                yield _BLOCKS_SHARE + (1 - _BLOCKS_SHARE) * number / len(outputs)
                compression.result()


def _progress_after(number: int, passes: int) -> float:
    """The later passes share evenly what the first leaves."""
    later = passes - 1
    return 1 - (1 - _FIRST_PASS_SHARE) * (later - number) / max(later, 1)


class _Planes(NamedTuple):
    """Where the store keeps a layer."""

    confidence: int
    since: int | None  # the date that each pixel was compared with


@dataclass
class _PixelCounts:
    mapped: int = 0
    assessed: int = 0
    in_area: int = 0
    obscured: int = 0

    def add(self, other: _PixelCounts) -> None:
        self.mapped += other.mapped
        self.assessed += other.assessed
        self.in_area += other.in_area
        self.obscured += other.obscured


@dataclass(frozen=True)
class _TracedWindow:
    """One layer in one window."""

    mask: Array
    confidence: Array
    patches: PatchRows
    pieces: Pieces
    pixels: _PixelCounts


@dataclass(frozen=True)
class _BlockTracer:
    """The workers' part. It is pickled for a cluster."""

    read: ReadPlane
    planes: Sequence[_Planes]
    area: Area
    min_pixels: int
    transform: Affine

    def __call__(self, block: Window) -> TracedBlock:
        """The block is cut into windows along the stitcher's lattice."""
        up_to_block = Window(0, 0, block.col_off + block.width, block.row_off + block.height)
        traced = []
        for cell in Tiling(up_to_block, patches.CELL, 0).tiles(block):
            window = overlap(cell, block)
            inside = self.area.mask(window)
            traced.append([self._trace(planes, window, inside) for planes in self.planes])
        return traced

    def _trace(self, planes: _Planes, window: Window, inside: Array) -> _TracedWindow:
        confidence = self.read(planes.confidence, window)
        mask = _is_mapped(confidence)
        read_mask = partial(self._read_mask, planes.confidence)
        runs = sieved_runs(mask, read_mask, window, inside, self.min_pixels)
        since = None
        if planes.since is not None and len(runs.sizes):
            since = self.read(planes.since, window)
        whole, pieces = trace(runs, confidence, since, window, self.transform)

        assessed = inside & (confidence < OBSCURED)
        pixels = _PixelCounts(
            mapped=int(runs.sizes.sum()),
            assessed=int(np.count_nonzero(assessed)),
            in_area=int(np.count_nonzero(inside)),
            obscured=int(np.count_nonzero(inside & (confidence == OBSCURED))),
        )
        # UNKNOWN has every bit set, so a bitwise or overwrites with it, faster than `np.where`.
        unknown = (~assessed).view(np.uint8) * np.uint8(UNKNOWN)
        return _TracedWindow(
            mask.view(np.uint8) | unknown, confidence | unknown, whole, pieces, pixels
        )

    def _read_mask(self, plane: int, window: Window) -> Array:
        return _is_mapped(self.read(plane, window))


def _is_mapped(confidence: Array) -> Array:
    return np.asarray((confidence >= THRESHOLD) & (confidence < OBSCURED))


class _LayerFiles:
    """One layer's files. Closing `files` compresses the rasters, or drops them on a failure."""

    def __init__(self, writer: LayerWriter, layer: LayerPlan, files: ExitStack) -> None:
        folder, grid, extent = writer.folder, writer.grid, writer.area.window
        kind = KINDS[layer.kind]
        self.files = files
        self._layer = layer
        self._grid = grid
        self._mask_path = folder / f"{layer.name}.tif"
        self._confidence_path = folder / f"{layer.name}_confidence.tif"
        self._write_mask = files.enter_context(
            cloud_optimized(self._mask_path, grid, extent, dtype=kind.dtype, nodata=kind.nodata)
        )
        self._write_confidence = files.enter_context(
            cloud_optimized(self._confidence_path, grid, extent)
        )
        spill = files.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
        self._stitcher = Stitcher(spill, grid.transform)
        self._table = PatchWriter(folder / PATCHES, layer, grid, writer.labels)
        self._pixels = _PixelCounts()
        self._patch_count = 0
        self._row = 0

    def add(self, block: Window, windows: Iterable[_TracedWindow]) -> None:
        if block.row_off != self._row:
            self._row = block.row_off
            self._stitch(self._row)
        for traced in windows:
            self._write_mask(traced.pieces.window, traced.mask)
            self._write_confidence(traced.pieces.window, traced.confidence)
            self._pixels.add(traced.pixels)
            self._stitcher.add(traced.pieces)
            self._table.add(traced.patches)
            self._patch_count += len(traced.patches.outlines)

    def finish_patches(self) -> Layer:
        self._stitch(None)
        self._table.flush()
        pixels = self._pixels
        return Layer(
            kind=self._layer.kind,
            path=self._mask_path.name,
            confidence=self._confidence_path.name,
            dates=tuple(self._layer.labels),
            hectares=self._hectares(pixels.mapped),
            assessed_hectares=self._hectares(pixels.assessed),
            not_assessed_hectares=self._hectares(pixels.in_area - pixels.assessed),
            obscured_hectares=self._hectares(pixels.obscured),
            patches=self._patch_count,
            patch_layer=self._layer.name,
        )

    def _hectares(self, pixels: int) -> float:
        return round(self._grid.hectares(pixels), 8)

    def _stitch(self, next_row: int | None) -> None:
        for count, rows in self._stitcher.finish(next_row):
            self._table.add(rows)
            self._patch_count += count
