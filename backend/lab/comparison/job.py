"""The compare job, from labels and a list of models to model files, a table and a page."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Array
from ...contract.errors import CancelledError, CoppiceError
from ...contract.events import Curve, Emit, Notice, Progress, Scratch
from ...contract.jobs import CATALOGUE, CompareJob
from ...contract.messages import Message
from ...contract.settings import check_settings
from ...io.staging import staged_file
from ...models.catalogue import bundled
from ...training.hardware import choose_device
from .entrant import model_path, train_entry
from .ground import Ground, read_ground
from .page import write_comparison_page, write_spreadsheet
from .ranking import Row, rank, verdict
from .schedule import READ, Schedule
from .trials import reason_for, run_trials

FORMAT = 1
_FILES = {"json": "comparison.json", "csv": "comparison.csv", "page": "comparison.html"}


def run_compare(job: CompareJob, emit: Emit) -> dict[str, Any]:
    rows = [_row(name) for name in dict.fromkeys(job.models)]
    paths = {key: Path(job.out).absolute() / name for key, name in _FILES.items()}
    _check(job, [*paths.values(), *(model_path(job, row.name) for row in rows if row.trained)])
    schedule = Schedule(job, [row.name for row in rows], emit)

    with ExitStack() as stack:
        drafts = {k: stack.enter_context(staged_file(p, job.overwrite)) for k, p in paths.items()}
        emit(Scratch(str(drafts["json"].parent)))
        reading = Progress(READ / 2, Message("reading_labels"))
        ground = read_ground(job, schedule.pixels, lambda *_: emit(reading))
        counts: dict[str, Array] = {}
        stopped = _contest(job, rows, ground, schedule, counts, emit)
        comparison = _describe(job, rank(rows, counts, job.seed), ground, schedule, stopped)
        drafts["json"].write_text(json.dumps(comparison, indent=1), "utf-8")
        write_spreadsheet(drafts["csv"], comparison)
        write_comparison_page(drafts["page"], comparison)
    return {**comparison, **{key: str(path) for key, path in paths.items()}}


def _row(name: str) -> Row:
    if name in CATALOGUE:
        return Row(name, CATALOGUE[name].title, trained=True)
    if name in bundled():
        return Row(name, name, trained=False, model=name)
    if not Path(name).is_file():
        raise CoppiceError("unknown_model", name=name, choices=", ".join([*CATALOGUE, *bundled()]))
    return Row(name, Path(name).name, trained=False, model=str(Path(name).absolute()))


def _check(job: CompareJob, outputs: Sequence[Path]) -> None:
    if not job.models:
        raise CoppiceError("compare_no_models")
    if bool(job.test_images) != bool(job.test_labels):
        raise CoppiceError("compare_test_pairs")
    if {*job.test_images} & {*job.images} and {*job.test_labels} & {*job.labels}:
        raise CoppiceError("compare_same_test")
    if not job.overwrite and any(path.exists() for path in outputs):
        raise CoppiceError("results_exist", path=job.out)
    for data in job.transfer:
        check_settings(data)
    choose_device(job.device)


def _contest(
    job: CompareJob,
    rows: Sequence[Row],
    ground: Ground,
    schedule: Schedule,
    counts: dict[str, Array],
    emit: Emit,
) -> bool:
    """Whether it was stopped. Each model is finished before the next begins."""
    try:
        for number, row in enumerate(rows):
            try:
                if row.trained:
                    tick = schedule.training(number, row.title)
                    train_entry(job, row, ground, schedule.training_minutes, tick, emit)
                run_trials(job, row, ground, schedule.scoring(number, row.title), counts)
                # This also tells the plugin that a cancel now has something to save.
                error_rate, iou = 1 - row.scores["accuracy"], row.scores["iou"]
                emit(Curve(row.title, (number + 1) / len(rows), error_rate, iou))
            except Exception as error:
                row.reason = reason_for(error)
                about = {"model": row.title, "reason": asdict(row.reason)}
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
    job: CompareJob, ranked: Sequence[Row], ground: Ground, schedule: Schedule, stopped: bool
) -> dict[str, Any]:
    places = (np.unique(piece.place[~np.isnan(piece.label)]) for piece in ground.test.pieces)
    return {
        "format": FORMAT,
        "date": datetime.date.today().isoformat(),
        "verdict": asdict(verdict(ranked)),
        "best": ranked[0].model if ranked[0].scores else None,
        "caveats": [asdict(caveat) for caveat in _caveats(ranked, ground, stopped)],
        "stopped": stopped,
        "seed": job.seed,
        "minutes": schedule.elapsed / 60,
        "training_minutes": schedule.training_minutes,
        "test": {
            "own": bool(job.test_images),
            "hectares": ground.test.hectares,
            "places": len(set().union(*places)),
            "metres": ground.place_metres,
        },
        "robustness_hectares": ground.robustness.hectares if job.robustness else None,
        "transfer": [
            {
                "name": data.name,
                "hectares": data.native.hectares,
                "native": data.native.resolution,
                "matched": data.matched.run_at,
            }
            for data in ground.transfer
        ],
        "models": [asdict(row) for row in ranked],
    }


def _caveats(rows: Sequence[Row], ground: Ground, stopped: bool) -> Iterator[Message]:
    if stopped:
        yield Message("compare_stopped")
    if ground.shares_ground:
        yield Message("compare_same_ground")
    if untrained := [row.title for row in rows if row.scores and not row.trained]:
        yield Message("compare_as_it_is", {"models": ", ".join(untrained)})
