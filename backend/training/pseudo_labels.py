"""Labels for ground that has none: the teacher's, and those carried over from other dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..arrays import Array
from ..imagery.registration import LARGEST_SHIFT
from .examples.example import Example

_CONTRADICTION = 0.9  # a probability this far from a carried label disputes it
_NARROWEST_CHANGE = 7  # metres; anything thinner is two dates' edges failing to line up
_ODDS_FACTORS = np.exp(np.linspace(-4, 4, 33))  # the corrections that are tried on a date


@dataclass(frozen=True)
class TeacherPrediction:
    """An example that lacks labels, and the teacher's probability of vegetation in it."""

    example: Example
    probability: Array

    @classmethod
    def of(cls, example: Example, probability: Array) -> TeacherPrediction:
        """Also lines the example's carried labels up with the prediction."""
        if example.carried is not None:
            example = replace(example, carried=_aligned(example.carried, probability))
        return cls(example, probability.astype(np.float16))


def needs_pseudo_labels(example: Example) -> bool:
    return bool(np.isnan(example.label).mean() > 0.5)


def pseudo_labelled(
    example: Example, probability: Array | None, tau: float, carry_over: bool, resolution: float
) -> Example:
    """The example, labelled by the teacher where that is surer than `tau`.

    Carried labels override the teacher's, and the example's own override both. With no
    `probability` there is no teacher.
    """
    label = np.full(example.label.shape, np.nan, np.float16)
    if probability is not None:
        label[probability > tau] = 1
        label[probability < 1 - tau] = 0
    if carry_over and example.carried is not None:
        carried = example.carried
        np.copyto(label, carried, where=~np.isnan(carried))
        if probability is not None:
            # Either the ground has changed or the teacher is wrong, so neither is believed.
            disputed = (np.abs(probability - carried) > _CONTRADICTION).astype(np.uint8)
            side = int(_NARROWEST_CHANGE / resolution) | 1
            wide = cv2.morphologyEx(disputed, cv2.MORPH_OPEN, np.ones((side, side)))
            label[wide > 0] = np.nan
    np.copyto(label, example.label, where=~np.isnan(example.label))
    label[example.image[..., 0] == 0] = np.nan
    return replace(example, label=label)


def without_bias(
    predictions: Sequence[TeacherPrediction], false_positive_rate: float
) -> list[TeacherPrediction]:
    """Take out the teacher's bias on each date, as when leafless crowns look like open ground.

    Each date's odds are multiplied by the factor that best fits the labels carried to it. Felling
    would pass for such a bias, so no factor may raise the share of open ground that is taken for
    vegetation past `false_positive_rate`, which is the teacher's on the labelled dates.
    """
    factors = {}
    for source in {prediction.example.source for prediction in predictions}:
        of_date = [p for p in predictions if p.example.source == source]
        factors[source] = _best_factor(of_date, false_positive_rate)

    unbiased = []
    for prediction in predictions:
        probability = prediction.probability.astype(np.float32)
        scaled = probability * factors[prediction.example.source]
        probability = scaled / (scaled + 1 - probability)
        unbiased.append(replace(prediction, probability=probability.astype(np.float16)))
    return unbiased


def _best_factor(predictions: Sequence[TeacherPrediction], false_positive_rate: float) -> float:
    predictions = [p for p in predictions if p.example.carried is not None]
    if not predictions:
        return 1

    def sorted_sample(label: int) -> Array:
        parts = [p.probability[p.example.carried == label][::7] for p in predictions]
        return np.sort(np.concatenate(parts))

    other, vegetation = sorted_sample(0), sorted_sample(1)
    if not len(other) or not len(vegetation):
        return 1
    thresholds = 1 / (1 + _ODDS_FACTORS)
    false_positives = len(other) - np.searchsorted(other, thresholds)
    false_negatives = np.searchsorted(vegetation, thresholds)
    allowed = (_ODDS_FACTORS <= 1) | (false_positives <= false_positive_rate * len(other))
    error_rate = (false_positives + false_negatives) / (len(other) + len(vegetation))
    # A confident teacher errs alike at any threshold, so a small penalty favours the least change.
    cost = error_rate + 0.002 * np.abs(np.log(_ODDS_FACTORS))
    return float(_ODDS_FACTORS[allowed][cost[allowed].argmin()])


def _aligned(carried: Array, probability: Array) -> Array:
    """Shift the labels onto the teacher's shapes, as seasons can defeat matching the pixels."""
    reach = 2 * LARGEST_SHIFT
    signs = np.nan_to_num(2 * carried.astype(np.float32) - 1)
    signs = np.pad(signs, reach, "edge")
    agreement = cv2.matchTemplate(signs, 2 * probability.astype(np.float32) - 1, cv2.TM_CCORR)
    row, column = np.unravel_index(agreement.argmax(), agreement.shape)
    is_at_limit = bool({row, column} & {0, 2 * reach})
    gain = agreement[row, column] - agreement[reach, reach]
    if is_at_limit or gain < 0.002 * np.count_nonzero(signs):
        return carried
    moved = signs[row : row + carried.shape[0], column : column + carried.shape[1]]
    return np.where(moved == 0, np.nan, moved > 0).astype(np.float16)
