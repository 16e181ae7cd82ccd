"""Each model's row, how sure its score is, and which of the best are tied."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...arrays import Array
from ...contract.messages import Message

FEWEST_PLACES = 5  # for an interval
_DRAWS = 2000


@dataclass
class Row:
    name: str  # as the user gave it
    title: str
    trained: bool
    model: str | None = None  # what to map with: a path, or a bundled model's name
    reason: Message | None = None  # why it has no scores
    scores: dict[str, float] = field(default_factory=dict)
    interval: list[float] | None = None  # 95%, of the IoU
    tied: bool = False  # it is the best, or can't be told from the best
    training_seconds: float | None = None
    curve: list[dict[str, Any]] = field(default_factory=list)
    cost: dict[str, Any] = field(default_factory=dict)
    # Each of these has its figures, or else a `reason`.
    robustness: dict[str, Any] = field(default_factory=dict)
    transfer: list[dict[str, Any]] = field(default_factory=list)


def rank(rows: Sequence[Row], counts: Mapping[str, Array], seed: int) -> list[Row]:
    """Best first. Every model meets the same draws of places, so a steady lead shows as one."""
    ranked = sorted(rows, key=lambda row: -row.scores.get("iou", -1))
    measured = [row for row in ranked if row.scores]
    if not measured or (places := len(counts[measured[0].name])) < FEWEST_PLACES:
        return ranked
    rng = np.random.default_rng(seed)
    draws = rng.multinomial(places, np.full(places, 1 / places), _DRAWS)
    totals = np.stack([draws @ counts[row.name] for row in measured])
    ious = totals[..., 0] / totals[..., :3].sum(-1).clip(1)
    for row, drawn in zip(measured, ious, strict=True):
        row.interval = np.quantile(drawn, [0.025, 0.975]).tolist()
        row.tied = bool(np.quantile(ious[0] - drawn, 0.025) <= 0)
    return ranked


def verdict(ranked: Sequence[Row]) -> Message:
    measured = [row for row in ranked if row.scores]
    if not measured:
        return Message("compare_none")
    best, tied = measured[0], [row for row in measured if row.tied]
    about = {"model": best.title, "iou": best.scores["iou"]}
    if len(measured) == 1:
        return Message("compare_only", about)
    if len(tied) < 2:
        return Message("compare_winner" if tied else "compare_unsure", about)
    fastest = min(tied, key=lambda row: row.cost["seconds"]).title
    names = "; ".join(row.title for row in tied)
    return Message("compare_tied", {**about, "models": names, "fastest": fastest})
