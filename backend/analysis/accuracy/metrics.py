"""Pixel metrics, from counts that add up across windows."""

from __future__ import annotations

from dataclasses import asdict, astuple, dataclass

import numpy as np

from ...arrays import Array


@dataclass(frozen=True)
class Confusion:
    """A confusion matrix of two classes. A ratio with nothing to count is 0."""

    true_positives: int = 0
    false_positives: int = 0
    false_negatives: int = 0
    true_negatives: int = 0

    @classmethod
    def of(cls, predicted: Array, reference: Array) -> Confusion:
        """From two boolean masks."""
        hits = int(np.count_nonzero(predicted & reference))
        alarms = int(np.count_nonzero(predicted)) - hits
        misses = int(np.count_nonzero(reference)) - hits
        return cls(hits, alarms, misses, predicted.size - hits - alarms - misses)

    def __add__(self, other: Confusion) -> Confusion:
        return Confusion(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def total(self) -> int:
        return int(sum(astuple(self)))

    @property
    def positives(self) -> int:
        return self.true_positives + self.false_negatives

    @property
    def errors(self) -> int:
        return self.false_positives + self.false_negatives

    @property
    def precision(self) -> float:
        return _share(self.true_positives, self.false_positives)

    @property
    def recall(self) -> float:
        return _share(self.true_positives, self.false_negatives)

    @property
    def f1(self) -> float:
        return _share(2 * self.true_positives, self.errors)

    def f_beta(self, beta: float) -> float:
        """Recall counts `beta` times as much as precision."""
        wrong = beta**2 * self.false_negatives + self.false_positives
        return _share((1 + beta**2) * self.true_positives, wrong)

    @property
    def iou(self) -> float:
        return _share(self.true_positives, self.errors)

    @property
    def miou(self) -> float:
        """The mean IoU of yes and of no, leaving out a class that neither map holds."""
        correct = (self.true_positives, self.true_negatives)
        ious = [_share(count, self.errors) for count in correct if count or self.errors]
        return sum(ious) / len(ious) if ious else 0.0

    @property
    def accuracy(self) -> float:
        return _share(self.total - self.errors, self.errors)

    def scores(self) -> dict[str, float]:
        """The usual ratios and the four counts, by name."""
        names = ("precision", "recall", "f1", "iou", "accuracy")
        return {**{name: getattr(self, name) for name in names}, **asdict(self)}


def _share(right: float, wrong: float) -> float:
    return right / (right + wrong) if right else 0.0
