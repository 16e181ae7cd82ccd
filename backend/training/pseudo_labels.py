"""Labels for ground that has none: the teacher's, and those carried over from other dates."""

from __future__ import annotations

from dataclasses import replace

import cv2
import numpy as np

from ..arrays import Array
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
