"""Refits a network's last layer alone, on frozen features. It takes seconds."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..arrays import Array
from .networks.base import Network

Rows = tuple[Tensor, Tensor]  # the features of some cells of open ground, and of vegetation


def sample(features: Tensor, label: Array, least_share: float, most: int = 96) -> Rows:
    """Cells that hold one class, over at least `least_share` of their area."""
    size = features.shape[:0:-1]
    other, vegetation = (
        cv2.resize((label == value).astype(np.float32), size, interpolation=cv2.INTER_AREA)
        for value in (0, 1)
    )

    def cells(share: Array, rival: Array) -> Tensor:
        pure = features[:, torch.from_numpy((share > least_share) & (rival < 0.43 * share))].T
        return pure[torch.randperm(len(pure))[:most]]

    return cells(other, vegetation), cells(vegetation, other)


def fit(network: Network, samples: Iterable[Rows]) -> float:
    """Balanced, regularised logistic regression. Returns its loss."""
    channels = network.vegetation.in_channels
    other, vegetation = (
        torch.cat(rows)[:, -channels:].float() for rows in zip(*samples, strict=True)
    )
    layer = torch.nn.Linear(channels, 1)
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        misses = functional.softplus(-layer(vegetation)).mean()
        alarms = functional.softplus(layer(other)).mean()
        value = (misses + alarms) / 2 + 2e-3 * layer.weight.square().sum()
        torch.autograd.backward(value)
        return value

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    network.vegetation.load_state_dict(
        {"weight": layer.weight[..., None, None], "bias": layer.bias}
    )
    return loss().item()


@torch.no_grad()
def probability(network: Network, features: Tensor, size: int) -> Array:
    logits = network.vegetation(features.float())[0].numpy()
    return np.asarray(1 / (1 + np.exp(-cv2.resize(logits, (size, size)))))
