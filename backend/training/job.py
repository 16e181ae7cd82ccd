"""The train job, from images and labels to a model file."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import CoppiceError
from ..events import Emit, Notice, Progress
from ..jobs import TrainJob
from ..messages import Message, redact
from ..models.card import Card
from ..models.catalogue import bundled_for, check_fit, named
from ..models.file import Model
from ..survey.destination import staged_file, unfinished_prefix
from .examples.collect import collect
from .examples.example import Example
from .examples.sites import Member, gather_sites, open_members
from .examples.split import choose_split
from .export import export
from .hardware import choose_device
from .quick import train_quickly
from .session import Session, Trained
from .thorough import train_thoroughly


def run_train(job: TrainJob, emit: Emit) -> dict[str, Any]:
    out = Path(job.out)
    if out.is_file() and not job.overwrite:
        raise CoppiceError("model_exists", path=job.out)
    with staged_file(out, job.overwrite) as draft:
        session = prepare(job, emit)
        emit(Progress(0.03, Message("loading_weights")))
        trained = train_quickly(session) if job.method == "quick" else train_thoroughly(session)
        session.say(Progress(0.97, Message("saving_model")))
        if session.hurried:
            session.say(Notice(Message("hurried")))
        model = export(trained.network, _card(session, trained))
        model.save(draft)
    return {
        "path": str(out),
        "card": asdict(model.card),
        "reason": asdict(trained.reason),
        "stopped": session.stopped,
    }


def prepare(job: TrainJob, emit: Emit) -> Session:
    started = time.monotonic()
    choose_device(job.device)

    def on_progress(done: float = 0) -> None:
        emit(Progress(0.03 * done, Message("reading_labels")))

    members = open_members(job, on_progress)
    start = _starting_model(job, members)
    examples = collect(gather_sites(members), start.card, job.pretrain, on_progress)
    if job.pretrain and all(example.nir is None for example in examples):
        raise CoppiceError("pretraining_needs_nir")
    split = choose_split(examples, job.seed)
    out = Path(job.out)
    checkpoints = out.with_name(unfinished_prefix(out) + _fingerprint(job, examples))
    if checkpoints.exists():
        emit(Notice(Message("resuming")))
    return Session(job, start, examples, split, checkpoints, emit, started)


def _starting_model(job: TrainJob, members: Sequence[Member]) -> Model:
    """The model that the small network begins as, with the resolution of the labelled images."""
    scenes = [member.scene for member in members]
    model = named(job.start_from) if job.start_from else bundled_for(scenes)
    check_fit(model.card, scenes)
    sizes = [member.scene.resolution for member in members if member.labels]
    finest = max(float(f"{np.median(sizes):.3g}"), model.card.resolution[0])
    return Model(replace(model.card, resolution=[finest, max(2 * finest, *sizes)]), model.graph)


def _card(session: Session, trained: Trained) -> Card:
    job, start = session.job, session.start.card
    labelled = [example for example in session.examples if example.is_labelled]
    pixels = sum(int((~np.isnan(example.label)).sum()) for example in labelled)
    hectares = pixels * start.resolution[0] ** 2 / 10_000
    names = ", ".join(image.name or Path(image.source).name for image in job.images)
    data = [f"{hectares:.4g} ha of labels on {len(labelled)} tiles of {names}"]
    if job.method != "quick" and (others := len(session.examples) - len(labelled)):
        data.append(f"{others} unlabelled tiles")
    return replace(
        start,
        name=Path(job.out).stem,
        description=f"Vegetation as the labels define it ({job.method} training, seed {job.seed}).",
        training_data=[redact(line) for line in (*data, *trained.credits)],
        licence="Its author's choice, within the terms of the imagery, labels and weights",
        scores=trained.scores,
        untested="Places, seasons and cameras unlike those that it was trained on.",
    )


def _fingerprint(job: TrainJob, examples: Sequence[Example]) -> str:
    """Of the settings and the pixels, since a layer's labels come in a new file for each run."""
    settings = replace(job, images=(), labels=(), unlabelled=(), overwrite=False)
    digest = hashlib.sha256(repr(settings).encode())
    for example in examples:
        digest.update(example.label.tobytes() + example.image[::8, ::8].tobytes())
    return digest.hexdigest()[:12]
