"""A torch network's prediction for whole examples, and its score on their labels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from ..analysis.accuracy.metrics import Confusion
from ..arrays import Array
from ..contract.card import STRIDE
from .examples.example import Example, labelled_squares
from .hardware import device_of, mixed_precision
from .networks.base import Network


@torch.no_grad()
def encode(network: Network, image: Array) -> tuple[Array, Tensor]:
    """For [rows, columns, bands]: the probability of vegetation, and the features, bands first."""
    height, width = image.shape[:2]
    padded = np.pad(image, ((0, -height % STRIDE), (0, -width % STRIDE), (0, 0)))
    batch = torch.from_numpy(padded[None]).permute(0, 3, 1, 2).to(device_of(network), torch.float32)
    with mixed_precision(network):
        logits, features = network.encode(batch)
    probability = logits[0, 0, :height, :width].sigmoid()
    return probability.cpu().numpy(), features[0].float().cpu()


def confusion(probability: Array, labels: Array) -> Confusion:
    """Over the labelled pixels, at a threshold of a half."""
    known = ~np.isnan(labels)
    return Confusion.of(probability[known] > 0.5, labels[known] > 0.5)


def pooled_confusion(network: Network, examples: Iterable[Example]) -> Confusion:
    total = Confusion()
    for example in examples:
        probability, _ = encode(network, example.image)
        total += confusion(probability, example.label)
    return total


def pooled_iou(network: Network, examples: Iterable[Example]) -> float:
    """The IoU of all their pixels together, rounded as a card gives it."""
    return round(pooled_confusion(network, examples).iou, 3)


def squares(examples: Iterable[Example], side: int) -> Iterator[Example]:
    """Their labelled parts, for a network that takes one size of window."""
    for example in examples:
        for part in labelled_squares(example.label, side):
            yield example.square(part, side)
