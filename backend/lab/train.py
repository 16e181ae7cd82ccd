"""The train and train-clearing jobs, where they name an entry of the catalogue."""

from __future__ import annotations

import importlib
from functools import partial

from ..contract.errors import CoppiceError
from ..contract.events import Emit
from ..contract.jobs import CATALOGUE, PICTURE, TrainClearingJob, TrainJob
from ..contract.jobs.catalogue import FINE_TUNED, PROMPTED
from ..contract.messages import Message
from ..contract.results.training import TrainResult
from ..training.clearing import job as clearing
from ..training.clearing.stages import PairSession
from ..training.job import prepare
from ..training.saving import train_and_save
from ..training.session import (
    TRAINING_END,
    TrainedNetwork,
    TrainingSession,
    check_terms,
    show_terms,
    starting_model,
)
from ..training.thorough import fine_tune


def run_train(job: TrainJob, emit: Emit) -> TrainResult:
    """Fit the job's `network` alone, with no teacher or student."""
    name = str(job.network)
    check_terms(name, job.accept_licence)  # before any imagery is read
    if not job.labels and CATALOGUE[name].family not in PROMPTED:
        raise CoppiceError("needs_labels")
    fit = partial(fit_entry, name=name)
    return train_and_save(job, lambda: prepare(job, emit), fit, describe_entry(job, name))


def run_train_clearing(job: TrainClearingJob, emit: Emit) -> TrainResult:
    """Fit the NDVI difference."""
    from .zoo.baselines import fit_difference, unfitted_difference  # scikit-learn is slow to load

    def prepare_pairs() -> PairSession:
        images, sites = clearing.open_pairs(job, emit)
        start = unfitted_difference(starting_model(job.start_from, images), images)
        return clearing.read_pairs(job, start, sites, emit)

    return train_and_save(job, prepare_pairs, fit_difference, clearing.describe(job))


def fit_entry(session: TrainingSession[TrainJob], name: str) -> TrainedNetwork:
    """Fit it as its family is fitted. It never learns from the held-out places."""
    show_terms(session, name)
    entry = CATALOGUE[name]
    is_pretrained = bool(entry.licence)
    if is_pretrained and session.start.card.units != PICTURE:
        raise CoppiceError("network_needs_picture", name=entry.title)
    if entry.family == FINE_TUNED:
        return fine_tune(session, name, TRAINING_END)
    # By name, as some families need extras that may not be installed.
    family = importlib.import_module(f".zoo.{entry.family}", __package__)
    trained: TrainedNetwork = family.fit(session, name)
    return trained


def describe_entry(job: TrainJob, name: str) -> Message:
    """The description on the model's card."""
    entry = CATALOGUE[name]
    if entry.family in PROMPTED:
        return Message("card_about_prompt", {"model": entry.title, "prompt": job.prompt})
    return Message("card_about_vegetation", {"model": entry.title, "seed": job.seed})
