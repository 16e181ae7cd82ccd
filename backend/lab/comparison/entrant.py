"""Trains one entry of the catalogue, on the same terms as every other."""

from __future__ import annotations

import math
import time
from pathlib import Path

from ...contract.errors import CancelledError
from ...contract.events import Curve, Emit, Event, Notice, Progress, Scratch
from ...contract.jobs import CompareJob, TrainJob
from ...io.staging import staged_file
from ...training.delivery import to_model
from ...training.job import describe
from ...training.recipes import Budget
from ...training.session import Session
from .. import zoo
from .ground import Ground
from .ranking import Row
from .schedule import Tick


class _EvenSession(Session[TrainJob]):
    def budget(self, start: float, end: float) -> Budget:
        """The time that a download took is not held against a model."""
        minutes = (end - start) * self.job.minutes
        return Budget(minutes, 60 * minutes, self.job.seed)


def model_path(job: CompareJob, name: str) -> Path:
    return Path(job.out).absolute() / f"{name}.onnx"


def train_entry(
    job: CompareJob, row: Row, ground: Ground, minutes: float, tick: Tick, emit: Emit
) -> None:
    """Fills in the row's model, curve and time."""

    def listen(event: Event) -> None:
        if isinstance(event, Progress):
            tick(event.fraction)
        elif isinstance(event, Curve) and math.isfinite(event.loss):
            row.curve.append({"share": event.fraction, "loss": event.loss, "iou": event.iou})
        elif isinstance(event, Notice):
            emit(event)

    out, weights = model_path(job, row.name), Path(job.weights or "", row.name)
    training = TrainJob(
        job.images,
        job.labels,
        str(out),
        minutes=minutes,
        network=row.name,
        prompt=job.prompt,
        accept_licence=job.accept_licence,
        weights=str(weights) if job.weights and weights.exists() else None,
        seed=job.seed,
        device=job.device,
    )
    tick(0)
    with staged_file(out, job.overwrite) as draft:
        emit(Scratch(str(draft.parent)))
        checkpoints, started = draft.with_name("checkpoints"), time.monotonic()
        session = _EvenSession(
            training, ground.start, ground.examples, ground.split, checkpoints, listen
        )
        trained = zoo.fit(session, row.name)
        if session.stopped:
            raise CancelledError  # it has had less time than the others
        row.training_seconds = time.monotonic() - started
        to_model(session, trained, describe(training)).save(draft)
    row.model = str(out)
