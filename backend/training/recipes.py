"""The losses, and the recipes that the stages of training build from them.

Every loss takes logits. A label of NaN is unknown, and counts for nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Array
from .examples.crops import CropSampler
from .examples.example import Example
from .hardware import device_of, mixed_precision
from .loop import Recipe, Scores, no_validation
from .networks.base import Network, Siamese, conv
from .pairs import PairBatch, draw_alpha, predict

_BATCH_SIZE = 8
_GPU_SPEED_UP = 10
_EPSILON = 0.001


@dataclass(frozen=True)
class Budget:
    minutes: float  # sets the number of steps, so that a seed repeats a run
    seconds: float  # what is really left, which hurries a slow computer
    seed: int


def make_recipe(
    network: Network,
    loss: Callable[[Generator], Tensor],
    validate: Callable[[], Scores],
    budget: Budget,
) -> Recipe:
    """With the network's usual learning rate, and as many steps as the budget affords."""
    steps = round(budget.minutes * network.steps_a_minute * speed_up(network))
    # A large network has the paper's rates. A small one has far fewer weights to move.
    is_small = isinstance(network, Siamese)
    return Recipe(
        loss,
        validate,
        steps=max(steps, 4),
        learning_rate=2e-3 if is_small else 5e-4,
        backbone_share=0.5 if is_small else 0.1,
        weight_decay=1e-4,
        validations=8 if is_small else 4,
        seconds=budget.seconds,
        seed=budget.seed,
    )


def segmentation_recipe(
    network: Network,
    labelled: CropSampler,
    pseudo: CropSampler | None,
    pseudo_weight: float,
    validate: Callable[[], Scores],
    budget: Budget,
) -> Recipe:
    """The recipe for a teacher or, given crops with `pseudo` labels, for a student.

    A teacher minimises focal and Dice loss. A student minimises cross-entropy on the labels, plus
    `pseudo_weight` times that on the pseudo-labels, which fill half of each batch.
    """
    is_pseudo = torch.arange(_BATCH_SIZE) >= _BATCH_SIZE // 2
    samplers = [pseudo if pseudo and wanted else labelled for wanted in is_pseudo]

    def vegetation_loss(logits: Tensor, labels: Tensor, is_pseudo: Tensor) -> Tensor:
        if not pseudo:
            return focal_dice_loss(logits, labels)
        on_labels = cross_entropy(logits[~is_pseudo], labels[~is_pseudo])
        on_pseudo_labels = cross_entropy(logits[is_pseudo], labels[is_pseudo])
        return on_labels + pseudo_weight * on_pseudo_labels

    def loss(rng: Generator) -> Tensor:
        if not isinstance(network, Siamese):
            images, labels = stack_crops([crops.single(rng, network.crop) for crops in samplers])
            logits, _ = _encode(network, images)
            return vegetation_loss(logits.cpu(), labels, is_pseudo)
        # The change stage reads the same features, so it has to follow them as they move.
        batch = PairBatch.of([crops.pair(rng, network.crop) for crops in samplers])
        alpha = draw_alpha(rng)
        vegetation, loss_of_cover = predict(network, batch, alpha)
        change = alpha_loss(loss_of_cover, batch.loss_of_cover, alpha, bce_share=1.0)
        return vegetation_loss(vegetation, batch.vegetation, is_pseudo.repeat(2)) + 0.2 * change

    return make_recipe(network, loss, validate, budget)


class IndexDecoders(nn.Module):
    """A network with two more decoders, which pretrain it to predict NDVI and RVI."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        width = network.vegetation.in_channels
        self.decoders = nn.ModuleList(
            nn.Sequential(conv(width, 16, 1), nn.Conv2d(16, 1, 1)) for _ in ("NDVI", "RVI")
        ).to(device_of(network))

    def recipe(self, examples: Sequence[Example], red: int, units: str, budget: Budget) -> Recipe:
        """`red` is the number of the examples' red band."""
        # Near-infrared takes the label's place, so that it is cropped with the image.
        with_nir = [
            replace(example, label=np.where(example.nir > 0, example.nir, np.nan))
            for example in examples
            if example.nir is not None
        ]
        crops = CropSampler(with_nir, units)
        network = self.network

        def loss(rng: Generator) -> Tensor:
            images, nir = stack_crops([crops.plain(rng, network.crop) for _ in range(_BATCH_SIZE)])
            reds = images[:, red : red + 1]
            ndvi = (nir - reds) / (nir + reds)
            rvi = (nir / reds).clamp(max=10) / 5  # unbounded, so capped and scaled to NDVI's range
            indices = torch.cat([ndvi, rvi], 1)

            _, features = _encode(network, images)
            features = features.float()[:, -network.vegetation.in_channels :]
            predicted = torch.cat([decoder(features) for decoder in self.decoders], 1).cpu()
            predicted = functional.interpolate(predicted, indices.shape[2:], mode="bilinear")
            known = ~indices.isnan()
            return 2 * functional.mse_loss(predicted[known], indices[known])

        return make_recipe(network, loss, no_validation, budget)


def alpha_loss(
    logits: Tensor,
    labels: Tensor,
    alpha: float = 1.0,
    bce_share: float = 0.1,
    weights: Tensor | None = None,
) -> Tensor:
    """BCE + Dice as in Backman, Wood and Roff (2026). Alpha over 1 favours recall."""
    weights = (~labels.isnan()).float() * (1 if weights is None else weights)
    labels = labels.nan_to_num()
    predicted = logits.sigmoid()
    overlap = 2 * (weights * labels * predicted).sum() + _EPSILON
    total = alpha * (weights * labels).sum() + (weights * predicted).sum() / alpha + _EPSILON
    dice = 1 - overlap / total
    positives = alpha * labels * functional.logsigmoid(logits)
    negatives = (1 - labels) * functional.logsigmoid(-logits) / alpha
    return dice - bce_share * (weights * (positives + negatives)).mean()


def focal_dice_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """0.4 focal + 0.6 Dice, with gamma 2 and a weight of 0.75 on vegetation, as in Hu and Zhang."""
    known = ~labels.isnan()
    logits, labels = logits[known], labels[known]
    predicted = logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    focal = (0.25 + 0.5 * labels) * (predicted - labels).square() * entropy
    dice = 1 - (2 * (predicted * labels).sum() + 1) / (predicted.sum() + labels.sum() + 1)
    return 0.4 * focal.sum() / known.sum().clamp(min=1) + 0.6 * dice


def cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    """The mean over the known pixels, or 0 where there are none."""
    known = ~labels.isnan()
    total = functional.binary_cross_entropy_with_logits(
        logits[known], labels[known], reduction="sum"
    )
    return total / known.sum().clamp(min=1)


def speed_up(network: Network) -> int:
    """How many times faster its device is than the CPU for which the rates are stated."""
    return _GPU_SPEED_UP if device_of(network).type == "cuda" else 1


def stack_crops(crops: Sequence[tuple[Array, Array]]) -> tuple[Tensor, Tensor]:
    """Images and labels as two batches, with the channels first."""
    images = torch.from_numpy(np.stack([image for image, _ in crops]))
    labels = torch.from_numpy(np.stack([label for _, label in crops]))
    return images.permute(0, 3, 1, 2), labels[:, None]


def _encode(network: Network, images: Tensor) -> tuple[Tensor, Tensor]:
    with mixed_precision(network):
        return network.encode(images.to(device_of(network)))
