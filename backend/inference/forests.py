"""The usual colour of a scene's forest, against which a model may judge change."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from ..arrays import Array
from ..imagery.series import Series
from .engine import Engine
from .tiles import padded

_FEWEST_TREE_PIXELS = 20
_STEP = 3  # between the pixels that are kept of the sample


def usual_forests(
    series: Series, engine: Engine, bands: Sequence[str], on_progress: Callable[[float], None]
) -> Callable[[int, int], Array]:
    """For any two dates, [2, bands]: the median of the first's vegetation, as seen on each."""
    windows = series.sample_windows if len(series.dates) > 1 and engine.uses_forest else []
    # [dates, the bands and then whether it is vegetation, pixels]
    parts = [np.empty((len(series.dates), len(bands) + 1, 0), np.float32)]
    for number, window in enumerate(windows):
        on_progress(number / len(windows))
        images = (pixels.as_input(bands) for pixels in series.read(padded(window)))
        looks = (np.vstack([image, engine.encode(image).vegetation[None]]) for image in images)
        parts.append(np.stack([look.reshape(len(look), -1)[:, ::_STEP] for look in looks]))
    sample = np.concatenate(parts, 2)

    @functools.cache
    def usual(old: int, new: int) -> Array:
        both = sample[[old, new]]
        where = (both[0, -1] > 0.5) & (both[:, 0] > 0).all(0)
        if where.sum() < _FEWEST_TREE_PIXELS:
            return np.zeros((2, len(bands)), np.float32)
        return np.asarray(np.median(both[:, :-1, where], 2))

    return usual
