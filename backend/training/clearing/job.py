"""The job that trains on before and after pairs."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial

import torch

from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import TrainClearingJob
from ...contract.messages import Message
from ...contract.results.training import TrainResult
from ...io.dates import as_day
from ...models.model import Model
from ..examples.example import choose_split
from ..examples.sites import Site, TrainingImage, open_images
from ..export import load_weights
from ..hardware import choose_device
from ..networks.base import Siamese
from ..networks.catalogue import SMALL, small_network
from ..networks.residual import ResidualSiamese
from ..saving import train_and_save
from ..session import READING_END, TrainedNetwork, open_session, starting_model
from .examples import collect_pairs, pair_sites
from .stages import PairSession, train_on_pairs


def run_train_clearing(job: TrainClearingJob, emit: Emit) -> TrainResult:
    """Train a network. The NDVI difference, which is a baseline, is fitted by `lab.train`."""
    return train_and_save(job, lambda: prepare(job, emit), train, describe(job))


def describe(job: TrainClearingJob) -> Message:
    """The description on the model's card."""
    return Message("card_about_clearing", {"network": job.network, "seed": job.seed})


def prepare(job: TrainClearingJob, emit: Emit) -> PairSession:
    """Read the job's pairs, and hold some places out for validation."""
    images, sites = open_pairs(job, emit)
    return read_pairs(job, starting_model(job.start_from, images), sites, emit)


def open_pairs(job: TrainClearingJob, emit: Emit) -> tuple[list[TrainingImage], list[Site]]:
    """The job's images, and the same grouped as a before and its afters."""
    if not job.labels:
        raise CoppiceError("needs_labels")
    if len(job.after) != len(job.images):
        raise CoppiceError(
            "one_for_each", option="--after", given=len(job.after), count=len(job.images)
        )
    on_progress = partial(_report_reading, emit, 0)
    images = open_images(job.images, job.labels, job.after, job.resolution, on_progress)
    sites = pair_sites(images, len(job.images))
    for site in sites:
        before, after = site[0].sheet, site[1].sheet
        if before.date and after.date and as_day(after.date) < as_day(before.date):
            raise CoppiceError("dates_swapped", before=before.name, after=after.name)
    return images, sites


def read_pairs(
    job: TrainClearingJob, start: Model, sites: Sequence[Site], emit: Emit
) -> PairSession:
    """A session on the sites' examples, in the bands and resolution of `start`."""
    started = time.monotonic()
    examples = collect_pairs(sites, start, partial(_report_reading, emit))
    checked = [example for example in examples if example.checked.any()]
    try:
        split = choose_split(checked, job.seed)
    except CoppiceError as error:
        raise CoppiceError("too_little_clearing") from error
    return open_session(job, start, examples, split, emit, started)


def train(session: PairSession) -> TrainedNetwork:
    """Fine-tune the starting model, or train the paper's network from scratch."""
    job, card = session.job, session.start.card
    torch.manual_seed(job.seed)
    network: Siamese = ResidualSiamese(len(card.bands))
    credits = []
    if job.start_from or job.network == SMALL:
        # A model keeps its own network when it is fine-tuned. Only the paper's has a fixed window.
        if not card.fixed_window:
            network = small_network(session.start)
        load_weights(network, session.start)
        credits = card.training_data or [card.name]
    network.to(choose_device(job.device))
    return train_on_pairs(session, network.eval(), credits)


def _report_reading(emit: Emit, done: float) -> None:
    emit(Progress(READING_END * done, Message("reading_labels")))
