"""Every layer's confidence for one tile."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..imagery.reader import Pixels
from ..imagery.series import Series
from ..imagery.windows import within
from ..models.card import Card
from .engine import Encoding, Engine
from .history import Change, Looks, follow
from .layers import VEGETATION, Calendar, Layer
from .tiles import Tiling

# A confidence is a percentage, or UNKNOWN for no data, or this for cloud, shadow and snow.
OBSCURED = 254
THRESHOLD = 50
_ENCODINGS_KEPT = 12  # of a tile's dates; an older one is encoded again if it is wanted


@dataclass(frozen=True)
class Predictor:
    """A pure function of the tile, and safe to share between threads.

    It gives each layer's confidence. With three dates or more, it then gives as many planes again:
    the date with which each pixel of that layer was compared.
    """

    series: Series
    engine: Engine
    card: Card
    calendar: Calendar
    layers: Sequence[Layer]
    usual_forest: Callable[[int, int], Array]
    alpha: float

    @property
    def tiling(self) -> Tiling:
        return Tiling.of(self.series.grid.window, self.card)

    def __call__(self, tile: Window) -> list[Array]:
        context = self.tiling.context(tile)
        core = within(tile, context)
        dates = self.series.read(context)
        present = [pixels.present[core] for pixels in dates]
        if not np.any(present):
            return []
        looks = self._look(dates, core)
        cover, changes = follow(looks, self.calendar)
        ever_present, ever_clear = (np.logical_or.accumulate(m) for m in (present, looks.clear))

        confidences, references = [], []
        for layer in self.layers:
            date = layer.scenes[-1]
            has_data, is_clear = present[date], looks.clear[date]
            own = [c for c in changes if (c.kind, c.date) == (layer.kind, date)]
            if layer.kind == VEGETATION:
                chance = cover[date]
            else:
                chance = sum((change.chance for change in own), np.zeros_like(cover[date]))
                has_data, is_clear = (
                    has_data & ever_present[date - 1],
                    is_clear & ever_clear[date - 1],
                )
            percent = (100 * chance).astype(np.uint8)
            percent[~is_clear], percent[~has_data] = OBSCURED, UNKNOWN
            confidences.append(percent)
            if len(dates) > 2:
                references.append(_compared_with(own, layer, percent.shape))
        return confidences + references

    def _look(self, dates: Sequence[Pixels], core: tuple[slice, slice]) -> Looks:
        @functools.lru_cache(_ENCODINGS_KEPT)
        def encode(date: int) -> Encoding:
            return self.engine.encode(dates[date].as_input(self.card.bands))

        def loss(old: int, new: int) -> Array:
            forest = self.usual_forest(old, new)
            return self.engine.compare(encode(old), encode(new), forest, self.alpha)[core]

        cover = [encode(date).vegetation[core] for date in range(len(dates))]
        return Looks([pixels.clear[core] for pixels in dates], cover, loss)


def _compared_with(changes: Sequence[Change], layer: Layer, shape: tuple[int, ...]) -> Array:
    dates = np.full(shape, layer.scenes[0], np.uint8)
    for change in changes:
        dates[change.chance > 0] = change.since
    return dates
