"""Two dates of one place, as a Siamese network learns from them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..analysis.accuracy.metrics import Confusion
from ..arrays import Array
from .hardware import device_of, mixed_precision
from .networks.base import Siamese

ALPHAS = 0.1, 0.2, 0.5, 1, 2, 5, 10  # those at which a card gives a model's scores


@dataclass(frozen=True)
class ImagePair:
    """Each array's first axis is the date. Labels run from 0 to 1, and NaN is unknown."""

    images: Array  # [2, rows, columns, bands], 0 where there is no data
    vegetation: Array  # [2, rows, columns]
    loss_of_cover: Array  # [2, rows, columns]: from this date to the other
    forest: Array  # [2, 2, bands]: the median of this date's vegetation, here and on the other


@dataclass(frozen=True)
class PairBatch:
    """Pairs as tensors: all the first dates, then all the second dates."""

    images: Tensor
    vegetation: Tensor
    loss_of_cover: Tensor
    forest: Tensor

    @classmethod
    def of(cls, pairs: Sequence[ImagePair]) -> PairBatch:
        def stack(arrays: Sequence[Array]) -> Tensor:
            return torch.from_numpy(np.stack(arrays, 1)).flatten(0, 1).float()

        return cls(
            images=stack([pair.images for pair in pairs]).permute(0, 3, 1, 2),
            vegetation=stack([pair.vegetation for pair in pairs])[:, None],
            loss_of_cover=stack([pair.loss_of_cover for pair in pairs])[:, None],
            forest=stack([pair.forest for pair in pairs]),
        )


def forest_medians(images: Array, trees: Array) -> Array:
    """A pair's `forest`, from its images and each date's mask of trees."""
    medians = np.zeros((2, 2, images.shape[-1]))
    for date, mask in enumerate(trees):
        if mask.any():
            this_date_first = images[[date, 1 - date]]
            medians[date] = np.median(this_date_first[:, mask][:, ::3], 1)
    return medians


def predict(network: Siamese, batch: PairBatch, alpha: float = 1.0) -> tuple[Tensor, Tensor]:
    """Logits of vegetation and of loss of cover, on the CPU."""
    device = device_of(network)
    with mixed_precision(network):
        vegetation, features = network.encode(batch.images.to(device))
        other_date = features.roll(len(features) // 2, 0)
        forest = batch.forest.to(device)
        alphas = torch.full((len(features),), alpha, device=device)
        change = network.compare(features, other_date, forest[:, 0], forest[:, 1], alphas)
    return vegetation.cpu(), change.cpu()


def draw_alpha(rng: np.random.Generator) -> float:
    """Mostly 1, but anywhere from a tenth to ten, so that one head serves every alpha."""
    return 1.0 if rng.random() < 0.6 else float(10 ** rng.uniform(-1, 1))


def trade_off(scores: Mapping[float, Confusion]) -> list[list[float]]:
    """A card's rows of alpha, precision and recall."""
    return [[a, round(score.precision, 3), round(score.recall, 3)] for a, score in scores.items()]
