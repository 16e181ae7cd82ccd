"""Quick training: a linear probe, which refits a network's last layer on frozen features."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..arrays import Array
from ..contract.card import STRIDE
from ..contract.errors import CoppiceError
from ..contract.events import Curve, Progress
from ..contract.jobs import PICTURE, TrainJob
from ..contract.messages import Message
from .networks.base import Network
from .networks.catalogue import QUICK
from .prediction import encode, pooled_iou
from .session import VEGETATION_IOU, TrainedNetwork, TrainingSession, new_network, show_terms

_MOST_TILES = 60
_MOST_CELLS = 4000  # of each class
_LEAST_SHARE = 0.05  # of a cell, so that a thin scribble counts


class FeatureSample(NamedTuple):
    """The features of some cells of each class, as [cells, channels]."""

    other: Tensor
    vegetation: Tensor


def train_quickly(session: TrainingSession[TrainJob]) -> TrainedNetwork:
    """Fit the probe outside the held-out places to score it, and then on every label."""
    if session.start.card.units == PICTURE:
        show_terms(session, "dinov2-small")
    network, credits = new_network(session, QUICK)
    labelled = [example for example in session.examples if example.is_labelled]
    step = len(labelled) // (_MOST_TILES + 1) + 1
    labelled = labelled[::step]

    def sample(features: Tensor, label: Array) -> FeatureSample:
        padding = [(0, -side % STRIDE) for side in label.shape]
        padded = np.pad(label, padding, constant_values=np.nan)
        return sample_features(features, padded, _LEAST_SHARE, _MOST_CELLS // len(labelled))

    training, everything = [], []
    for number, example in enumerate(labelled):
        session.emit(Progress(0.1 + 0.6 * number / len(labelled), Message("reading_features")))
        _, features = encode(network, example.image)
        training.append(sample(features, session.split.for_training(example).label))
        everything.append(sample(features, example.label))
    other = sum(len(cells.other) for cells in training)
    vegetation = sum(len(cells.vegetation) for cells in training)
    if not other or not vegetation:
        raise CoppiceError("too_few_labels", other=other, vegetation=vegetation)

    fit_probe(network, training)
    iou = pooled_iou(network, session.validation)
    loss = fit_probe(network, everything)
    session.emit(Curve("teacher", 0.8, loss, iou))
    reason = Message("kept_quick", {"iou": iou})
    return TrainedNetwork(network, credits, {VEGETATION_IOU: iou}, reason)


def sample_features(
    features: Tensor, label: Array, least_share: float, most: int = 96
) -> FeatureSample:
    """Up to `most` cells of each class, in which it dominates and covers over `least_share`."""
    _, rows, columns = features.shape

    def share_of(value: int) -> Array:
        mask = (label == value).astype(np.float32)
        return np.asarray(cv2.resize(mask, (columns, rows), interpolation=cv2.INTER_AREA))

    def cells(share: Array, opposite: Array) -> Tensor:
        is_pure = (share > least_share) & (opposite < 0.43 * share)
        pure = features[:, torch.from_numpy(is_pure)].T
        return pure[torch.randperm(len(pure))[:most]]

    other, vegetation = share_of(0), share_of(1)
    return FeatureSample(cells(other, vegetation), cells(vegetation, other))


def fit_probe(network: Network, samples: Sequence[FeatureSample]) -> float:
    """Set the last layer by balanced, regularised logistic regression. Returns its loss."""
    channels = network.vegetation.in_channels
    other = torch.cat([sample.other for sample in samples])[:, -channels:].float()
    vegetation = torch.cat([sample.vegetation for sample in samples])[:, -channels:].float()
    layer = torch.nn.Linear(channels, 1)
    optimiser = torch.optim.LBFGS(layer.parameters(), max_iter=80, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        on_vegetation = functional.softplus(-layer(vegetation)).mean()
        on_other = functional.softplus(layer(other)).mean()
        value = (on_vegetation + on_other) / 2 + 2e-3 * layer.weight.square().sum()
        torch.autograd.backward(value)
        return value

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    fitted = {"weight": layer.weight[..., None, None], "bias": layer.bias}
    network.vegetation.load_state_dict(fitted)
    return loss().item()
