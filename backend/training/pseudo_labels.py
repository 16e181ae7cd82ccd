"""Labels for ground that has none: the teacher's, and those carried over from other dates."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ..arrays import Array
from ..imagery.registration import LARGEST_SHIFT
from .examples.example import Example

_SURE = 0.9
_NARROWEST_CHANGE = 7  # metres; anything thinner is two dates' edges failing to line up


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
        carried = example.carried if chance is None else _aligned(example.carried, chance)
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
