"""What the stages of one training share: the data, the clock, the checkpoints and the user."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import onnx
import torch

from ..contract.card import Card, CardText, score_name
from ..contract.errors import CancelledError, CoppiceError
from ..contract.events import Curve, Emit, Event, Notice, Progress
from ..contract.jobs import CATALOGUE, TrainClearingJob, TrainJob
from ..contract.messages import Message
from ..io.staging import unfinished_prefix
from ..models.catalogue import bundled_for, check_fit, named_for_card
from ..models.model import Model
from .examples.example import Example, Split
from .examples.sites import TrainingImage
from .export import WEIGHT_PREFIX
from .hardware import choose_device
from .loop import Recipe, Scores, TrainingState, train
from .networks.base import Network
from .networks.catalogue import build
from .recipes import Budget

Job = TypeVar("Job", TrainJob, TrainClearingJob)

# The stages of training lie between these shares of a job's time.
READING_END, TRAINING_END = 0.03, 0.97

# The scores that training puts on a card. Each is keyed by the English of its name.
SCORE_NAMES = (
    score_name("card_score_vegetation_iou", Message("card_set_held_out")),
    score_name("card_score_clearing_iou", Message("card_set_held_out")),
    Message("card_score_agreement"),
    Message("card_score_carried"),
)
VEGETATION_IOU, CLEARING_IOU, TEACHER_IOU, CARRIED_IOU = map(str, SCORE_NAMES)

_CURVE_POINTS = 100  # for each stage
_MODULE_OF_EXTRA = {"yolo": "ultralytics", "grounding": "accelerate"}


@dataclass(frozen=True)
class TrainedNetwork:
    """What a way of training gives back, with what the model's card should say of it."""

    network: Network | onnx.ModelProto  # a graph is saved as it is
    credits: Sequence[CardText]  # for what it knew before this training
    scores: Scores
    reason: Message  # why this network was kept, and not another
    trade_off: list[list[float]] = field(default_factory=list)
    card: Card | None = None  # where its bands or window are not the starting model's
    licence: Message | None = None  # in place of the usual text
    untested: Message | None = None  # likewise


@dataclass
class TrainingSession(Generic[Job]):
    job: Job
    start: Model
    examples: Sequence[Example]
    split: Split
    checkpoints: Path
    emit: Emit
    started: float = field(default_factory=time.monotonic)
    stopped: bool = False  # the user has cancelled
    hurried: bool = False  # the clock cut some stage's steps

    @property
    def resolution(self) -> float:
        return self.start.card.resolution[0]

    @cached_property
    def training(self) -> list[Example]:
        """The labelled examples, with the held-out places blanked."""
        parts = map(self.split.for_training, self.examples)
        return [example for example in parts if example.is_labelled]

    @cached_property
    def validation(self) -> list[Example]:
        """The labelled examples, with all but the held-out places blanked."""
        parts = map(self.split.for_validation, self.examples)
        return [example for example in parts if example.is_labelled]

    def budget(self, start: float, end: float) -> Budget:
        """For a stage that runs between those shares of the job's time."""
        minutes = (end - start) * self.job.minutes
        elapsed = time.monotonic() - self.started
        seconds_left = end * 60 * self.job.minutes - elapsed
        # However late the earlier stages ran, this one keeps a quarter of its time.
        return Budget(minutes, max(seconds_left, 15 * minutes), self.job.seed)

    def run(
        self,
        stage: str,
        module: torch.nn.Module,
        recipe: Recipe,
        start: float,
        end: float,
        ignore_cancel: bool = False,
    ) -> TrainingState:
        """Train `module` as one stage, with its checkpoint, progress and curve."""
        losses: list[float] = []
        last_plotted = 0.0

        def on_step(done: float, loss: float, scores: Scores | None) -> bool:
            nonlocal last_plotted
            fraction = start + done * (end - start)
            losses.append(loss)
            if scores is not None or done >= last_plotted + 1 / _CURVE_POINTS:
                # The first score is the one on the held-out places.
                iou = next(iter(scores.values())) if scores else None
                self.report(Curve(stage, fraction, sum(losses) / len(losses), iou))
                losses.clear()
                last_plotted = done
            going_on = self.report(Progress(fraction, Message(f"training_{stage}")))
            return going_on or ignore_cancel

        self.checkpoints.mkdir(exist_ok=True)
        state = train(module, recipe, self.checkpoints / f"{stage}-{end}.pt", on_step)
        self.hurried |= state.hurried
        return state

    def report(self, event: Event) -> bool:
        """Emit the event, and say whether to go on.

        Unlike `emit`, it does not raise on a cancel, so that the best model so far can be kept.
        """
        if not self.stopped:
            try:
                self.emit(event)
            except CancelledError:
                self.stopped = True
        return not self.stopped


