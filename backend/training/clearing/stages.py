"""Learns clearing from pairs, and then, for a network trained from scratch, woody extent."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ...analysis.accuracy.metrics import Confusion
from ...arrays import Array
from ...contract.card import STRIDE
from ...contract.events import Progress
from ...contract.jobs import TrainClearingJob
from ...contract.messages import Message
from ..examples.crops import CropSampler
from ..examples.example import Example
from ..hardware import device_of, mixed_precision
from ..loop import Recipe, Scores, no_validation
from ..networks.base import Siamese
from ..networks.residual import ResidualSiamese
from ..pairs import ALPHAS, draw_alpha, trade_off
from ..prediction import confusion
from ..recipes import Budget, alpha_loss, cross_entropy, make_recipe, stack_crops
from ..session import CLEARING_IOU, READING_END, TRAINING_END, TrainedNetwork, TrainingSession
from .examples import UNCHECKED_WEIGHT, ClearingBatch, ClearingSampler, PairExample
from .extent import AfterImages, random_window

PairSession = TrainingSession[TrainClearingJob]

# Where a new network's stages end, as shares of the job's time. Woody extent takes the rest.
_VALIDATED_END, _CLEARING_END = 0.65, 0.8
_EXTENT_WINDOWS_A_MINUTE = 30
_MOST_EXTENT_WINDOWS = 400


def train_on_pairs(session: PairSession, network: Siamese, credits: list[str]) -> TrainedNetwork:
    """A network with no `credits` is new, and so has no vegetation layer until it is given one."""
    is_new = not credits
    original = None if is_new else copy.deepcopy(network)
    training = cast("list[PairExample]", session.training)
    held_out = cast("list[PairExample]", session.validation)
    everything = cast("list[PairExample]", session.examples)
    validated_end = _VALIDATED_END if is_new else TRAINING_END - 0.2
    clearing_end = _CLEARING_END if is_new else TRAINING_END

    def scores_at(alphas: Sequence[float]) -> list[Confusion]:
        each = [_confusions(network, example, alphas, not is_new) for example in held_out]
        return [sum(scores, Confusion()) for scores in zip(*each, strict=True)]

    def iou() -> float:
        return scores_at([session.job.alpha])[0].iou

    def validate() -> Scores:
        return {CLEARING_IOU: round(iou(), 3)}

    iou_before = iou()
    budget = session.budget(READING_END, validated_end)
    recipe = _clearing_recipe(network, original, training, session.job.alpha, validate, budget)
    state = session.run("clearing", network, recipe, READING_END, validated_end)
    reason = Message("kept_clearing", {"iou": round(iou(), 2), "before": round(iou_before, 2)})
    by_alpha = dict(zip(ALPHAS, scores_at(ALPHAS), strict=True))

    if not session.stopped:
        # Once the held-out places have scored it, it learns from them too, at a low rate.
        budget = session.budget(validated_end, clearing_end)
        recipe = _clearing_recipe(
            network, original, everything, session.job.alpha, no_validation, budget
        )
        recipe = replace(recipe, learning_rate=recipe.learning_rate / 3)
        session.run("clearing", network, recipe, validated_end, clearing_end)
    if is_new and isinstance(network, ResidualSiamese):
        _learn_extent(session, network, everything)
    return TrainedNetwork(network, credits, state.scores, reason, trade_off(by_alpha))


def _clearing_recipe(
    network: Siamese,
    original: Siamese | None,
    examples: Sequence[PairExample],
    labels_alpha: float,
    validate: Callable[[], Scores],
    budget: Budget,
) -> Recipe:
    """`original` is the network before fine-tuning. Maps at `labels_alpha` match the labels."""
    sampler = ClearingSampler(examples)
    device = device_of(network)

    def loss(rng: Generator) -> Tensor:
        batch = sampler.draw(rng, network.crop)
        alpha = draw_alpha(rng)
        images, forest = batch.images.to(device), batch.forest.to(device)
        with mixed_precision(network):
            vegetation, features = network.encode(images)
            before, after = features.chunk(2)
            alphas = torch.full((len(batch.cleared),), alpha * labels_alpha, device=device)
            change = network.compare(before, after, forest[0], forest[1], alphas)
        change_loss = alpha_loss(change.cpu(), batch.cleared, alpha, weights=batch.weights)
        if original is None:
            return change_loss
        with torch.no_grad(), mixed_precision(original):
            original_cover = original.encode(images)[0].sigmoid().cpu()
        elsewhere, on_clearings = _vegetation_losses(vegetation.cpu(), original_cover, batch)
        return change_loss + elsewhere + 0.2 * on_clearings

    recipe = make_recipe(network, loss, validate, replace(budget, minutes=0.8 * budget.minutes))
    factor = 2 if original is None else 0.5
    return replace(recipe, learning_rate=recipe.learning_rate * factor)


def _vegetation_losses(
    logits: Tensor, original_cover: Tensor, batch: ClearingBatch
) -> tuple[Tensor, Tensor]:
    """Vegetation should stay as it was mapped, but a clearing has it before and not after."""
    cleared = torch.cat(2 * [(batch.cleared * batch.weights) == 1])
    no_data = batch.images[:, :1] == 0
    is_before = torch.arange(len(logits)) < len(logits) // 2
    standing = is_before.float()[:, None, None, None]
    elsewhere = cross_entropy(logits, torch.where(cleared | no_data, torch.nan, original_cover))
    on_clearings = cross_entropy(logits, torch.where(cleared, standing, torch.nan))
    return elsewhere, on_clearings


@torch.no_grad()
def _confusions(
    network: Siamese, example: PairExample, alphas: Sequence[float], needs_cover: bool
) -> list[Confusion]:
    """For each alpha. A checked pixel counts as ten that are not, as it does in the loss."""
    height, width = example.label.shape
    padding = (0, 0), (0, -height % STRIDE), (0, -width % STRIDE), (0, 0)
    device = device_of(network)
    images = torch.from_numpy(np.pad(np.stack(example.dates), padding)).to(device, torch.float32)
    forest = torch.from_numpy(example.forest).to(device, torch.float32)

    def probability(logits: Tensor) -> Array:
        return logits[0, 0, :height, :width].sigmoid().cpu().numpy()

    with mixed_precision(network):
        cover, features = network.encode(images.permute(0, 3, 1, 2))
        pair = features[:1], features[1:], forest[:1], forest[1:]
        maps = [probability(network.compare(*pair, forest.new_full((1,), a))) for a in alphas]
    if needs_cover:  # as in a map, only what was vegetation can be cleared
        maps = [np.minimum(clearing, probability(cover)) for clearing in maps]

    checked = np.where(example.checked, example.label, np.nan)
    repeats = round(1 / UNCHECKED_WEIGHT) - 1
    return [
        sum(repeats * [confusion(clearing, checked)], confusion(clearing, example.label))
        for clearing in maps
    ]


def _learn_extent(
    session: PairSession, network: ResidualSiamese, examples: Sequence[PairExample]
) -> None:
    """Train the vegetation head on what the synthetic "after" images show to be woody.

    Mapping then needs none of those. It does need this head, so a cancel only cuts this short.
    """
    minutes = min(session.job.minutes, 1) if session.stopped else session.job.minutes
    crops = CropSampler(
        _extent_examples(session, network, examples, minutes), session.start.card.units
    )
    head = nn.Sequential(network.extent, network.vegetation)

    def loss(rng: Generator) -> Tensor:
        images, labels = stack_crops([crops.plain(rng, network.crop) for _ in range(8)])
        with mixed_precision(network):
            with torch.no_grad():
                levels = network.levels(images.to(device_of(network)))
            logits = head(levels)
        return cross_entropy(logits.float().cpu(), labels)

    recipe = make_recipe(network, loss, no_validation, session.budget(_CLEARING_END, TRAINING_END))
    steps = min(max(recipe.steps, 60), round(100 * minutes) + 60)
    recipe = replace(recipe, steps=steps, learning_rate=1e-2, validations=1, seconds=np.inf)
    session.run("extent", head, recipe, _CLEARING_END, TRAINING_END, ignore_cancel=True)


def _extent_examples(
    session: PairSession, network: ResidualSiamese, examples: Sequence[PairExample], minutes: float
) -> list[Example]:
    def on_step() -> None:
        session.report(Progress(_CLEARING_END, Message("training_extent")))

    rng = np.random.default_rng(session.job.seed)
    afters = AfterImages(network, examples, rng, round(20 * minutes) + 1, on_step)
    count = min(round(_EXTENT_WINDOWS_A_MINUTE * minutes) + 4, _MOST_EXTENT_WINDOWS)
    labelled = []
    for _ in range(count):
        on_step()
        image = random_window(rng, examples)
        label = np.where(image[..., 0] > 0, afters.extent(image, session.job.extent), np.nan)
        labelled.append(Example(image, label.astype(np.float16), (0, 0)))
    return labelled
