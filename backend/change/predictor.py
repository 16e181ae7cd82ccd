"""Every layer's confidence for one tile."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import or_

import numpy as np
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..contract.kinds import KINDS
from ..imagery.reader import Pixels
from ..imagery.series import Series
from ..imagery.windows import within
from ..inference.engines import EngineReport
from ..inference.engines.engine import Encoding, Engine, choose_engine
from ..inference.tiles import Tiling, padded
from ..models.model import Model
from .history import Change, Looks, follow
from .periods import Calendar, LayerPlan

_FEWEST_TREE_PIXELS = 20
_STEP = 3  # between the pixels that are kept of the sample


# A confidence is a percentage, or UNKNOWN for no data, or this for cloud, shadow and snow.
OBSCURED = 254
THRESHOLD = 50
_SAMPLE_SIDE = 256
_ENCODINGS_KEPT = 12  # of a tile's dates; an older one is encoded again if it is wanted


@dataclass
class Predictor:
    """The map's `TileFunction`.

    It gives each layer's confidence. With three dates or more, it then gives as many planes again:
    the date with which each pixel of that layer was compared.
    """

    series: Series
    model: Model
    device: str
    calendar: Calendar
    layers: Sequence[LayerPlan]
    alpha: float

    def start(self, on_wait: Callable[[], None]) -> None:
        # Once a block this large has been freed, glibc reuses memory for a tile's arrays instead of
        # asking the system for new pages each time, which costs as much as the arithmetic.
        np.empty(31 * 2**20, np.uint8)
        series, bands = self.series, self.model.card.bands
        pixels = series.grid.width * series.grid.height * len(series.dates)
        self._engine = choose_engine(self.model, self.device, pixels, self._sample)
        self._usual_forest = usual_forests(series, self._engine, bands, lambda _: on_wait())

    def fingerprint(self) -> bytes:
        series = self.series
        dates = [(date.reader.scene, date.shift, date.baseline, date.haze) for date in series.dates]
        facts = dates, series.grid, self.model.card, self.calendar, self.alpha
        return repr(facts).encode() + bytes(self.model.graph.SerializeToString())

    def report(self) -> EngineReport:
        return EngineReport(self._engine.name, list(self._engine.notices))

    @property
    def planes(self) -> int:
        return len(self.layers) * (2 if len(self.series.dates) > 2 else 1)

    @property
    def tiling(self) -> Tiling:
        return Tiling.of(self.series.grid.window, self.model.card, len(self.series.dates))

    def __call__(self, tile: Window) -> list[Array]:
        context = self.tiling.context(tile)
        core = within(tile, context)
        dates = self.series.read(context)
        present = [pixels.present[core] for pixels in dates]
        if not any(map(np.any, present)):
            return []
        looks = self._look(dates, core)
        cover, changes = follow(looks, self.calendar)
        ever_present, ever_clear = (list(accumulate(m, or_)) for m in (present, looks.clear))

        confidences, references = [], []
        for layer in self.layers:
            date = layer.scenes[-1]
            has_data, is_clear = present[date], looks.clear[date]
            own = [c for c in changes if (c.kind, c.date) == (layer.kind, date)]
            if not KINDS[layer.kind].is_change:
                chance = cover[date]
            else:
                chances = [change.chance for change in own] or [np.zeros_like(cover[date])]
                chance = sum(chances[1:], chances[0])
                has_data, is_clear = (
                    has_data & ever_present[date - 1],
                    is_clear & ever_clear[date - 1],
                )
            percent = (100 * chance).astype(np.uint8)
            if not is_clear.all():
                percent[~is_clear], percent[~has_data] = OBSCURED, UNKNOWN
            confidences.append(percent)
            if len(dates) > 2:
                references.append(_compared_with(own, layer, percent.shape))
        return confidences + references

    def _sample(self) -> list[Array]:
        """A few fixed windows that hold ground, from each date in turn."""
        card = self.model.card
        side = card.window if card.fixed_window else _SAMPLE_SIDE
        images = []
        for number, window in enumerate(self.series.choose_sample(side, 2)):
            dates = self.series.read(Window(window.col_off, window.row_off, side, side))
            if clear := [pixels for pixels in dates if pixels.clear.any()]:
                images.append(clear[number % len(clear)].as_input(card.bands))
        return images

    def _look(self, dates: Sequence[Pixels], core: tuple[slice, slice]) -> Looks:
        @functools.lru_cache(_ENCODINGS_KEPT)
        def encode(date: int) -> Encoding:
            image = dates[date].as_input(self.model.card.bands)
            return self._engine.encode(image, features=len(dates) > 1)

        def loss(old: int, new: int) -> Array:
            forest = self._usual_forest(old, new)
            return self._engine.compare(encode(old), encode(new), forest, self.alpha)[core]

        cover = [encode(date).vegetation[core] for date in range(len(dates))]
        return Looks([pixels.clear[core] for pixels in dates], cover, loss)


def _compared_with(changes: Sequence[Change], layer: LayerPlan, shape: tuple[int, ...]) -> Array:
    dates = np.full(shape, layer.scenes[0], np.uint8)
    for change in changes:
        dates[change.chance > 0] = change.since
    return dates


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
