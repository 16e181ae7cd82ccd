"""The first pass: each pixel's outcome, counted and written to a raster.

Where the map comes with scores, the same pass gathers the precision-recall curve.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...arrays import UNKNOWN, Array
from ...contract.jobs.analysis import FALSE_ALARM, HIT, MISS, NEITHER, OUTCOME_COLOURS
from ...contract.results.accuracy import PrecisionRecallPoint
from ...imagery.windows import overlap, within
from ...inference.tiles import Tiling
from ...outputs.geotiff import cloud_optimized
from .metrics import Confusion
from .reference import MapAndReference

# Resampling shifts a little with its window, so blocks are fixed to the grid and not to the area.
BLOCK_SIZE = 1024
MAX_LEVELS = 2**16
_MAX_CURVE_POINTS = 256
_PALETTE = {
    NEITHER: (255, 255, 255),
    **{outcome: tuple(bytes.fromhex(colour[1:])) for outcome, colour in OUTCOME_COLOURS.items()},
}


@dataclass(frozen=True)
class PrecisionRecallCurve:
    points: tuple[PrecisionRecallPoint, ...]  # by falling threshold
    average_precision: float
    best_threshold: float
    best_f_beta: float


class ScoreHistogram:
    """How many pixels have each score, and how many of those the reference marks yes.

    Past MAX_LEVELS, scores lose as few of their last bits as will do. That number does not depend
    on the order in which they came, and each level left is still a true threshold.
    """

    def __init__(self) -> None:
        self._levels = np.zeros(0, np.float32)  # rising
        self._counts = np.zeros((0, 2), np.int64)  # at each level: all pixels, and the positives
        self._dropped_bits = 0

    def add(self, scores: Array, is_positive: Array) -> None:
        has_score = np.isfinite(scores)
        if not has_score.any():
            return
        scores = scores[has_score].astype(np.float32) + np.float32(0)  # turns -0 into 0
        levels, pixels = np.unique(scores, return_counts=True)
        positive_scores = np.sort(scores[is_positive[has_score]])
        positives = np.diff(np.searchsorted(positive_scores, levels, "right"), prepend=0)

        levels = np.concatenate([self._levels, levels])
        counts = np.concatenate([self._counts, np.column_stack([pixels, positives])])
        order = np.argsort(levels, kind="stable")
        levels = levels[order]
        starts = self._bin_starts(levels)
        while len(starts) > MAX_LEVELS:
            self._dropped_bits += 1
            starts = self._bin_starts(levels)
        self._levels = levels[starts]
        self._counts = np.add.reduceat(counts[order], starts)

    def curve(self, beta: float) -> PrecisionRecallCurve | None:
        """None if no pixel had a score."""
        if not len(self._levels):
            return None
        thresholds = self._levels[::-1]
        mapped, hits = np.cumsum(self._counts[::-1], axis=0).T
        positives = hits[-1]
        precision = hits / mapped
        recall = hits / max(positives, 1)
        f_beta = (1 + beta**2) * hits / (beta**2 * positives + mapped)
        best = int(f_beta.argmax())
        points = tuple(
            PrecisionRecallPoint(
                _shortest(thresholds[index]), float(precision[index]), float(recall[index])
            )
            for index in _points_to_keep(precision, recall, best)
        )
        return PrecisionRecallCurve(
            points=points,
            average_precision=float(np.diff(recall, prepend=0) @ precision),
            best_threshold=_shortest(thresholds[best]),
            best_f_beta=float(f_beta[best]),
        )

    def _bin_starts(self, levels: Array) -> Array:
        bins = levels.view(np.uint32) >> self._dropped_bits
        return np.flatnonzero(np.append(True, bins[1:] != bins[:-1]))


@dataclass
class PixelCounts:
    confusion: Confusion = field(default_factory=Confusion)
    hectares: Array = field(default_factory=lambda: np.zeros(4))  # by outcome
    in_reference: int = 0  # pixels of the area that the reference knows
    histogram: ScoreHistogram = field(default_factory=ScoreHistogram)

    @property
    def not_assessed(self) -> int:
        """Pixels that the reference knows and the map does not."""
        return self.in_reference - self.confusion.total


def compare_pixels(
    inputs: MapAndReference, outcomes_path: Path, on_progress: Callable[[float], None]
) -> PixelCounts:
    """Counts hits, misses and false alarms, and writes them to `outcomes_path` as a COG."""
    counts = PixelCounts()
    grid = inputs.scoring.grid
    blocks = Tiling(grid.window, BLOCK_SIZE, 0).tiles(inputs.reference_window)
    with cloud_optimized(outcomes_path, grid, inputs.map_window, _PALETTE) as write:
        for done, block in enumerate(blocks):
            on_progress(done / len(blocks))
            reference = inputs.read_reference(block) if inputs.area.touches(block) else None
            if reference is None:
                continue
            is_known = ~np.isnan(reference) & inputs.area.mask(block)
            counts.in_reference += int(np.count_nonzero(is_known))
            part = overlap(block, inputs.map_window)
            if part and is_known.any():
                write(part, _compare_block(inputs, block, part, reference, is_known, counts))
    return counts


def _compare_block(
    inputs: MapAndReference,
    block: Window,
    part: Window,
    reference: Array,
    is_known: Array,
    counts: PixelCounts,
) -> Array:
    """The outcomes on `part` of the block, which are also added to `counts`."""
    inner = within(part, block)
    mapped = inputs.read_map(block)[inner]
    is_positive = reference[inner] == 1
    is_scored = is_known[inner] & ~np.isnan(mapped)
    # An outcome is 1 where the map says yes, plus 2 where the reference does.
    outcomes: Array = (mapped == 1).view(np.uint8) | (is_positive.view(np.uint8) << 1)
    outcomes[~is_scored] = UNKNOWN
    if not is_scored.any():
        return outcomes

    by_row = np.array([np.count_nonzero(outcomes == outcome, axis=1) for outcome in range(4)])
    totals = by_row.sum(axis=1).tolist()
    counts.confusion += Confusion(totals[HIT], totals[FALSE_ALARM], totals[MISS], totals[NEITHER])
    counts.hectares += by_row @ inputs.scoring.row_hectares(part, is_scored)
    if inputs.read_scores:
        scores = inputs.read_scores(block)[inner]
        counts.histogram.add(scores[is_scored], is_positive[is_scored])
    return outcomes


def _points_to_keep(precision: Array, recall: Array, best: int) -> Array:
    """Indexes spaced evenly along the curve, with the best point and the last."""
    if len(precision) <= _MAX_CURVE_POINTS:
        return np.arange(len(precision))
    steps = np.hypot(np.diff(precision, prepend=0), np.diff(recall, prepend=0))
    along = np.cumsum(steps)
    evenly = np.linspace(along[0], along[-1], _MAX_CURVE_POINTS - 2)
    return np.union1d(np.searchsorted(along, evenly), [best, len(precision) - 1])


def _shortest(score: np.float32) -> float:
    """0.3, and not 0.30000001."""
    return float(str(score))
