"""The job that trains on before and after pairs."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import TrainClearingJob
from ...contract.messages import Message
from ...io.dates import as_day
from ...lab.zoo.baselines.thresholds import DIFFERENCE
from ..delivery import deliver, open_session, starting_model
from ..examples.sites import Member, Site, open_members
from ..examples.split import choose_split
from ..export import load_weights
from ..hardware import choose_device
from ..networks.base import Siamese
from ..networks.catalogue import small_network
from ..networks.residual import ResidualSiamese
from ..session import Trained
from .difference import fit_difference, unfitted
from .examples import collect_pairs, pair_sites
from .stages import PairSession, train_on_pairs


def run_train_clearing(job: TrainClearingJob, emit: Emit) -> dict[str, Any]:
    description = f"Clearing as the labels define it ({job.network} network, seed {job.seed})."
    return deliver(job, lambda: prepare(job, emit), train, description)


def prepare(job: TrainClearingJob, emit: Emit) -> PairSession:
    if not job.labels:
        raise CoppiceError("needs_labels")
    if len(job.after) != len(job.images):
        raise CoppiceError(
            "one_for_each", option="--after", given=len(job.after), count=len(job.images)
        )
    members = open_members(
        job.images, job.labels, job.after, job.resolution, lambda: _reading(emit, 0)
    )
    sites = pair_sites(members, len(job.images))
    for first, *later in sites:
        before, after = first.sheet, later[0].sheet
        if before.date and after.date and as_day(after.date) < as_day(before.date):
            raise CoppiceError("dates_swapped", before=before.name, after=after.name)
    return prepare_sites(job, members, sites, emit)


def prepare_sites(
    job: TrainClearingJob, members: Sequence[Member], sites: Sequence[Site], emit: Emit
) -> PairSession:
    started = time.monotonic()
    start = starting_model(job.start_from, members)
    if job.network == DIFFERENCE:
        start = unfitted(start, members)
    examples = collect_pairs(sites, start, partial(_reading, emit))
    try:
        split = choose_split([e for e in examples if e.checked.any()], job.seed)
    except CoppiceError as error:
        raise CoppiceError("too_little_clearing") from error
    return open_session(job, start, examples, split, emit, started)


def train(session: PairSession) -> Trained:
    job, start = session.job, session.start
    if job.network == DIFFERENCE:
        return fit_difference(session)
    torch.manual_seed(job.seed)
    paper = ResidualSiamese(len(start.card.bands))
    network: Siamese = paper
    credits = []
    if job.start_from or job.network == "small":
        # A model keeps its own network when it is fine-tuned. The paper's has a fixed window.
        network = paper if start.card.fixed_window else small_network(start.card)
        load_weights(network, start)
        credits = start.card.training_data or [start.card.name]
    return train_on_pairs(session, network.to(choose_device(job.device)).eval(), credits)


def _reading(emit: Emit, done: float) -> None:
    emit(Progress(0.03 * done, Message("reading_labels")))
