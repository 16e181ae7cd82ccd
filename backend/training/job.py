"""The train job, from images and labels of vegetation to a model file."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import CATALOGUE, TrainJob
from ..contract.jobs.catalogue import PROMPTED
from ..contract.messages import Message
from ..lab import zoo
from .delivery import deliver, open_session, starting_model
from .examples.collect import collect
from .examples.sites import gather_sites, open_members
from .examples.split import NO_SPLIT, choose_split
from .quick import train_quickly
from .session import Session
from .terms import check_terms
from .thorough import train_thoroughly


def run_train(job: TrainJob, emit: Emit) -> dict[str, Any]:
    train = train_quickly if job.method == "quick" else train_thoroughly
    if job.network:
        check_terms(job.network, job.accept_licence)  # before any imagery is read
        train = partial(zoo.fit, name=job.network)
    return deliver(job, lambda: prepare(job, emit), train, describe(job))


def describe(job: TrainJob) -> str:
    if _is_prompted(job):
        return f'What {_title(job)} takes for "{job.prompt}".'
    return f"Vegetation as the labels define it ({_title(job)}, seed {job.seed})."


def prepare(job: TrainJob, emit: Emit) -> Session[TrainJob]:
    started = time.monotonic()
    if not job.labels and not _is_prompted(job):
        raise CoppiceError("needs_labels")

    def on_progress(done: float = 0) -> None:
        emit(Progress(0.03 * done, Message("reading_labels")))

    members = open_members(job.images, job.labels, job.unlabelled, job.resolution, on_progress)
    start = starting_model(job.start_from, members)
    examples = collect(gather_sites(members), start.card, on_progress)
    if job.pretrain and all(example.nir is None for example in examples):
        raise CoppiceError("pretraining_needs_nir")
    split = choose_split(examples, job.seed) if job.labels else NO_SPLIT
    return open_session(job, start, examples, split, emit, started)


def _is_prompted(job: TrainJob) -> bool:
    return job.network in CATALOGUE and CATALOGUE[job.network].family in PROMPTED


def _title(job: TrainJob) -> str:
    return CATALOGUE[job.network].title if job.network else f"{job.method} training"
