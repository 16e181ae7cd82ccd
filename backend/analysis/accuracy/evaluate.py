"""Scores a map against a reference: by pixel, by segment and within a distance.

The job that also writes the curve and the page is `report.evaluation.run_evaluate`.
"""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

from ...contract.errors import CoppiceError
from ...contract.events import Emit, Event, Notice, Progress
from ...contract.jobs.analysis import FALSE_ALARM, HIT, MISS, NEITHER, EvaluateJob
from ...contract.messages import Message
from ...contract.results.accuracy import Evaluation
from ...imagery.labels import holds_shapes
from ...io.datasets import file_name
from .grid import ScoringGrid
from .matching import disc, match
from .metrics import Confusion
from .pixels import PixelCounts, PrecisionRecallCurve, compare_pixels
from .reference import MapAndReference, nothing_to_score

_MAX_TOLERANCE = 500  # pixels
_FIRST_PASS_SHARE = 0.7  # of the job's time


def evaluate(prediction: str, reference: str) -> Evaluation:
    """The scores at the default settings, for a caller that wants no files and no events."""

    def ignore(event: Event) -> None:
        pass

    job = EvaluateJob(prediction, reference)
    with tempfile.TemporaryDirectory(prefix="coppice-") as scratch:
        return score_map(job, MapAndReference.open(job, ignore), Path(scratch, "hits.tif"), ignore)


def score_map(
    job: EvaluateJob, inputs: MapAndReference, outcomes_path: Path, emit: Emit
) -> Evaluation:
    """The first pass writes each pixel's outcome to `outcomes_path`, and the second reads it."""

    def progress(message_id: str, start: float, end: float) -> Callable[[float], None]:
        return lambda done: emit(Progress(start + done * (end - start), Message(message_id)))

    scoring = inputs.scoring
    tolerance = _tolerance(job, scoring, emit)
    counts = compare_pixels(inputs, outcomes_path, progress("scoring_pixels", 0, _FIRST_PASS_SHARE))
    if not counts.confusion.total:
        raise nothing_to_score(job)
    curve = counts.histogram.curve(job.beta)
    if inputs.scores_path and curve is None:
        raise CoppiceError("scores_off_map", name=file_name(inputs.scores_path))
    _warn_of_missing_class(job, counts, emit)

    by_segment, by_distance = match(
        outcomes_path,
        counts.confusion.positives,
        disc(tolerance, scoring.pixel_size),
        progress("scoring_segments", _FIRST_PASS_SHARE, 1),
    )
    return _evaluation(
        counts, by_segment, by_distance, curve, job.beta, tolerance, scoring.has_scale
    )


def _tolerance(job: EvaluateJob, scoring: ScoringGrid, emit: Emit) -> float:
    """Two pixels, unless the job gives one."""
    widest = _MAX_TOLERANCE * min(scoring.pixel_size)
    if job.tolerance is None:
        return min(2 * max(scoring.pixel_size), widest)
    if job.tolerance > widest:
        raise CoppiceError("tolerance_too_wide", limit=_MAX_TOLERANCE, most=float(widest))
    if not scoring.has_scale:
        emit(Notice(Message("tolerance_in_pixels")))
    return job.tolerance


def _warn_of_missing_class(job: EvaluateJob, counts: PixelCounts, emit: Emit) -> None:
    pixels = counts.confusion
    if pixels.positives == pixels.total:
        emit(Notice(Message("reference_has_no_negatives")))
    # A black and white mask marks yes with 255, which is read as unknown, so it would score 0.
    if not pixels.positives and not holds_shapes(job.reference):
        emit(Notice(Message("reference_has_no_positives")))
    mapped = pixels.true_positives + pixels.false_positives
    if counts.not_assessed and not mapped:
        emit(Notice(Message("map_has_no_positives")))


def _evaluation(
    counts: PixelCounts,
    by_segment: Confusion,
    by_distance: Confusion,
    curve: PrecisionRecallCurve | None,
    beta: float,
    tolerance: float,
    has_scale: bool,
) -> Evaluation:
    def hectares(*outcomes: int) -> float | None:
        return float(counts.hectares[list(outcomes)].sum()) if has_scale else None

    by_pixel = counts.confusion
    return Evaluation(
        precision=by_pixel.precision,
        recall=by_pixel.recall,
        f1=by_pixel.f1,
        iou=by_pixel.iou,
        accuracy=by_pixel.accuracy,
        true_positives=by_pixel.true_positives,
        false_positives=by_pixel.false_positives,
        false_negatives=by_pixel.false_negatives,
        true_negatives=by_pixel.true_negatives,
        not_assessed=counts.not_assessed,
        beta=beta,
        f_beta=by_pixel.f_beta(beta),
        miou=by_pixel.miou,
        hit_hectares=hectares(HIT),
        miss_hectares=hectares(MISS),
        false_alarm_hectares=hectares(FALSE_ALARM),
        neither_hectares=hectares(NEITHER),
        mapped_hectares=hectares(HIT, FALSE_ALARM),
        reference_hectares=hectares(HIT, MISS),
        scored_hectares=hectares(HIT, MISS, FALSE_ALARM, NEITHER),
        segment_precision=by_segment.precision,
        segment_recall=by_segment.recall,
        segment_f1=by_segment.f1,
        segment_iou=by_segment.iou,
        segment_true_positives=by_segment.true_positives,
        segment_false_positives=by_segment.false_positives,
        segment_false_negatives=by_segment.false_negatives,
        segment_f_beta=by_segment.f_beta(beta),
        tolerance=tolerance,
        tolerant_precision=by_distance.precision,
        tolerant_recall=by_distance.recall,
        tolerant_f1=by_distance.f1,
        tolerant_iou=by_distance.iou,
        tolerant_true_positives=by_distance.true_positives,
        tolerant_false_positives=by_distance.false_positives,
        tolerant_false_negatives=by_distance.false_negatives,
        tolerant_f_beta=by_distance.f_beta(beta),
        average_precision=curve.average_precision if curve else None,
        best_threshold=curve.best_threshold if curve else None,
        best_f_beta=curve.best_f_beta if curve else None,
        curve=curve.points if curve else None,
    )
