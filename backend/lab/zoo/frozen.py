"""A small head on a frozen backbone, which reads each square only once."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...analysis.accuracy.metrics import Confusion
from ...arrays import Array
from ...contract.events import Progress
from ...contract.jobs import TrainJob
from ...contract.messages import Message
from ...training.examples.crops import CropSampler
from ...training.examples.example import labelled_squares
from ...training.hardware import device_of, mixed_precision
from ...training.loop import Scores
from ...training.networks.dino import FrozenDino
from ...training.prediction import confusion
from ...training.recipes import focal_dice_loss, make_recipe, speed_up, stack_crops
from ...training.session import (
    READING_END,
    TRAINING_END,
    VEGETATION_IOU,
    TrainedNetwork,
    TrainingSession,
    new_network,
    scored_network,
)

# Where each stage ends, as a share of the budget.
_HELD_OUT_END, _LABELLED_END = 0.25, 0.75
_LEAST_SQUARES, _MOST_SQUARES = 4, 600  # each holds up to a megabyte
_BATCH, _STEPS_A_MINUTE, _MOST_PASSES = 8, 2000, 30

_Square = tuple[Array, Array]  # an image and its labels
_Features = list[tuple[Tensor, Tensor]]  # the backbone's features of each square, and its labels


def fit(session: TrainingSession[TrainJob], name: str) -> TrainedNetwork:
    """Run the backbone over as many squares as there is time for, and train the head on those."""
    built, credits = new_network(session, name)
    network = cast(FrozenDino, built)
    rng = np.random.default_rng(session.job.seed)
    crops = CropSampler(session.training, session.start.card.units)
    squares = _held_out_squares(session, network.crop, rng)
    held_out = _extract_features(session, network, squares, READING_END, _HELD_OUT_END)
    drawn = (crops.single(rng, network.crop) for _ in range(_MOST_SQUARES))
    labelled = _extract_features(session, network, drawn, _HELD_OUT_END, _LABELLED_END)

    def logits(cells: Tensor) -> Tensor:
        return network.head(cells.to(device_of(network), torch.float32))[0].cpu()

    def loss(rng: Generator) -> Tensor:
        batch = [labelled[index] for index in rng.integers(len(labelled), size=_BATCH)]
        cells, labels = map(torch.cat, zip(*batch, strict=True))
        return focal_dice_loss(logits(cells), labels)

    @torch.no_grad()
    def validate() -> Scores:
        total = Confusion()
        for cells, labels in held_out:
            total += confusion(logits(cells).sigmoid().numpy(), labels.numpy())
        return {VEGETATION_IOU: round(total.iou, 3)}

    budget = session.budget(_LABELLED_END, TRAINING_END)
    steps = min(round(budget.minutes * _STEPS_A_MINUTE), _MOST_PASSES * len(labelled) // _BATCH)
    recipe = replace(make_recipe(network, loss, validate, budget), steps=steps, learning_rate=2e-3)
    head = nn.ModuleList([network.neck, network.vegetation])
    scores = session.run("teacher", head, recipe, _LABELLED_END, TRAINING_END).scores
    return scored_network(network, credits, scores)


@torch.no_grad()
def _extract_features(
    session: TrainingSession[TrainJob],
    network: FrozenDino,
    squares: Iterator[_Square],
    start: float,
    end: float,
) -> _Features:
    """As many as that part of the budget affords."""
    budget = session.budget(start, end)
    deadline = time.monotonic() + budget.seconds
    affordable = round(budget.minutes * network.squares_a_minute * speed_up(network))
    count = min(max(affordable, _LEAST_SQUARES), _MOST_SQUARES)
    read: _Features = []
    for square in islice(squares, count):
        fraction = start + (end - start) * len(read) / count
        session.emit(Progress(fraction, Message("reading_features")))
        if len(read) >= _LEAST_SQUARES and time.monotonic() > deadline:
            session.hurried = True
            break
        image, labels = stack_crops([square])
        with mixed_precision(network):
            cells = network.cells(image.to(device_of(network)))
        read.append((cells.half().cpu(), labels))
    return read


def _held_out_squares(
    session: TrainingSession[TrainJob], side: int, rng: Generator
) -> Iterator[_Square]:
    """Shuffled, so that a short budget still scores a fair sample."""
    places = [
        (example, part)
        for example in session.validation
        for part in labelled_squares(example.label, side)
    ]
    for index in rng.permutation(len(places)):
        example, part = places[index]
        square = example.square(part, side)
        yield square.image.astype(np.float32), square.label.astype(np.float32)
