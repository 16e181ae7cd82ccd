"""How both bundled models learn from composed pairs, and are scored on held-out ones."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import torch
from numpy.random import Generator
from torch import Tensor

from ...analysis.accuracy.metrics import Confusion
from ...training.loop import Recipe, Scores
from ...training.losses import alpha_loss
from ...training.networks.base import Siamese
from ...training.pairs import ALPHAS, Batch, draw_alpha, predict, trade_off
from ...training.prediction import confusion

Suite = Mapping[str, Sequence[Batch]]  # by the name of each set of held-out places


def recipe_for(
    network: Siamese,
    draw: Callable[[Generator], Batch],
    suite: Suite,
    steps: int,
    learning_rate: float,
) -> Recipe:
    def loss(rng: Generator) -> Tensor:
        batch, alpha = draw(rng), draw_alpha(rng)
        vegetation, loss_of_cover = predict(network, batch, alpha)
        # A larger share of BCE than the paper's keeps the confidences graded.
        cover = alpha_loss(vegetation, batch.vegetation, bce_share=1.0)
        return cover + alpha_loss(loss_of_cover, batch.loss_of_cover, alpha, bce_share=1.0)

    validations = max(steps // 1000, 2)
    return Recipe(
        loss, partial(_score, network, suite), steps, learning_rate, 0.2, 1e-2, validations
    )


@torch.no_grad()
def measure_trade_off(network: Siamese, suite: Suite) -> list[list[float]]:
    """Precision and recall of the change at each alpha, capped by the cover as in a map."""
    scores = dict.fromkeys(ALPHAS, Confusion())
    for batch in (
        b for batches in suite.values() for b in batches if (b.loss_of_cover > 0.5).any()
    ):
        for alpha in ALPHAS:
            chance = torch.minimum(*predict(network, batch, alpha)).sigmoid()
            scores[alpha] += confusion(chance.numpy(), batch.loss_of_cover.numpy())
    return trade_off(scores)


@torch.no_grad()
def _score(network: Siamese, suite: Suite) -> Scores:
    """Pooled vegetation IoU and change F1 of each set, where it has such labels."""
    scores = {}
    for name, batches in suite.items():
        cover, change = Confusion(), Confusion()
        for batch in batches:
            vegetation, loss_of_cover = predict(network, batch)
            cover += confusion(vegetation.sigmoid().numpy(), batch.vegetation.numpy())
            change += confusion(loss_of_cover.sigmoid().numpy(), batch.loss_of_cover.numpy())
        if cover.positives:
            scores[f"{name}: vegetation IoU"] = round(cover.iou, 3)
        if change.positives:
            scores[f"{name}: change F1"] = round(change.f1, 3)
    return scores
