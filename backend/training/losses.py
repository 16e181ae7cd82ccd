"""Losses on logits. A label of NaN is unknown, and counts for nothing."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional

_EPSILON = 0.001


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
    dice = 1 - (2 * (weights * labels * predicted).sum() + _EPSILON) / (
        alpha * (weights * labels).sum() + (weights * predicted).sum() / alpha + _EPSILON
    )
    hits = alpha * labels * functional.logsigmoid(logits)
    rejections = (1 - labels) * functional.logsigmoid(-logits) / alpha
    return dice - bce_share * (weights * (hits + rejections)).mean()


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
    known = ~labels.isnan()
    total = functional.binary_cross_entropy_with_logits(
        logits[known], labels[known], reduction="sum"
    )
    return total / known.sum().clamp(min=1)
