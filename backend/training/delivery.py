"""What every training job does first and last: open a session, and save its model."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from ..contract.card import Card
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Notice, Progress
from ..contract.jobs import TrainJob
from ..contract.messages import Message, redact
from ..io.staging import staged_file, unfinished_prefix
from ..models.catalogue import bundled_for, check_fit, glance_at
from ..models.model import Model
from .examples.example import Example
from .examples.sites import Member
from .examples.split import Split
from .export import WEIGHT_PREFIX, export
from .hardware import choose_device
from .session import Job, Session, Trained


def deliver(
    job: Job,
    prepare: Callable[[], Session[Job]],
    train: Callable[[Session[Job]], Trained],
    description: str,
) -> dict[str, Any]:
    out = Path(job.out)
    if out.is_file() and not job.overwrite:
        raise CoppiceError("model_exists", path=job.out)
    choose_device(job.device)
    with staged_file(out, job.overwrite) as draft:
        session = prepare()
        session.emit(Progress(0.03, Message("loading_weights")))
        trained = train(session)
        session.say(Progress(0.97, Message("saving_model")))
        if session.hurried:
            session.say(Notice(Message("hurried")))
        model = to_model(session, trained, description)
        model.save(draft)
    return {
        "path": str(out),
        "card": asdict(model.card),
        "reason": asdict(trained.reason),
        "stopped": session.stopped,
    }


def to_model(session: Session[Job], trained: Trained, description: str) -> Model:
    card = replace(_card(session, trained, description), **trained.card)
    if isinstance(trained.network, onnx.ModelProto):
        return Model(card, trained.network)
    return export(trained.network, card)


def starting_model(name: str | None, members: Sequence[Member]) -> Model:
    """The model that the small network begins as, with the resolution of the labelled images."""
    scenes = [member.scene for member in members]
    model = glance_at(name) if name else bundled_for(scenes)
    if not any(WEIGHT_PREFIX in tensor.name for tensor in model.graph.graph.initializer):
        raise CoppiceError("cannot_start_from", name=model.card.name)
    check_fit(model.card, scenes)
    labelled = [member for member in members if member.labels]
    sizes = [member.scene.resolution for member in labelled or members]
    finest = max(float(f"{np.median(sizes):.3g}"), model.card.resolution[0])
    return Model(replace(model.card, resolution=[finest, max(2 * finest, *sizes)]), model.graph)


def open_session(
    job: Job, start: Model, examples: Sequence[Example], split: Split, emit: Emit, started: float
) -> Session[Job]:
    out = Path(job.out)
    checkpoints = out.with_name(unfinished_prefix(out) + _fingerprint(job, examples))
    if checkpoints.exists():
        emit(Notice(Message("resuming")))
    return Session(job, start, examples, split, checkpoints, emit, started)


def _card(session: Session[Job], trained: Trained, description: str) -> Card:
    job, start = session.job, session.start.card
    labelled = [example for example in session.examples if example.is_labelled]
    pixels = sum(int((~np.isnan(example.label)).sum()) for example in labelled)
    hectares = pixels * start.resolution[0] ** 2 / 10_000
    names = ", ".join(image.name or Path(image.source).name for image in job.images)
    data: list[str] = [f"{hectares:.4g} ha of labels on {len(labelled)} tiles of {names}"]
    others = len(session.examples) - len(labelled)
    untested = "Places, seasons and cameras unlike those that it was trained on."
    if not labelled:
        data = [f"No labels, and {others} tiles of {names}"]
        untested = "Everything: with no labels, it could not be scored."
    elif others and _uses_unlabelled(job):
        data.append(f"{others} unlabelled tiles")
    return replace(
        start,
        name=Path(job.out).stem,
        description=description,
        training_data=[redact(line) for line in (*data, *trained.credits)],
        licence="Its author's choice, within the terms of the imagery, labels and weights",
        scores=trained.scores if labelled else {},
        trade_off=trained.trade_off,
        untested=untested,
    )


def _uses_unlabelled(job: Job) -> bool:
    return not isinstance(job, TrainJob) or (job.method != "quick" and not job.network)


def _fingerprint(job: Job, examples: Sequence[Example]) -> str:
    """Of the settings and the pixels, since a layer's labels come in a new file for each run."""
    settings = {k: v for k, v in vars(job).items() if not isinstance(v, tuple) and k != "overwrite"}
    digest = hashlib.sha256(repr(settings).encode())
    for example in examples:
        digest.update(example.label.tobytes() + example.image[::8, ::8].tobytes())
    return digest.hexdigest()[:12]
