"""Losses on logits. A label of NaN is unknown, and counts for nothing."""

from __future__ import annotations

from torch import Tensor
from torch.nn import functional

_EPSILON = 0.001


def alpha_loss(
    logits: Tensor, labels: Tensor, alpha: float = 1.0, bce_share: float = 0.1
) -> Tensor:
    """BCE + Dice as in Backman, Wood and Roff (2026). Alpha over 1 favours recall."""
    weights = (~labels.isnan()).float()
    labels = labels.nan_to_num()
    predicted = logits.sigmoid()
    dice = 1 - (2 * (weights * labels * predicted).sum() + _EPSILON) / (
        alpha * (weights * labels).sum() + (weights * predicted).sum() / alpha + _EPSILON
    )
    hits = alpha * labels * functional.logsigmoid(logits)
    rejections = (1 - labels) * functional.logsigmoid(-logits) / alpha
    return dice - bce_share * (weights * (hits + rejections)).mean()
