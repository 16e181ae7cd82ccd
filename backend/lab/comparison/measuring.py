"""What is done to each model in turn: train it on the same terms as the others, and score it."""

from __future__ import annotations

import math
import statistics
import time
from functools import partial
from pathlib import Path

from ...arrays import Array
from ...contract.codec import encode
from ...contract.errors import CancelledError, explain
from ...contract.events import Curve, Emit, Event, Notice, Progress, Scratch
from ...contract.jobs import CompareJob, CostJob, TrainJob
from ...contract.messages import Message
from ...contract.results.comparison import (
    ComparedModel,
    CurvePoint,
    IouChange,
    Robustness,
    TransferScores,
)
from ...io.staging import staged_file
from ...models.catalogue import named
from ...training.recipes import Budget
from ...training.saving import to_model
from ...training.session import TrainingSession
from ..train import describe_entry, fit_entry
from .cost import measure_cost
from .datasets import ComparisonData, TransferSet
from .schedule import OnProgress, ScoringStep
from .scoring import CONDITIONS, EvaluationSet, Scorer, degraded, pooled


def model_path(job: CompareJob, name: str) -> Path:
    """Where the model that is trained for an entry of the catalogue is saved."""
    return Path(job.out).absolute() / f"{name}.onnx"


def train_entry(
    job: CompareJob,
    row: ComparedModel,
    data: ComparisonData,
    minutes: float,
    on_progress: OnProgress,
    emit: Emit,
) -> None:
    """Train and save an entry of the catalogue, and fill in the row's model, curve and time."""

    def on_event(event: Event) -> None:
        if isinstance(event, Progress):
            on_progress(event.fraction)
        elif isinstance(event, Curve) and math.isfinite(event.loss):
            row.curve.append(CurvePoint(event.fraction, event.loss, event.iou))
        elif isinstance(event, Notice):
            emit(event)

    out = model_path(job, row.name)
    weights = Path(job.weights or "", row.name)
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
    on_progress(0)
    with staged_file(out, job.overwrite) as draft:
        emit(Scratch(str(draft.parent)))
        checkpoints = draft.with_name("checkpoints")
        session = _FixedBudgetSession(
            training, data.start, data.examples, data.split, checkpoints, on_event
        )
        started = time.monotonic()
        trained = fit_entry(session, row.name)
        if session.stopped:
            raise CancelledError  # it has had less time than the others
        row.training_seconds = time.monotonic() - started
        to_model(session, trained, describe_entry(training, row.name)).save(draft)
    row.model = str(out)


def score_model(
    job: CompareJob,
    row: ComparedModel,
    data: ComparisonData,
    step: ScoringStep,
    counts: dict[str, Array],
) -> None:
    """Fill in the row and its `counts` by block, so that a cancel keeps what is finished."""
    name = row.model or row.name
    on_start = partial(step(0, 0.1, True), 0)
    on_start()
    scorer = Scorer(named(name, job.classes), job.device, data.test)
    cost = measure_cost(CostJob(name, job.classes, scorer.engine.choice), on_start)
    counts[row.name] = scorer.counts(data.test, step(0.1, 0.6, True))
    row.scores = _scores(counts[row.name])
    row.cost = cost

    cancelled = encode(Message("compare_cancelled"))
    row.transfer = [TransferScores(reason=cancelled) for _ in data.transfer]
    if job.robustness:
        row.robustness = Robustness(reason=cancelled)
        try:
            row.robustness = _robustness(scorer, data.robustness, step(0.6, 0.8, False))
        except Exception as error:
            row.robustness = Robustness(reason=encode(reason_for(error)))
    for number, transfer in enumerate(data.transfer):
        on_progress = _part_of(step(0.8, 1, False), number, len(data.transfer))
        try:
            row.transfer[number] = _transfer(scorer, transfer, on_progress)
        except Exception as error:
            row.transfer[number] = TransferScores(reason=encode(reason_for(error)))


def reason_for(error: Exception) -> Message:
    """Why something was not measured. Only a cancel goes on to cost the user the rest."""
    if isinstance(error, CancelledError):
        raise error
    return explain(error)


class _FixedBudgetSession(TrainingSession[TrainJob]):
    def budget(self, start: float, end: float) -> Budget:
        """The time that a download took is not held against a model."""
        minutes = (end - start) * self.job.minutes
        return Budget(minutes, 60 * minutes, self.job.seed)


def _robustness(scorer: Scorer, data: EvaluationSet, on_progress: OnProgress) -> Robustness:
    on_progress(0)
    runs = len(CONDITIONS) + 1
    usual = pooled(scorer.counts(data, _part_of(on_progress, 0, runs))).iou
    changes = []
    for number, (kind, level) in enumerate(CONDITIONS, 1):
        degrade = partial(degraded, kind=kind, level=level)
        counts = scorer.counts(data, _part_of(on_progress, number, runs), degrade)
        changes.append(IouChange(kind=kind, level=level, change=pooled(counts).iou - usual))
    return Robustness(
        iou=usual,
        mean=statistics.mean(each["change"] for each in changes),
        worst=min(changes, key=lambda each: each["change"]),
        conditions=changes,
    )


def _transfer(scorer: Scorer, data: TransferSet, on_progress: OnProgress) -> TransferScores:
    on_progress(0)
    native = scorer.counts(data.native, _part_of(on_progress, 0, 2))
    matched = scorer.counts(data.matched, _part_of(on_progress, 1, 2))
    return TransferScores(native=_scores(native), matched=_scores(matched))


def _scores(counts: Array) -> dict[str, float]:
    confusion = pooled(counts)
    return {**confusion.scores(), "miou": confusion.miou}


def _part_of(on_progress: OnProgress, number: int, count: int) -> OnProgress:
    return lambda done: on_progress((number + done) / count)
