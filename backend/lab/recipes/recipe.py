"""How a bundled model learns from composed pairs, and is scored on held-out ones."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import torch
from numpy.random import Generator
from torch import Tensor

from ...analysis.accuracy.metrics import Confusion
from ...contract.card import score_name
from ...contract.messages import Message
from ...training.loop import Recipe, Scores
from ...training.networks.base import Siamese
from ...training.pairs import ALPHAS, PairBatch, draw_alpha, predict, trade_off
from ...training.prediction import confusion
from ...training.recipes import alpha_loss

ValidationSets = Sequence[tuple[Message, Sequence[PairBatch]]]  # each with its name
_IOU, _F1 = "card_score_vegetation_iou", "card_score_change_f1"


def recipe_for(
    network: Siamese,
    draw: Callable[[Generator], PairBatch],
    sets: ValidationSets,
    steps: int,
    learning_rate: float,
) -> Recipe:
    """Learn vegetation and change together, from the batches that `draw` gives."""

    def loss(rng: Generator) -> Tensor:
        batch = draw(rng)
        alpha = draw_alpha(rng)
        vegetation, loss_of_cover = predict(network, batch, alpha)
        # A larger share of BCE than the paper's keeps the confidences graded.
        cover = alpha_loss(vegetation, batch.vegetation, bce_share=1.0)
        return cover + alpha_loss(loss_of_cover, batch.loss_of_cover, alpha, bce_share=1.0)

    return Recipe(
        loss,
        validate_on(network, sets),
        steps,
        learning_rate,
        backbone_share=0.2,
        weight_decay=1e-2,
        validations=max(steps // 1000, 2),
    )


def validate_on(network: Siamese, sets: ValidationSets) -> Callable[[], Scores]:
    return partial(_score, network, sets)


def score_names(sets: ValidationSets) -> list[Message]:
    """The names of all the scores that validation may give, for the card."""
    return [score_name(metric, name) for name, _ in sets for metric in (_IOU, _F1)]


@torch.no_grad()
def measure_trade_off(network: Siamese, sets: ValidationSets) -> list[list[float]]:
    """Precision and recall of the change at each alpha, capped by the cover as in a map."""
    scores = dict.fromkeys(ALPHAS, Confusion())
    batches = [batch for _, batches in sets for batch in batches]
    for batch in batches:
        if not (batch.loss_of_cover > 0.5).any():
            continue
        for alpha in ALPHAS:
            probability = torch.minimum(*predict(network, batch, alpha)).sigmoid()
            scores[alpha] += confusion(probability.numpy(), batch.loss_of_cover.numpy())
    return trade_off(scores)


@torch.no_grad()
def _score(network: Siamese, sets: ValidationSets) -> Scores:
    """Pooled vegetation IoU and change F1 of each set, where it has such labels."""
    scores = {}
    for name, batches in sets:
        cover, change = Confusion(), Confusion()
        for batch in batches:
            vegetation, loss_of_cover = predict(network, batch)
            cover += confusion(vegetation.sigmoid().numpy(), batch.vegetation.numpy())
            change += confusion(loss_of_cover.sigmoid().numpy(), batch.loss_of_cover.numpy())
        if cover.positives:
            scores[str(score_name(_IOU, name))] = round(cover.iou, 3)
        if change.positives:
            scores[str(score_name(_F1, name))] = round(change.f1, 3)
    return scores
