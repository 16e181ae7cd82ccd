"""Labels for ground that has none: the teacher's, and those carried over from other dates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..arrays import Array
from ..imagery.registration import LARGEST_SHIFT
from .examples.example import Example

_SURE = 0.9
_NARROWEST_CHANGE = 7  # metres; anything thinner is two dates' edges failing to line up
_ODDS = np.exp(np.linspace(-4, 4, 33))  # by which a date's chances may be multiplied


@dataclass(frozen=True)
class Lesson:
    """An example that lacks labels, and the teacher's chance of vegetation in it."""

    example: Example
    chance: Array

    @classmethod
    def of(cls, example: Example, chance: Array) -> Lesson:
        if example.carried is not None:
            example = replace(example, carried=_aligned(example.carried, chance))
        return cls(example, chance.astype(np.float16))


def without_bias(lessons: Sequence[Lesson], usual_alarms: float) -> list[Lesson]:
    """A teacher leans one way on a date unlike its own, as when bare crowns look like open ground.

    One factor a date takes that out: the one that best fits the labels carried to it. Felling
    would pass for such a lean, so the share of open ground that is taken for vegetation may not
    rise past `usual_alarms`, which is the teacher's on the labelled dates.
    """
    factors = {
        source: _best_odds([s for s in lessons if s.example.source == source], usual_alarms)
        for source in {lesson.example.source for lesson in lessons}
    }

    def corrected(lesson: Lesson) -> Lesson:
        chance = lesson.chance.astype(np.float32)
        raised = chance * factors[lesson.example.source]
        return replace(lesson, chance=(raised / (raised + 1 - chance)).astype(np.float16))

    return list(map(corrected, lessons))


def _best_odds(lessons: Sequence[Lesson], usual_alarms: float) -> float:
    lessons = [lesson for lesson in lessons if lesson.example.carried is not None]
    if not lessons:
        return 1
    other, vegetation = (
        np.sort(np.concatenate([s.chance[s.example.carried == value][::7] for s in lessons]))
        for value in (0, 1)
    )
    if not len(other) or not len(vegetation):
        return 1
    bars = 1 / (1 + _ODDS)
    alarms, misses = len(other) - np.searchsorted(other, bars), np.searchsorted(vegetation, bars)
    allowed = (_ODDS <= 1) | (alarms <= usual_alarms * len(other))
    # The least change that does nearly as well, since a sure teacher errs alike at any bar.
    cost = (alarms + misses) / (len(other) + len(vegetation)) + 0.002 * np.abs(np.log(_ODDS))
    return float(_ODDS[allowed][cost[allowed].argmin()])


def needs_teaching(example: Example) -> bool:
    return bool(np.isnan(example.label).mean() > 0.5)


def pseudo_labelled(
    example: Example, chance: Array | None, tau: float, carry_over: bool, resolution: float
) -> Example:
    """`chance` is the teacher's, or None to go without. The example's own labels always stand."""
    label = np.full(example.label.shape, np.nan, np.float16)
    if chance is not None:
        label[chance > tau], label[chance < 1 - tau] = 1, 0
    if carry_over and example.carried is not None:
        carried = example.carried
        np.copyto(label, carried, where=~np.isnan(carried))
        if chance is not None:
            # Either the ground has changed or the teacher is wrong, so neither is believed.
            disputed = (np.abs(chance - carried) > _SURE).astype(np.uint8)
            side = int(_NARROWEST_CHANGE / resolution) | 1
            wide = cv2.morphologyEx(disputed, cv2.MORPH_OPEN, np.ones((side, side)))
            label[wide > 0] = np.nan
    np.copyto(label, example.label, where=~np.isnan(example.label))
    label[example.image[..., 0] == 0] = np.nan
    return replace(example, label=label)


def _aligned(carried: Array, chance: Array) -> Array:
    """Moved to where the teacher sees its shapes, as seasons can defeat matching the pixels."""
    reach = 2 * LARGEST_SHIFT
    signs = np.pad(np.nan_to_num(2 * carried.astype(np.float32) - 1), reach, "edge")
    agreement = cv2.matchTemplate(signs, 2 * chance.astype(np.float32) - 1, cv2.TM_CCORR)
    row, column = np.unravel_index(agreement.argmax(), agreement.shape)
    gain = agreement[row, column] - agreement[reach, reach]
    if {row, column} & {0, 2 * reach} or gain < 0.002 * np.count_nonzero(signs):
        return carried
    moved = signs[row : row + carried.shape[0], column : column + carried.shape[1]]
    return np.where(moved == 0, np.nan, moved > 0).astype(np.float16)
