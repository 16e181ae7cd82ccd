"""A review's verdicts, by the two scenes that the reviewer saw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..contract.results.scenes import Scenes
from .features import FeatureTable, concatenate
from .totals import Totals


@dataclass(frozen=True)
class ReviewedPair:
    kind: str
    dates: tuple[str, ...]
    accepted: FeatureTable  # that changed between these scenes
    rejected: FeatureTable
    unchecked: FeatureTable  # with any accepted patch that may have changed between them


def scenes_around(patches: FeatureTable, row: int, scenes: Scenes) -> tuple[str, ...]:
    """Those on either side of a patch's change. One that was drawn has only its period."""
    dates = tuple(patches.columns[name][row] for name in ("last_seen", "first_seen"))
    return dates if patches.columns["patch"][row] else scenes.clearest(dates)


def reviewed_pairs(totals: Totals) -> list[ReviewedPair]:
    """One for each two scenes between which a patch with a verdict changed."""
    scenes = Scenes(totals.result.summary)
    numbers = {label: number for number, label in enumerate(scenes.labels)}

    def spans(patches: FeatureTable) -> Array:
        around = [scenes_around(patches, row, scenes) for row in range(len(patches))]
        return np.array([numbers[date] for pair in around for date in pair], np.int64).reshape(
            -1, 2
        )

    pairs = []
    for account in totals.accounts:
        reviewed = account.reviewed
        if not (reviewed.accepted or reviewed.rejected):
            continue
        accepted, rejected = spans(reviewed.accepted), spans(reviewed.rejected)
        unchecked = spans(reviewed.unchecked)
        for span in np.unique(np.concatenate([accepted, rejected]), axis=0):
            is_own = (accepted == span).all(1)
            maybe = [
                reviewed.accepted.take(_overlap(accepted, span) & ~is_own),
                reviewed.unchecked.take(_overlap(unchecked, span)),
            ]
            pair = ReviewedPair(
                kind=account.layer.kind,
                dates=tuple(scenes.labels[number] for number in span),
                accepted=reviewed.accepted.take(is_own),
                rejected=reviewed.rejected.take((rejected == span).all(1)),
                unchecked=concatenate(maybe),
            )
            pairs.append(pair)
    return pairs


def _overlap(spans: Array, span: Array) -> Array:
    return np.asarray((spans[:, 0] < span[1]) & (spans[:, 1] > span[0]))
