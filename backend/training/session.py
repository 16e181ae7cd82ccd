"""What the stages of one training share: the data, the clock, the checkpoints and the user."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

import onnx
import torch

from ..contract.errors import CancelledError
from ..contract.events import Curve, Emit, Event, Progress
from ..contract.jobs import TrainClearingJob, TrainJob
from ..contract.messages import Message
from ..models.model import Model
from .examples.example import Example
from .examples.split import Split
from .hardware import choose_device
from .loop import Recipe, Scores, State, train
from .networks.base import Network
from .networks.catalogue import build
from .recipes import Budget

VALIDATION = "held-out places: vegetation IoU"
Job = TypeVar("Job", TrainJob, TrainClearingJob)
_POINTS = 100  # on each stage's loss curve


@dataclass(frozen=True)
class Trained:
    network: Network | onnx.ModelProto  # a graph is saved as it is
    credits: list[str]
    scores: Scores
    reason: Message  # why this network, and not another
    trade_off: list[list[float]] = field(default_factory=list)
    card: dict[str, Any] = field(default_factory=dict)  # fields to override, such as `bands`


@dataclass
class Session(Generic[Job]):
    job: Job
    start: Model
    examples: Sequence[Example]
    split: Split
    checkpoints: Path
    emit: Emit
    started: float = field(default_factory=time.monotonic)
    stopped: bool = False
    hurried: bool = False

    @property
    def resolution(self) -> float:
        return self.start.card.resolution[0]

    @cached_property
    def training(self) -> list[Example]:
        return [e for e in map(self.split.for_training, self.examples) if e.is_labelled]

    @cached_property
    def validation(self) -> list[Example]:
        return [e for e in map(self.split.for_validation, self.examples) if e.is_labelled]

    def budget(self, start: float, end: float) -> Budget:
        """For a stage that fills that part of the whole."""
        left = end * 60 * self.job.minutes - (time.monotonic() - self.started)
        minutes = (end - start) * self.job.minutes
        return Budget(minutes, max(left, 15 * minutes), self.job.seed)

    def run(
        self,
        stage: str,
        module: torch.nn.Module,
        recipe: Recipe,
        start: float,
        end: float,
        to_the_end: bool = False,
    ) -> State:
        losses: list[float] = []
        shown = 0.0

        def report(done: float, loss: float, scores: Scores | None) -> bool:
            nonlocal shown
            fraction = start + done * (end - start)
            losses.append(loss)
            if scores is not None or done >= shown + 1 / _POINTS:
                iou = next(
                    iter((scores or {}).values()), None
                )  # that on the held-out places is first
                self.say(Curve(stage, fraction, sum(losses) / len(losses), iou))
                losses.clear()
                shown = done
            return self.say(Progress(fraction, Message(f"training_{stage}"))) or to_the_end

        self.checkpoints.mkdir(exist_ok=True)
        state = train(module, recipe, self.checkpoints / f"{stage}-{end}.pt", report)
        self.hurried |= state.hurried
        return state

    def say(self, event: Event) -> bool:
        """Whether to go on. A cancel is not an error here, as the best model so far is kept."""
        if not self.stopped:
            try:
                self.emit(event)
            except CancelledError:
                self.stopped = True
        return not self.stopped


def new_network(session: Session[TrainJob], name: str) -> tuple[Network, list[str]]:
    torch.manual_seed(session.job.seed)
    network, credits = build(name, session.start, session.job.weights)
    return network.to(choose_device(session.job.device)).eval(), credits
