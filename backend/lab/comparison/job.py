"""The compare job, from labels and a list of models to model files, a table and a page."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...contract.codec import encode
from ...contract.errors import CancelledError, CoppiceError
from ...contract.events import Curve, Emit, Notice, Progress, Scratch
from ...contract.jobs import CATALOGUE, CompareJob
from ...contract.messages import Message
from ...contract.results.comparison import (
    FORMAT,
    ComparedModel,
    CompareResult,
    Comparison,
    ScoredArea,
    TransferArea,
)
from ...io.staging import staged_file
from ...models.catalogue import bundled
from ...training.hardware import choose_device
from .datasets import ComparisonData, read_data
from .measuring import model_path, reason_for, score_model, train_entry
from .page import write_comparison_page, write_spreadsheet
from .ranking import rank, verdict
from .schedule import READING_SHARE, Schedule

_FILES = {"json": "comparison.json", "csv": "comparison.csv", "page": "comparison.html"}


def run_compare(job: CompareJob, emit: Emit) -> CompareResult:
    """One model's failure is recorded in its row, and the others are still measured."""
    rows = [_row(name) for name in dict.fromkeys(job.models)]
    paths = {key: Path(job.out).absolute() / name for key, name in _FILES.items()}
    model_paths = [model_path(job, row.name) for row in rows if row.trained]
    _check(job, [*paths.values(), *model_paths])
    schedule = Schedule(job, [row.name for row in rows], emit)

    with ExitStack() as stack:
        drafts = {
            key: stack.enter_context(staged_file(path, job.overwrite))
            for key, path in paths.items()
        }
        emit(Scratch(str(drafts["json"].parent)))
        reading = Progress(READING_SHARE / 2, Message("reading_labels"))
        data = read_data(job, schedule.pixels, lambda *_: emit(reading))
        counts: dict[str, Array] = {}
        stopped = _measure_all(job, rows, data, schedule, counts, emit)
        ranked = rank(rows, counts, job.seed)
        comparison = _describe(job, ranked, data, schedule, stopped)
        drafts["json"].write_text(json.dumps(encode(comparison), indent=1), "utf-8")
        write_spreadsheet(drafts["csv"], comparison)
        write_comparison_page(drafts["page"], comparison)
    return CompareResult(
        **vars(comparison), json=str(paths["json"]), csv=str(paths["csv"]), page=str(paths["page"])
    )


def _row(name: str) -> ComparedModel:
    if name in CATALOGUE:
        return ComparedModel(name, CATALOGUE[name].title, trained=True)
    if name in bundled():
        return ComparedModel(name, name, trained=False, model=name)
    if not Path(name).is_file():
        raise CoppiceError("unknown_model", name=name, choices=", ".join([*CATALOGUE, *bundled()]))
    return ComparedModel(name, Path(name).name, trained=False, model=str(Path(name).absolute()))


def _check(job: CompareJob, outputs: Sequence[Path]) -> None:
    if not job.models:
        raise CoppiceError("compare_no_models")
    if bool(job.test_images) != bool(job.test_labels):
        raise CoppiceError("compare_test_pairs")
    if {*job.test_images} & {*job.images} and {*job.test_labels} & {*job.labels}:
        raise CoppiceError("compare_same_test")
    if not job.overwrite and any(path.exists() for path in outputs):
        raise CoppiceError("results_exist", path=job.out)
    choose_device(job.device)


def _measure_all(
    job: CompareJob,
    rows: Sequence[ComparedModel],
    data: ComparisonData,
    schedule: Schedule,
    counts: dict[str, Array],
    emit: Emit,
) -> bool:
    """Train and score each model in turn. Returns whether a cancel stopped it."""
    try:
        for number, row in enumerate(rows):
            try:
                if row.trained:
                    on_progress = schedule.training(number, row.title)
                    train_entry(job, row, data, schedule.training_minutes, on_progress, emit)
                score_model(job, row, data, schedule.scoring(number, row.title), counts)
                # This also tells the plugin that a cancel now has something to save.
                error_rate, iou = 1 - row.scores["accuracy"], row.scores["iou"]
                emit(Curve(row.title, (number + 1) / len(rows), error_rate, iou))
            except Exception as error:
                row.reason = reason_for(error)
                about = {"model": row.title, "reason": encode(row.reason)}
                emit(Notice(Message("compare_skipped", about)))
    except CancelledError:
        if not counts:
            raise
        for row in rows:
            if not row.scores:
                row.reason = row.reason or Message("compare_cancelled")
        return True
    return False


def _describe(
    job: CompareJob,
    ranked: Sequence[ComparedModel],
    data: ComparisonData,
    schedule: Schedule,
    stopped: bool,
) -> Comparison:
    blocks = set()
    for tile in data.test.tiles:
        blocks.update(np.unique(tile.block[~np.isnan(tile.label)]).tolist())
    transfer = [
        TransferArea(each.name, each.native.hectares, each.native.resolution, each.matched.run_at)
        for each in data.transfer
    ]
    return Comparison(
        format=FORMAT,
        date=datetime.date.today().isoformat(),
        verdict=verdict(ranked),
        best=ranked[0].model if ranked[0].scores else None,
        caveats=tuple(_caveats(ranked, data, stopped)),
        stopped=stopped,
        seed=job.seed,
        minutes=schedule.elapsed / 60,
        training_minutes=schedule.training_minutes,
        test=ScoredArea(bool(job.test_images), data.test.hectares, len(blocks), data.block_metres),
        robustness_hectares=data.robustness.hectares if job.robustness else None,
        transfer=tuple(transfer),
        models=tuple(ranked),
    )


def _caveats(
    rows: Sequence[ComparedModel], data: ComparisonData, stopped: bool
) -> Iterator[Message]:
    if stopped:
        yield Message("compare_stopped")
    if data.overlaps_training:
        yield Message("compare_same_ground")
    if untrained := [row.title for row in rows if row.scores and not row.trained]:
        yield Message("compare_as_it_is", {"models": ", ".join(untrained)})
