"""Ranks the models, with a paired bootstrap to say which of the best are tied."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ...arrays import Array
from ...contract.messages import Message
from ...contract.results.comparison import ComparedModel

_FEWEST_BLOCKS = 5  # for an interval
_DRAWS = 2000


def rank(
    rows: Sequence[ComparedModel], counts: Mapping[str, Array], seed: int
) -> list[ComparedModel]:
    """Best first, with each one's `interval` and `tied` filled in from its counts by block.

    Every model gets the same resamples, so that a small but steady lead still counts.
    """
    ranked = sorted(rows, key=lambda row: -row.scores.get("iou", -1))
    measured = [row for row in ranked if row.scores]
    blocks = len(counts[measured[0].name]) if measured else 0
    if blocks < _FEWEST_BLOCKS:
        return ranked
    rng = np.random.default_rng(seed)
    draws = rng.multinomial(blocks, np.full(blocks, 1 / blocks), _DRAWS)
    totals = np.stack([draws @ counts[row.name] for row in measured])
    ious = totals[..., 0] / totals[..., :3].sum(-1).clip(1)
    for row, drawn in zip(measured, ious, strict=True):
        row.interval = np.quantile(drawn, [0.025, 0.975]).tolist()
        row.tied = bool(np.quantile(ious[0] - drawn, 0.025) <= 0)
    return ranked


def verdict(ranked: Sequence[ComparedModel]) -> Message:
    """The comparison's answer in a sentence."""
    measured = [row for row in ranked if row.scores]
    if not measured:
        return Message("compare_none")
    best = measured[0]
    tied = [row for row in measured if row.tied]
    about = {"model": best.title, "iou": best.scores["iou"]}
    if len(measured) == 1:
        return Message("compare_only", about)
    if len(tied) < 2:
        return Message("compare_winner" if tied else "compare_unsure", about)
    fastest = min(tied, key=lambda row: row.cost["seconds"]).title
    names = "; ".join(row.title for row in tied)
    return Message("compare_tied", {**about, "models": names, "fastest": fastest})
