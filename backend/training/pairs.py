"""Two dates of one place, as a Siamese network learns from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from ..analysis.accuracy.metrics import Confusion
from ..arrays import Array
from .hardware import device_of, mixed_precision
from .networks.base import Siamese

ALPHAS = 0.1, 0.2, 0.5, 1, 2, 5, 10  # those at which a card gives a model's scores


@dataclass(frozen=True)
class Pair:
    """Each array's first axis is the date. Labels run from 0 to 1, and NaN is unknown."""

    images: Array  # [2, rows, columns, bands], 0 where there is no data
    vegetation: Array  # [2, rows, columns]
    loss_of_cover: Array  # [2, rows, columns]: from this date to the other
    forest: Array  # [2, 2, bands]: the median of this date's vegetation, here and on the other


@dataclass(frozen=True)
class Batch:
    """Pairs as tensors: all the first dates, then all the second dates."""

    images: Tensor
    vegetation: Tensor
    loss_of_cover: Tensor
    forest: Tensor

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Batch:
        images, vegetation, loss_of_cover, forest = (
            torch.from_numpy(np.stack([getattr(pair, field.name) for pair in pairs], 1))
            .flatten(0, 1)
            .float()
            for field in fields(Pair)
        )
        return cls(images.permute(0, 3, 1, 2), vegetation[:, None], loss_of_cover[:, None], forest)


def predict(network: Siamese, batch: Batch, alpha: float = 1.0) -> tuple[Tensor, Tensor]:
    """Logits of vegetation and of loss of cover, on the CPU."""
    device = device_of(network)
    with mixed_precision(network):
        vegetation, features = network.encode(batch.images.to(device))
        other_date = features.roll(len(features) // 2, 0)
        forest, alphas = batch.forest.to(device), torch.full((len(features),), alpha, device=device)
        change = network.compare(features, other_date, forest[:, 0], forest[:, 1], alphas)
    return vegetation.cpu(), change.cpu()


def draw_alpha(rng: np.random.Generator) -> float:
    """Mostly 1, but anywhere from a tenth to ten, so that one head serves every alpha."""
    return 1.0 if rng.random() < 0.6 else float(10 ** rng.uniform(-1, 1))


def trade_off(scores: Mapping[float, Confusion]) -> list[list[float]]:
    """For a card, from the scores at each alpha."""
    return [[a, round(score.precision, 3), round(score.recall, 3)] for a, score in scores.items()]