def open_session(
    job: Job, start: Model, examples: Sequence[Example], split: Split, emit: Emit, started: float
) -> TrainingSession[Job]:
    """It takes up the checkpoints of an interrupted run with the same settings and examples."""
    out = Path(job.out)
    checkpoints = out.with_name(unfinished_prefix(out) + _fingerprint(job, examples))
    if checkpoints.exists():
        emit(Notice(Message("resuming")))
    return TrainingSession(job, start, examples, split, checkpoints, emit, started)


def starting_model(name: str | None, images: Sequence[TrainingImage]) -> Model:
    """The model that the small network begins as, with the resolution of the labelled images."""
    scenes = [image.scene for image in images]
    model = named_for_card(name) if name else bundled_for(scenes)
    if not any(WEIGHT_PREFIX in tensor.name for tensor in model.graph.graph.initializer):
        raise CoppiceError("cannot_start_from", name=model.card.name)
    check_fit(model.card, scenes)

    labelled = [image for image in images if image.labels]
    resolutions = [image.scene.resolution for image in labelled or images]
    median = float(f"{np.median(resolutions):.3g}")
    finest = max(median, model.card.resolution[0])
    coarsest = max(2 * finest, *resolutions)
    return Model(replace(model.card, resolution=[finest, coarsest]), model.graph)


def new_network(
    session: TrainingSession[TrainJob], name: str
) -> tuple[Network, Sequence[CardText]]:
    """A seeded network on the job's device, and the credits for its pretrained weights."""
    torch.manual_seed(session.job.seed)
    network, credits = build(name, session.start, session.job.weights)
    network.to(choose_device(session.job.device))
    return network.eval(), credits


def scored_network(network: Network, credits: Sequence[CardText], scores: Scores) -> TrainedNetwork:
    """For a network that had no rival, so that its IoU is all there is to say."""
    reason = Message("kept_only", {"iou": scores[VEGETATION_IOU]})
    return TrainedNetwork(network, credits, scores, reason)


def check_terms(name: str, accept_licence: bool) -> None:
    """Refuse a catalogue entry whose licence is not accepted, or whose extra is not installed."""
    if name not in CATALOGUE:
        raise CoppiceError("not_in_catalogue", name=name, choices=", ".join(CATALOGUE))
    entry = CATALOGUE[name]
    if entry.restricted and not accept_licence:
        raise CoppiceError(
            "licence_not_accepted", name=entry.title, licence=entry.licence, page=entry.page
        )
    if entry.extra:
        module = _MODULE_OF_EXTRA[entry.extra]
        if not find_spec(module):
            raise CoppiceError("extra_missing", name=entry.title, extra=entry.extra, module=module)


def show_terms(session: TrainingSession[TrainJob], name: str) -> None:
    """Check an entry's terms, and name its licence, before its weights are fetched."""
    check_terms(name, session.job.accept_licence)
    entry = CATALOGUE[name]
    if entry.licence:
        about = {"name": entry.title, "publisher": entry.publisher, "page": entry.page}
        session.report(Notice(Message("licence", {**about, "licence": entry.licence})))


def _fingerprint(job: Job, examples: Sequence[Example]) -> str:
    """It hashes pixels and not their paths, as a layer's labels come in a new file for each run."""
    settings = {
        name: value
        for name, value in vars(job).items()
        if not isinstance(value, tuple) and name != "overwrite"
    }
    digest = hashlib.sha256(repr(settings).encode())
    for example in examples:
        digest.update(example.label.tobytes() + example.image[::8, ::8].tobytes())
    return digest.hexdigest()[:12]
