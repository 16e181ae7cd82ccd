"""A map against a reference: by pixel, by segment and within a distance."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress, Scratch
from ...contract.jobs.analysis import FALSE_ALARM, HIT, MISS, NEITHER, EvaluateJob
from ...contract.messages import Message
from ...imagery.labels import holds_shapes
from ...io.datasets import file_name
from ...io.staging import staged_file
from ...report.evaluation import curve_chart, write_scores
from .matching import disc, match
from .metrics import Confusion
from .pixels import compare_pixels
from .reference import Ground, Pair, names_of, nothing_to_score

_WIDEST = 500  # pixels of tolerance
_FIRST_PASS = 0.7  # of the job's time
_HECTARES = {
    "hit": [HIT],
    "miss": [MISS],
    "false_alarm": [FALSE_ALARM],
    "neither": [NEITHER],
    "mapped": [HIT, FALSE_ALARM],
    "reference": [HIT, MISS],
    "scored": [HIT, MISS, FALSE_ALARM, NEITHER],
}


def evaluate(prediction: str, reference: str, **settings: Any) -> dict[str, Any]:
    """For a caller that wants no events."""
    return run_evaluate(EvaluateJob(prediction, reference, **settings), lambda event: None)


def run_evaluate(job: EvaluateJob, emit: Emit) -> dict[str, Any]:
    pair = Pair.open(job, emit)
    outputs = _outputs(job, pair)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="coppice-")))
        drafts = {
            key: stack.enter_context(staged_file(path, job.overwrite))
            for key, path in outputs.items()
        }
        layer = drafts.get("layer", scratch / "outcomes.tif")
        emit(Scratch(str(layer.parent)))
        result = _score(job, pair, layer, emit)
        if "curve" in drafts:
            drafts["curve"].write_text(curve_chart(result), "utf-8")
        if "page" in drafts:
            write_scores(drafts["page"], result, names_of(job))
    if job.layer:  # the earlier layer's statistics and overviews would be applied to this one
        for suffix in (".aux.xml", ".ovr"):
            Path(job.layer + suffix).unlink(missing_ok=True)
    return {**result, "files": {key: str(path) for key, path in outputs.items()}}


def _outputs(job: EvaluateJob, pair: Pair) -> dict[str, Path]:
    named = {"layer": job.layer, "curve": job.curve, "page": job.page}
    outputs = {key: Path(path).absolute() for key, path in named.items() if path}
    inputs = (job.prediction, job.reference, job.area, pair.scores_path)
    taken = [Path(path).resolve() for path in inputs if path]
    for path in outputs.values():
        if path.resolve() in taken:
            raise CoppiceError("output_is_in_use", path=str(path))
        taken.append(path.resolve())
    return outputs


def _score(job: EvaluateJob, pair: Pair, layer: Path, emit: Emit) -> dict[str, Any]:
    def progress(message: str, start: float, end: float) -> Callable[[float], None]:
        return lambda share: emit(Progress(start + share * (end - start), Message(message)))

    ground, tolerance = pair.ground, _tolerance(job, pair.ground, emit)
    tally = compare_pixels(pair, layer, progress("scoring_pixels", 0, _FIRST_PASS))
    pixels, has_curve = tally.confusion, bool(len(tally.histogram.levels))
    if not pixels.total:
        raise nothing_to_score(job)
    if pair.scores_path and not has_curve:
        raise CoppiceError("scores_off_map", name=file_name(pair.scores_path))
    if pixels.positives == pixels.total:
        emit(Notice(Message("reference_has_no_negatives")))
    # A mask in black and white would otherwise score 0 without a word.
    if not pixels.positives and not holds_shapes(job.reference):
        emit(Notice(Message("reference_has_no_positives")))
    if tally.not_assessed and not pixels.true_positives + pixels.false_positives:
        emit(Notice(Message("map_has_no_positives")))
    by_segment, by_distance = match(
        layer,
        pixels.positives,
        disc(tolerance, ground.sides),
        progress("scoring_segments", _FIRST_PASS, 1),
    )
    return {
        **pixels.scores(),
        "not_assessed": tally.not_assessed,
        "beta": job.beta,
        "f_beta": pixels.f_beta(job.beta),
        "miou": pixels.miou,
        **{
            f"{name}_hectares": float(tally.hectares[outcomes].sum()) if ground.measure else None
            for name, outcomes in _HECTARES.items()
        },
        **_forgiving("segment", by_segment, job.beta),
        "tolerance": tolerance,
        **_forgiving("tolerant", by_distance, job.beta),
        **(tally.histogram.summary(job.beta) if has_curve else {}),
    }


def _tolerance(job: EvaluateJob, ground: Ground, emit: Emit) -> float:
    if job.tolerance is None:
        return min(2 * max(ground.sides), _WIDEST * min(ground.sides))
    if job.tolerance > (most := _WIDEST * min(ground.sides)):
        raise CoppiceError("tolerance_too_wide", limit=_WIDEST, most=float(most))
    if not ground.measure:
        emit(Notice(Message("tolerance_in_pixels")))
    return job.tolerance


def _forgiving(way: str, confusion: Confusion, beta: float) -> dict[str, float]:
    scores = {**confusion.scores(), "f_beta": confusion.f_beta(beta)}
    del scores["accuracy"], scores["true_negatives"]
    return {f"{way}_{name}": value for name, value in scores.items()}
