"""Each layer's mask, confidence, patches and hectares, written block by block.

Workers sieve and trace the blocks, each of which needs nothing from the others. The calling thread
takes the results in order, and writes them.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from affine import Affine
from rasterio.windows import Window

from ..arrays import OBSCURED, OUT_OF_LEAF, UNKNOWN, Array
from ..change.periods import LayerPlan
from ..change.predictor import read_dates
from ..contract.kinds import KINDS
from ..contract.results.summary import Accounts, Layer
from ..imagery.area import Area
from ..imagery.grid import Grid
from ..imagery.windows import overlap
from ..inference.tiles import Tiling
from . import patches
from .account import (
    Accountant,
    Balances,
    Masked,
    PeriodPlanes,
    ReadPlane,
    is_assessed,
    planes_by_period,
    sum_up,
)
from .geopackage import PatchWriter
from .geotiff import cloud_optimized
from .patches import PatchRows, Pieces, Stitcher, trace
from .sieve import Runs

PATCHES = "patches.gpkg"
_LAYERS_COMPRESSED_AT_ONCE = 2  # one's overviews take a single core
_FIRST_PASS_SHARE = 0.7  # of the progress, where more passes follow, since its reads run the model
_BLOCKS_SHARE = 0.9  # of a pass's progress; the rest is compression

TracedBlock = list["_TracedPeriod"]  # for each window of the block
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
    ) -> tuple[list[Layer], Accounts | None]:
        """Writes the layers, in one pass over the blocks for each period.

        `read` gives a window of one of the `Predictor`'s planes.
        """
        scratch = self.folder / "account"
        scratch.mkdir()
        accountant = Accountant(read, self.min_pixels, scratch)
        periods = planes_by_period(layers)
        dated = layers if len(self.labels) > 2 else ()
        written: dict[int, Layer] = {}
        balances = [Balances() for _ in periods]
        start = 0.0
        for planes, balance in zip(periods, balances, strict=True):
            end = _progress_after(planes.number, len(periods))
            tracer = _BlockTracer(accountant, planes, dated, self.area, self.grid.transform)
            own = {plane: layers[plane] for plane in planes.written}
            with closing(self._write_pass(own, tracer, written, balance)) as steps:
                for done in steps:
                    on_progress(start + done * (end - start))
            start = end
        in_order = [written[plane] for plane in range(len(layers))]
        return in_order, sum_up(in_order, balances, self.grid)

    def _write_pass(
        self,
        layers: Mapping[int, LayerPlan],
        tracer: _BlockTracer,
        written: dict[int, Layer],
        balances: Balances,
    ) -> Generator[float, None, None]:
        """Yields its progress, and adds to `written` and `balances`. Layers go by their plane."""
        with ExitStack() as stack:
            outputs = {
                plane: _LayerFiles(self, layer, stack.enter_context(ExitStack()))
                for plane, layer in layers.items()
            }
            with closing(self.in_order(tracer, self.blocks)) as traced:
                for number, (block, windows) in enumerate(zip(self.blocks, traced, strict=True)):
                    yield _BLOCKS_SHARE * number / len(self.blocks)
                    for plane, output in outputs.items():
                        output.add(block, [window.layers[plane] for window in windows])
                    for window in windows:
                        balances.add(window.balances)

            pool = ThreadPoolExecutor(_LAYERS_COMPRESSED_AT_ONCE)
            stack.callback(pool.shutdown, cancel_futures=True)
            compressions = []
            for plane, output in outputs.items():
                yield _BLOCKS_SHARE
                written[plane] = output.finish_patches()
                compressions.append(pool.submit(output.files.close))
            for number, compression in enumerate(compressions):
                yield _BLOCKS_SHARE + (1 - _BLOCKS_SHARE) * number / len(outputs)
                compression.result()


def _progress_after(number: int, passes: int) -> float:
    """The later passes share evenly what the first leaves."""
    later = passes - 1
    return 1 - (1 - _FIRST_PASS_SHARE) * (later - number) / max(later, 1)


@dataclass
class _PixelCounts:
    mapped: int = 0
    assessed: int = 0
    in_area: int = 0
    obscured: int = 0
    out_of_leaf: int = 0

    def add(self, other: _PixelCounts) -> None:
        self.mapped += other.mapped
        self.assessed += other.assessed
        self.in_area += other.in_area
        self.obscured += other.obscured
        self.out_of_leaf += other.out_of_leaf


@dataclass(frozen=True)
class _TracedWindow:
    """One layer in one window."""

    mask: Array
    confidence: Array
    patches: PatchRows
    pieces: Pieces
    pixels: _PixelCounts


@dataclass(frozen=True)
class _TracedPeriod:
    """One period in one window."""

    layers: dict[int, _TracedWindow]
    balances: Balances


@dataclass(frozen=True)
class _BlockTracer:
    """The workers' part. It is pickled for a cluster."""

    accountant: Accountant
    planes: PeriodPlanes
    dated: Sequence[LayerPlan]  # all the layers, where their changes have planes of dates
    area: Area
    transform: Affine

    def __call__(self, block: Window) -> TracedBlock:
        """The block is cut into windows along the stitcher's lattice."""
        up_to_block = Window(0, 0, block.col_off + block.width, block.row_off + block.height)
        cells = Tiling(up_to_block, patches.CELL, 0).tiles(block)
        return [self._trace_period(overlap(cell, block)) for cell in cells]

    def _trace_period(self, window: Window) -> _TracedPeriod:
        inside = self.area.mask(window)
        layers, balances = self.accountant.settle(self.planes, window, inside)
        traced = {}
        for plane, masked in layers.items():
            dates = None
            if self.dated and plane in self.planes.changes.values() and masked.mask.any():
                dates = read_dates(self.accountant.read, window, self.dated, plane)
            traced[plane] = self._trace(masked, dates, window, inside)
        return _TracedPeriod(traced, balances)

    def _trace(
        self, layer: Masked, dates: Array | None, window: Window, inside: Array
    ) -> _TracedWindow:
        mask, confidence = layer.mask, layer.confidence
        runs = Runs.of(mask, dates)
        whole, pieces = trace(runs, confidence, dates, window, self.transform)

        assessed = inside & is_assessed(confidence)
        pixels = _PixelCounts(
            mapped=int(runs.sizes.sum()),
            assessed=int(np.count_nonzero(assessed)),
            in_area=int(np.count_nonzero(inside)),
            obscured=int(np.count_nonzero(inside & (confidence == OBSCURED))),
            out_of_leaf=int(np.count_nonzero(inside & (confidence == OUT_OF_LEAF))),
        )
        # UNKNOWN has every bit set, so a bitwise or overwrites with it, faster than `np.where`.
        unknown = (~assessed).view(np.uint8) * np.uint8(UNKNOWN)
        return _TracedWindow(
            mask.view(np.uint8) | unknown, confidence | unknown, whole, pieces, pixels
        )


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
            out_of_leaf_hectares=self._hectares(pixels.out_of_leaf),
        )

    def _hectares(self, pixels: int) -> float:
        return round(self._grid.hectares(pixels), 8)

    def _stitch(self, next_row: int | None) -> None:
        for count, rows in self._stitcher.finish(next_row):
            self._table.add(rows)
            self._patch_count += count
