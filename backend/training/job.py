"""The train job, from images and labels of vegetation to a model file."""

from __future__ import annotations

import time

from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import TrainJob
from ..contract.messages import Message
from ..contract.results.training import TrainResult
from .examples.collect import collect_examples
from .examples.example import NO_SPLIT, choose_split
from .examples.sites import group_into_sites, open_images
from .quick import train_quickly
from .saving import train_and_save
from .session import READING_END, TrainingSession, open_session, starting_model
from .thorough import train_thoroughly


def run_train(job: TrainJob, emit: Emit) -> TrainResult:
    """Train by the job's method. A job that names a `network` is run by `lab.train` instead."""
    if not job.labels:
        raise CoppiceError("needs_labels")
    train = train_quickly if job.method == "quick" else train_thoroughly
    about = {"model": f"{job.method} training", "seed": job.seed}
    description = Message("card_about_vegetation", about)
    return train_and_save(job, lambda: prepare(job, emit), train, description)


def prepare(job: TrainJob, emit: Emit) -> TrainingSession[TrainJob]:
    """Read the job's examples, and hold some places out for validation."""
    started = time.monotonic()

    def on_progress(done: float = 0) -> None:
        emit(Progress(READING_END * done, Message("reading_labels")))

    images = open_images(job.images, job.labels, job.unlabelled, job.resolution, on_progress)
    start = starting_model(job.start_from, images)
    examples = collect_examples(group_into_sites(images), start.card, on_progress)
    if job.pretrain and all(example.nir is None for example in examples):
        raise CoppiceError("pretraining_needs_nir")
    split = choose_split(examples, job.seed) if job.labels else NO_SPLIT
    return open_session(job, start, examples, split, emit, started)
