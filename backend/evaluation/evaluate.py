"""A mask against a reference mask, on the reference's own pixels."""

from __future__ import annotations

import numpy as np
from affine import Affine
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..errors import CoppiceError
from ..imagery.datasets import file_name, opened
from ..imagery.frames import placement
from ..imagery.grid import Grid
from ..imagery.resample import read_codes
from ..inference.tiles import Tiling
from .metrics import Confusion

_BLOCK = 1024


def evaluate(prediction: str, reference: str) -> dict[str, float]:
    """Pixels that either leaves unknown are not scored. `not_assessed` counts the prediction's."""
    with opened(prediction) as predicted, opened(reference) as truth:
        grid = _reference_grid(predicted, truth)
        crs, nodata, true_nodata = predicted.crs, predicted.nodata, truth.nodata

    confusion, not_assessed = Confusion(), 0
    for window in Tiling(grid.window, _BLOCK, 0).tiles(grid.window):
        values, covered = read_codes(prediction, 1, crs, grid, window)
        yes, assessed = _classes(np.where(covered, values, UNKNOWN), nodata, prediction)
        true, known = _classes(_read(reference, window), true_nodata, reference)
        confusion += Confusion.of(yes[known & assessed], true[known & assessed])
        not_assessed += int(np.count_nonzero(known & ~assessed))
    if not confusion.total:
        raise CoppiceError(
            "nothing_to_score", prediction=file_name(prediction), reference=file_name(reference)
        )
    return {**confusion.scores(), "not_assessed": not_assessed}


def _reference_grid(predicted: DatasetReader, truth: DatasetReader) -> Grid:
    if not (predicted.transform.is_identity or truth.transform.is_identity):
        return Grid(truth.crs, truth.transform, truth.width, truth.height, 1)
    # With no georeference to go by, the two are taken to show the same rectangle.
    stretch = predicted.width / truth.width, predicted.height / truth.height
    if abs(stretch[0] * truth.height - predicted.height) > 2 + 0.02 * predicted.height:
        raise CoppiceError(
            "sizes_differ", first=file_name(predicted.name), second=file_name(truth.name)
        )
    transform = placement(predicted) @ Affine.scale(*stretch)
    return Grid(predicted.crs, transform, truth.width, truth.height, 1)


def _read(path: str, window: Window) -> Array:
    with opened(path) as dataset:
        return np.asarray(dataset.read(1, window=window))


def _classes(values: Array, nodata: float | None, path: str) -> tuple[Array, Array]:
    """Where the mask says yes, and where it says anything. 0 is always no, even as nodata."""
    yes, known = values == 1, (values == 0) | (values == 1)
    stray = values[~known & (values != UNKNOWN) & (values != nodata) & ~np.isnan(values)]
    if stray.size:
        raise CoppiceError("not_a_mask", name=file_name(path), value=f"{stray[0]:g}")
    return yes, known
