"""The evaluate job: a map's scores, with the raster of outcomes, the curve and the page."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from ..analysis.accuracy.evaluate import score_map
from ..analysis.accuracy.reference import MapAndReference
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Scratch
from ..contract.jobs.analysis import HIT, MISS, OUTCOME_COLOURS, EvaluateJob
from ..contract.messages.language import numeral, say
from ..contract.results.accuracy import Evaluation
from ..contract.results.report import Block, Document, Section
from ..io.datasets import file_name
from ..io.staging import staged_file
from ..outputs.charts import WIDTH, box, dot, polyline, svg, text
from .document import PictureStore, paragraph, section, table, write_page

_CHART_HEIGHT = 400
_LEFT, _TOP, _RIGHT, _BOTTOM = 64, 36, 700, 350


def run_evaluate(job: EvaluateJob, emit: Emit) -> Evaluation:
    inputs = MapAndReference.open(job, emit)
    outputs = _output_paths(job, inputs.scores_path)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="coppice-")))
        drafts = {
            name: stack.enter_context(staged_file(path, job.overwrite))
            for name, path in outputs.items()
        }
        # The scores need this raster, whether or not the job keeps it.
        outcomes_path = drafts.get("layer", scratch / "outcomes.tif")
        emit(Scratch(str(outcomes_path.parent)))
        scores = score_map(job, inputs, outcomes_path, emit)
        if "curve" in drafts:
            drafts["curve"].write_text(_curve_chart(scores), "utf-8")
        if "page" in drafts:
            _write_scores(drafts["page"], scores, job)
    if job.layer:
        # GDAL would apply the earlier layer's statistics and overviews to this one.
        for suffix in (".aux.xml", ".ovr"):
            Path(job.layer + suffix).unlink(missing_ok=True)
    return replace(scores, files={name: str(path) for name, path in outputs.items()})


def _output_paths(job: EvaluateJob, scores_path: str | None) -> dict[str, Path]:
    """Those that the job names. None of them may be an input, or another output."""
    named = {"layer": job.layer, "curve": job.curve, "page": job.page}
    outputs = {name: Path(path).absolute() for name, path in named.items() if path}
    inputs = (job.prediction, job.reference, job.area, scores_path)
    taken = {Path(path).resolve() for path in inputs if path}
    for path in outputs.values():
        if path.resolve() in taken:
            raise CoppiceError("output_is_in_use", path=str(path))
        taken.add(path.resolve())
    return outputs


def _write_scores(path: Path, scores: Evaluation, job: EvaluateJob) -> None:
    pictures = PictureStore(None)
    sections = [_scores_section(scores), _outcomes_section(scores)]
    if scores.curve:
        sections.append(_curve_section(scores, pictures))
    byline = say(
        "evaluation_byline",
        prediction=file_name(job.prediction),
        reference=file_name(job.reference),
    )
    write_page(path, Document(say("evaluation_title"), byline, tuple(sections)), pictures)


def _scores_section(scores: Evaluation) -> Section:
    def row(name: str, *ratios: float) -> Sequence[str]:
        return [name, *(numeral(ratio, ".3f") for ratio in ratios)]

    has_scale = scores.scored_hectares is not None
    within = "evaluation_within_metres" if has_scale else "evaluation_within_pixels"
    columns = ("matching", "precision", "recall", "f1", "f_beta", "iou")
    header = [say(f"evaluation_{column}", beta=scores.beta) for column in columns]
    by_pixel = row(
        say("evaluation_pixel"),
        scores.precision,
        scores.recall,
        scores.f1,
        scores.f_beta,
        scores.iou,
    )
    by_segment = row(
        say("evaluation_segment"),
        scores.segment_precision,
        scores.segment_recall,
        scores.segment_f1,
        scores.segment_f_beta,
        scores.segment_iou,
    )
    by_distance = row(
        say(within, distance=scores.tolerance),
        scores.tolerant_precision,
        scores.tolerant_recall,
        scores.tolerant_f1,
        scores.tolerant_f_beta,
        scores.tolerant_iou,
    )
    blocks = [
        table(header, [by_pixel, by_segment, by_distance], range(1, 6)),
        paragraph(say("evaluation_overall", miou=scores.miou, accuracy=scores.accuracy)),
        paragraph(say("evaluation_meaning"), "small"),
    ]
    return section(say("evaluation_scores"), blocks)


def _outcomes_section(scores: Evaluation) -> Section:
    outcomes = (
        ("evaluation_hit", scores.true_positives, scores.hit_hectares),
        ("evaluation_miss", scores.false_negatives, scores.miss_hectares),
        ("evaluation_false_alarm", scores.false_positives, scores.false_alarm_hectares),
        ("evaluation_neither", scores.true_negatives, scores.neither_hectares),
    )
    header = [say("evaluation_outcome"), say("evaluation_pixels"), say("evaluation_hectares")]
    rows = [
        [say(name), numeral(pixels, ","), _format_hectares(hectares)]
        for name, pixels, hectares in outcomes
    ]
    blocks: list[Block] = [table(header, rows, range(1, 3))]
    if scores.not_assessed:
        blocks.append(paragraph(say("evaluation_not_assessed", count=scores.not_assessed), "small"))
    return section(say("evaluation_ground"), blocks)


def _format_hectares(hectares: float | None) -> str:
    if hectares is None:
        return say("report_unknown")
    return numeral(hectares, ",.4f" if 0 < hectares < 0.01 else ",.2f")


def _curve_section(scores: Evaluation, pictures: PictureStore) -> Section:
    caption = say(
        "evaluation_curve_caption",
        average=scores.average_precision,
        beta=scores.beta,
        best=scores.best_f_beta,
        threshold=scores.best_threshold,
    )
    chart = pictures.add_chart(_curve_chart(scores), WIDTH, _CHART_HEIGHT, caption)
    return section(say("evaluation_curve"), [chart])


def _curve_chart(scores: Evaluation) -> str:
    """Precision against recall as an SVG, with a dot for the mask itself."""
    parts = [
        text(_LEFT - 30, 20, say("evaluation_precision"), "start"),
        text((_LEFT + _RIGHT) / 2, _CHART_HEIGHT - 10, say("evaluation_recall"), "middle"),
    ]
    for tick in (0, 0.2, 0.4, 0.6, 0.8, 1):
        x, y = _position(tick, tick)
        parts += [
            box(_LEFT, y, _RIGHT - _LEFT, 0.7, "#ccc"),
            box(x, _TOP, 0.7, _BOTTOM - _TOP, "#ccc"),
            text(_LEFT - 8, y + 4, numeral(tick, "g"), "end"),
            text(x, _BOTTOM + 18, numeral(tick, "g"), "middle"),
        ]
    points = [_position(point.recall, point.precision) for point in scores.curve or ()]
    _, first_y = points[0]
    parts.append(polyline([(_LEFT, first_y), *points], OUTCOME_COLOURS[HIT]))
    parts.append(dot(*_position(scores.recall, scores.precision), OUTCOME_COLOURS[MISS]))
    return svg(parts, _CHART_HEIGHT)


def _position(recall: float, precision: float) -> tuple[float, float]:
    x = _LEFT + recall * (_RIGHT - _LEFT)
    y = _BOTTOM - precision * (_BOTTOM - _TOP)
    return round(x, 1), round(y, 1)
