"""Learns clearing from pairs, and then, for a network that knows no trees, woody extent."""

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
from ..examples.crops import Crops
from ..examples.example import Example
from ..hardware import device_of, mixed_precision
from ..loop import Recipe, Scores
from ..losses import alpha_loss, cross_entropy
from ..networks.base import Siamese
from ..networks.residual import ResidualSiamese
from ..pairs import ALPHAS, draw_alpha, trade_off
from ..prediction import confusion
from ..recipes import recipe_of, stacked
from ..session import Session, Trained
from .batches import Batches
from .examples import UNCHECKED_WEIGHT, PairExample
from .extent import AfterImages, window

CLEARING_IOU = "held-out places: clearing IoU"
# Where each stage ends, as a share of the budget.
_READ, _LEARNT, _FINISHED, _END = 0.03, 0.65, 0.8, 0.97
_EXTENT_WINDOWS_A_MINUTE = 30

PairSession = Session[TrainClearingJob]


def train_on_pairs(session: PairSession, network: Siamese, credits: list[str]) -> Trained:
    """A network with no `credits` is new, and so has no vegetation layer until it is given one."""
    elder = copy.deepcopy(network) if credits else None
    training, held_out, everything = (
        cast("list[PairExample]", part)
        for part in (session.training, session.validation, session.examples)
    )

    def scored(alphas: Sequence[float] = (session.job.alpha,)) -> list[Confusion]:
        each = [_confusions(network, example, alphas, bool(elder)) for example in held_out]
        return [sum(scores, Confusion()) for scores in zip(*each, strict=True)]

    def validate() -> Scores:
        return {CLEARING_IOU: round(scored()[0].iou, 3)}

    (before,) = scored()
    learnt, finished = (_END - 0.2, _END) if elder else (_LEARNT, _FINISHED)
    recipe = _clearing_recipe(session, network, elder, training, validate, _READ, learnt)
    scores = session.run("clearing", network, recipe, _READ, learnt).scores
    (after,) = scored()
    table = dict(zip(ALPHAS, scored(ALPHAS), strict=True))
    if not session.stopped:  # the held-out places have given their verdict, so it learns them too
        recipe = _clearing_recipe(session, network, elder, everything, dict, learnt, finished)
        gently = replace(recipe, learning_rate=recipe.learning_rate / 3)
        session.run("clearing", network, gently, learnt, finished)
    if not elder and isinstance(network, ResidualSiamese):
        _learn_extent(session, network, everything)
    reason = Message("kept_clearing", {"iou": round(after.iou, 2), "before": round(before.iou, 2)})
    return Trained(network, credits, scores, reason, trade_off(table))


def _clearing_recipe(
    session: PairSession,
    network: Siamese,
    elder: Siamese | None,
    examples: Sequence[PairExample],
    validate: Callable[[], Scores],
    start: float,
    end: float,
) -> Recipe:
    batches, device = Batches(examples), device_of(network)

    def loss(rng: Generator) -> Tensor:
        batch, alpha = batches.draw(rng, network.crop), draw_alpha(rng)
        images = batch.images.to(device)
        with mixed_precision(network):
            vegetation, features = network.encode(images)
            alphas = torch.full((len(batch.cleared),), alpha * session.job.alpha, device=device)
            (before, after), forest = features.chunk(2), batch.forest.to(device)
            change = network.compare(before, after, forest[0], forest[1], alphas)
        value = alpha_loss(change.cpu(), batch.cleared, alpha, weights=batch.weights)
        if elder is None:
            return value
        # It keeps its idea of vegetation, except that what was cleared stood before, and not after.
        with torch.no_grad(), mixed_precision(elder):
            cover = elder.encode(images)[0].sigmoid().cpu()
        felled = torch.cat(2 * [(batch.cleared * batch.weights) == 1])
        stood = (torch.arange(len(cover)) < len(cover) // 2).float()[:, None, None, None]
        kept = cross_entropy(
            vegetation.cpu(), torch.where(felled | (batch.images[:, :1] == 0), torch.nan, cover)
        )
        return (
            value
            + kept
            + 0.2 * cross_entropy(vegetation.cpu(), torch.where(felled, stood, torch.nan))
        )

    budget = session.budget(start, end)
    recipe = recipe_of(network, loss, validate, replace(budget, minutes=0.8 * budget.minutes))
    return replace(recipe, learning_rate=recipe.learning_rate * (0.5 if elder else 2))


@torch.no_grad()
def _confusions(
    network: Siamese, example: PairExample, alphas: Sequence[float], needs_cover: bool
) -> list[Confusion]:
    """For each alpha. A checked pixel counts as ten that are not, as it does in the loss."""
    height, width = example.label.shape
    padding = (0, 0), (0, -height % STRIDE), (0, -width % STRIDE), (0, 0)
    images, forest = (
        torch.from_numpy(values).to(device_of(network), torch.float32)
        for values in (np.pad(np.stack(example.dates), padding), example.forest)
    )

    def chance(logits: Tensor) -> Array:
        return logits[0, 0, :height, :width].sigmoid().cpu().numpy()

    with mixed_precision(network):
        cover, features = network.encode(images.permute(0, 3, 1, 2))
        pair = features[:1], features[1:], forest[:1], forest[1:]
        losses = [chance(network.compare(*pair, forest.new_full((1,), a))) for a in alphas]
    if needs_cover:
        losses = [np.minimum(loss, chance(cover)) for loss in losses]
    checked, extra = (
        np.where(example.checked, example.label, np.nan),
        round(1 / UNCHECKED_WEIGHT) - 1,
    )
    return [
        sum(extra * [confusion(loss, checked)], confusion(loss, example.label)) for loss in losses
    ]


def _learn_extent(
    session: PairSession, network: ResidualSiamese, examples: Sequence[PairExample]
) -> None:
    """A head of its own learns what the made-up images show, so that mapping needs none of them.

    A model can't map without this, so a cancel only cuts it short.
    """
    minutes = min(session.job.minutes, 1) if session.stopped else session.job.minutes
    rng = np.random.default_rng(session.job.seed)

    def on_step() -> None:
        session.say(Progress(_FINISHED, Message("training_extent")))

    afters = AfterImages(network, examples, rng, round(20 * minutes) + 1, on_step)
    taught = []
    for _ in range(min(round(_EXTENT_WINDOWS_A_MINUTE * minutes) + 4, 400)):
        on_step()
        image = window(rng, examples)
        chance = np.where(image[..., 0] > 0, afters.extent(image, session.job.extent), np.nan)
        taught.append(Example(image, chance.astype(np.float16), (0, 0)))
    crops, head = (
        Crops(taught, session.start.card.units),
        nn.Sequential(network.extent, network.vegetation),
    )

    def loss(rng: Generator) -> Tensor:
        images, labels = stacked([crops.plain(rng, network.crop) for _ in range(8)])
        with mixed_precision(network):
            with torch.no_grad():
                levels = network.levels(images.to(device_of(network)))
            logits = head(levels)
        return cross_entropy(logits.float().cpu(), labels)

    recipe = recipe_of(network, loss, dict, session.budget(_FINISHED, _END))
    steps = min(max(recipe.steps, 60), round(100 * minutes) + 60)
    recipe = replace(recipe, steps=steps, learning_rate=1e-2, validations=1, seconds=np.inf)
    session.run("extent", head, recipe, _FINISHED, _END, to_the_end=True)
