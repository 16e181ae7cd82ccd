"""Picks pixels of each class at random, reading only the windows that hold one."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .class_map import ClassMap
from .strata import Stratum


def draw(
    class_map: ClassMap,
    strata: dict[int, Stratum],
    points: Array,
    rng: np.random.Generator,
    on_progress: Callable[[float], None],
) -> Array:
    """Pixels' centres, none twice. A pixel's chance within its class follows its ground area."""
    quotas = np.transpose(
        [_quotas(stratum, n, rng) for stratum, n in zip(strata.values(), points, strict=True)]
    )
    windows, wanted, centres = class_map.windows(), np.flatnonzero(quotas.any(1)), []
    for done, number in enumerate(wanted):
        on_progress(done / len(wanted))
        window = windows[number]
        values, assessed = class_map.read(window)
        row_hectares = class_map.row_hectares(window, assessed)
        for value, quota in zip(strata, quotas[number], strict=True):
            if not quota:
                continue
            is_class = assessed & (values == value)
            in_rows = is_class.sum(1)
            row_quotas = _quotas(Stratum(in_rows, in_rows * row_hectares), quota, rng)
            centres += [
                (window.col_off + column + 0.5, window.row_off + row + 0.5)
                for row in np.flatnonzero(row_quotas)
                for column in rng.choice(np.flatnonzero(is_class[row]), row_quotas[row], False)
            ]
    return np.array(centres)


def _quotas(parts: Stratum, count: int, rng: np.random.Generator) -> Array:
    """Deals points at random to windows or rows by their area, and none more than its pixels."""
    quotas = np.zeros_like(parts.pixels)
    while short := count - quotas.sum():
        free = np.flatnonzero(quotas < parts.pixels)
        left = parts.hectares[free] * (1 - quotas[free] / parts.pixels[free])
        quotas[free] += rng.multinomial(short, left / left.sum())
        quotas = np.minimum(quotas, parts.pixels)
    return quotas
