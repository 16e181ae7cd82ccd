"""The NDVI difference, with its threshold fitted to labels of clearing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

import numpy as np

from ...analysis.accuracy.metrics import Confusion
from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import CATALOGUE
from ...contract.messages import Message
from ...lab.zoo.baselines import thresholds
from ...lab.zoo.baselines.pixels import (
    INDEX_BANDS,
    card_fields,
    model_of,
    normalised_difference,
    worked_out,
)
from ...models.model import Model
from ..examples.sites import Member
from ..session import Trained
from .examples import UNCHECKED_WEIGHT, PairExample
from .stages import CLEARING_IOU, PairSession

_MOST_PIXELS = 2_000_000
_LEAST_FALL = 0.01
_PALEST = 0.02  # the share of the cleared ground that is too pale beforehand to be vegetation


def unfitted(start: Model, members: Sequence[Member]) -> Model:
    """The model to start from, by whose card red and near-infrared are read."""
    if not all("nir" in member.scene.roles for member in members):
        raise CoppiceError("baseline_needs_nir", model=CATALOGUE[thresholds.DIFFERENCE].title)
    graph, _ = thresholds.graph_of("NDVI", 0, thresholds.USUAL_FALL)
    return model_of(start.card, card_fields(start.card, INDEX_BANDS), graph)


def fit_difference(session: PairSession) -> Trained:
    before, after, cleared, weights = _pixels(cast("list[PairExample]", session.training))
    if not cleared.any():
        raise CoppiceError("too_little_clearing")
    least = float(np.quantile(before[cleared], _PALEST)) - _LEAST_FALL
    falls = np.where(before > least, before - after, 0)
    fall = max(thresholds.best_threshold(falls, cleared, weights), _LEAST_FALL)

    before, after, cleared, weights = _pixels(cast("list[PairExample]", session.validation))

    def iou(fall: float) -> float:
        found = (before > least) & (before - after > fall)
        return round(Confusion.of(found.repeat(weights), cleared.repeat(weights)).iou, 3)

    graph, rules = thresholds.graph_of("NDVI", least, fall)
    reason = Message("kept_clearing", {"iou": iou(fall), "before": iou(thresholds.USUAL_FALL)})
    return Trained(graph, rules, {CLEARING_IOU: iou(fall)}, reason)


def _pixels(examples: Sequence[PairExample]) -> tuple[Array, Array, Array, Array]:
    """Of an even sample: NDVI before and after, whether it was cleared, and how much it counts."""
    step = sum(example.label.size for example in examples) // _MOST_PIXELS + 1
    tables = (np.dstack([e.image, e.label, e.checked])[~np.isnan(e.label)] for e in examples)
    rows = np.concatenate([table[::step].copy() for table in tables])
    before, after = (
        worked_out(normalised_difference, INDEX_BANDS, date)[:, 0]
        for date in np.split(rows[:, :-2], 2, 1)
    )
    return before, after, rows[:, -2] == 1, np.where(rows[:, -1], round(1 / UNCHECKED_WEIGHT), 1)
