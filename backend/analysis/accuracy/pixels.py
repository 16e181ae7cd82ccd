"""The first pass: each pixel's outcome, counted and written to a layer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...arrays import UNKNOWN, Array
from ...contract.jobs.analysis import FALSE_ALARM, HIT, MISS, NEITHER, OUTCOME_COLOURS
from ...imagery.windows import overlap, within
from ...inference.tiles import Tiling
from ...outputs.geotiff import cloud_optimized
from .metrics import Confusion
from .reference import Pair

# MERGED Precision and recall at every threshold of a raster of scores.

MOST_LEVELS, _MOST_POINTS = 2**16, 256


class Histogram:
    """How many pixels have each score, and how many of them are real.

    Past MOST_LEVELS, scores lose as few of their last bits as will do. That number does not depend
    on the order in which they came, and each level left is still a true threshold.
    """

    def __init__(self) -> None:
        self.levels = np.zeros(0, np.float32)  # rising
        self.counts = np.zeros((0, 2), np.int64)
        self._lost_bits = 0

    def add(self, scores: Array, is_real: Array) -> None:
        has_score = np.isfinite(scores)
        scores = scores[has_score].astype(np.float32) + np.float32(0)  # so that -0 is 0
        if not len(scores):
            return
        levels, counts = np.unique(scores, return_counts=True)
        real = np.searchsorted(np.sort(scores[is_real[has_score]]), levels, "right")
        new = np.column_stack([counts, np.diff(real, prepend=0)])
        levels = np.concatenate([self.levels, levels])
        order = np.argsort(levels, kind="stable")
        levels = levels[order]
        while len(starts := self._starts(levels)) > MOST_LEVELS:
            self._lost_bits += 1
        self.levels = levels[starts]
        self.counts = np.add.reduceat(np.concatenate([self.counts, new])[order], starts)

    def _starts(self, levels: Array) -> Array:
        bins = levels.view(np.uint32) >> self._lost_bits
        return np.flatnonzero(np.append(True, bins[1:] != bins[:-1]))

    def summary(self, beta: float) -> dict[str, Any]:
        """A pixel is yes where its score is at or over the threshold."""
        thresholds = self.levels[::-1]
        mapped, hits = np.cumsum(self.counts[::-1], 0).T
        precision, recall = hits / mapped, hits / max(hits[-1], 1)
        f_beta = (1 + beta**2) * hits / (beta**2 * hits[-1] + mapped)
        best = int(f_beta.argmax())
        shown = np.arange(len(hits))
        if len(hits) > _MOST_POINTS:  # evenly along the line
            length = np.cumsum(np.hypot(*np.diff([precision, recall], prepend=0)))
            steps = np.searchsorted(length, np.linspace(length[0], length[-1], _MOST_POINTS - 2))
            shown = np.union1d(steps, [best, len(hits) - 1])
        return {
            "average_precision": float(np.diff(recall, prepend=0) @ precision),
            "best_threshold": _shortest(thresholds[best]),
            "best_f_beta": float(f_beta[best]),
            "curve": [
                {
                    "threshold": _shortest(thresholds[n]),
                    "precision": float(precision[n]),
                    "recall": float(recall[n]),
                }
                for n in shown
            ],
        }


def _shortest(score: np.float32) -> float:
    """0.3, and not 0.30000001."""
    return float(str(score))


# MERGED The first pass: each pixel's outcome, counted and written to a layer.

# Resampling shifts a little with its window, so the grid anchors a lattice that never changes.
CELL = 1024
_ORDER = [HIT, FALSE_ALARM, MISS, NEITHER]  # as a Confusion has them
_COLOURS = {
    NEITHER: (255, 255, 255),
    **{outcome: tuple(bytes.fromhex(colour[1:])) for outcome, colour in OUTCOME_COLOURS.items()},
}


@dataclass
class Tally:
    confusion: Confusion = field(default_factory=Confusion)
    hectares: Array = field(default_factory=lambda: np.zeros(4))  # by outcome
    not_assessed: int = 0
    histogram: Histogram = field(default_factory=Histogram)


def compare_pixels(pair: Pair, layer: Path, on_progress: Callable[[float], None]) -> Tally:
    tally, grid = Tally(), pair.ground.grid
    cells = Tiling(grid.window, CELL, 0).tiles(pair.reach)
    with cloud_optimized(layer, grid, pair.extent, _COLOURS) as write:
        for done, cell in enumerate(cells):
            on_progress(done / len(cells))
            if pair.area.touches(cell) and (true := pair.true(cell)) is not None:
                known = ~np.isnan(true) & pair.area.mask(cell)
                tally.not_assessed += int(np.count_nonzero(known))
                if known.any() and (part := overlap(cell, pair.extent)):
                    write(part, _outcomes(pair, cell, part, true, known, tally))
    tally.not_assessed -= tally.confusion.total
    return tally


def _outcomes(
    pair: Pair, cell: Window, part: Window, true: Array, known: Array, tally: Tally
) -> Array:
    inner = within(part, cell)
    predicted, is_real = pair.predicted(cell)[inner], true[inner] == 1
    scored = known[inner] & ~np.isnan(predicted)
    outcomes = (predicted == 1).view(np.uint8) | is_real.view(np.uint8) << 1
    outcomes[~scored] = UNKNOWN
    if scored.any():
        by_row = np.array([np.count_nonzero(outcomes == outcome, 1) for outcome in range(4)])
        tally.confusion += Confusion(*by_row.sum(1)[_ORDER].tolist())
        tally.hectares += by_row @ pair.ground.row_hectares(part, scored)
        if pair.scores:
            tally.histogram.add(pair.scores(cell)[inner][scored], is_real[scored])
    return np.asarray(outcomes)
