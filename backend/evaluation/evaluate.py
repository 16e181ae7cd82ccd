"""A mask against a reference mask, on the reference's own pixels."""

from __future__ import annotations

import numpy as np

from ..errors import CoppiceError
from ..imagery.datasets import file_name, opened
from ..imagery.frames import placement
from ..imagery.grid import Grid
from ..imagery.masks import Mask
from ..inference.tiles import Tiling
from .metrics import Confusion

_BLOCK = 1024


def evaluate(prediction: str, reference: str) -> dict[str, float]:
    """Pixels that either leaves unknown are not scored. `not_assessed` counts the prediction's."""
    names = {"prediction": file_name(prediction), "reference": file_name(reference)}
    with opened(reference) as truth:
        grid = Grid(truth.crs, placement(truth), truth.width, truth.height, pixel_area=1)
        placed = not truth.transform.is_identity
    masks = [
        Mask.onto(p, grid, placed=placed, name=names["reference"]) for p in (prediction, reference)
    ]

    confusion, not_assessed = Confusion(), 0
    for window in Tiling(grid.window, _BLOCK, 0).tiles(grid.window):
        predicted, true = (mask.labels(window) for mask in masks)
        scored = ~np.isnan(predicted + true)
        confusion += Confusion.of(predicted[scored] == 1, true[scored] == 1)
        not_assessed += int(np.count_nonzero(~np.isnan(true) & ~scored))
    if not confusion.total:
        raise CoppiceError("nothing_to_score", **names)
    return {**confusion.scores(), "not_assessed": not_assessed}
