"""The planes of one tile: every layer's confidence, and the dates of its changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import rasterio.features
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array, label
from ..contract.kinds import KINDS
from ..imagery.series import Series
from ..imagery.windows import within
from ..inference.engines import EngineReport
from ..inference.engines.engine import choose_engine
from ..inference.tiles import Tiling
from ..models.model import Model
from .evidence import TileEvidence
from .history import THRESHOLD, History, follow
from .periods import Calendar, LayerPlan
from .scene import SceneFacts

_SAMPLE_SIDE = 256
_DATE_BYTES = 3  # of two dates
_SMALLEST_DATED = 48  # pixels: less of a patch than this is not given dates of its own


@dataclass
class Predictor:
    """The map's `TileFunction`.

    Its first planes are the layers' confidences, or where a pixel is not assessed the reason.
    With three dates or more, the bytes of each change's dates follow.
    """

    series: Series
    model: Model
    device: str
    calendar: Calendar
    facts: SceneFacts
    layers: Sequence[LayerPlan]
    alpha: float

    def start(self, on_wait: Callable[[], None]) -> None:
        # Once a block this large has been freed, glibc reuses memory for a tile's arrays instead of
        # asking the system for new pages each time, which costs as much as the arithmetic.
        np.empty(31 * 2**20, np.uint8)
        pixels = self.series.grid.width * self.series.grid.height * len(self.series.dates)
        self._engine = choose_engine(self.model, self.device, pixels, self._sample)

    def fingerprint(self) -> bytes:
        series = self.series
        dates = [(date.reader.scene, date.shift, date.correction) for date in series.dates]
        facts = dates, series.grid, self.model.card, self.calendar, self.alpha
        return repr(facts).encode() + bytes(self.model.graph.SerializeToString())

    def report(self) -> EngineReport:
        return EngineReport(self._engine.name, list(self._engine.notices))

    @property
    def planes(self) -> int:
        return len(self.layers) + _DATE_BYTES * len(self._dated_layers)

    @property
    def tiling(self) -> Tiling:
        return Tiling.of(self.series.grid.window, self.model.card, len(self.calendar.ends))

    def __call__(self, tile: Window) -> list[Array]:
        context = self.tiling.context(tile)
        bands = self.model.card.bands
        evidence = TileEvidence(self.series, context, self._engine, bands, self.facts, self.alpha)
        history = follow(evidence, self.calendar)
        core = within(tile, context)
        if (history.vegetation_visibility[:, *core] == UNKNOWN).all():
            return []
        planes = [_confidence(history, layer, core) for layer in self.layers]
        for layer in self._dated_layers:
            dates = _patch_dates(history, layer)[core]
            planes += [(dates >> 8 * byte).astype(np.uint8) for byte in range(_DATE_BYTES)]
        return planes

    @property
    def _dated_layers(self) -> list[LayerPlan]:
        is_series = len(self.calendar.dates) > 2
        return [layer for layer in self.layers if is_series and KINDS[layer.kind].is_change]

    def _sample(self) -> list[Array]:
        """A few fixed windows that hold ground, from each of the clearest dates in turn."""
        card, series = self.model.card, self.series
        side = card.window if card.fixed_window else _SAMPLE_SIDE
        clearest = np.argsort([-date.clear for date in series.dates], kind="stable")
        images = []
        for number, place in enumerate(series.choose_sample(side, 2)):
            window = Window(place.col_off, place.row_off, side, side)
            pixels = series.read_date(clearest[number % len(clearest)], window)
            if pixels.clear.any():
                images.append(pixels.as_input(card.bands))
        return images


def read_dates(
    read: Callable[[int, Window], Array], window: Window, layers: Sequence[LayerPlan], plane: int
) -> Array:
    """Joins the planes that hold the dates of the change whose confidence is in `plane`."""
    earlier = sum(KINDS[layer.kind].is_change for layer in layers[:plane])
    first = len(layers) + _DATE_BYTES * earlier
    parts = [read(first + byte, window).astype(np.int32) for byte in range(_DATE_BYTES)]
    return np.asarray(sum(part << 8 * byte for byte, part in enumerate(parts)))


def _confidence(history: History, layer: LayerPlan, core: tuple[slice, slice]) -> Array:
    if KINDS[layer.kind].is_change:
        percent, visibility = history.changes[layer.kind], history.change_visibility
    else:
        percent, visibility = history.vegetation, history.vegetation_visibility
    percent, visibility = percent[layer.number][core], visibility[layer.number][core]
    return np.asarray(np.maximum(percent, visibility))


def _patch_dates(history: History, layer: LayerPlan) -> Array:
    """The dates of each changed pixel, evened out over its patch.

    A coupe that took weeks to fell is split by date. But a faint rim is seen a scene later than
    the middle of its gap, and that must not make a patch of its own.
    """
    dates: Array = history.dates[layer.kind][layer.number]
    changed = history.changes[layer.kind][layer.number] >= THRESHOLD
    if not changed.any() or np.ptp(dates[changed]) == 0:
        return dates
    # GDAL merges a part only into one that is large enough already, so start small.
    for size in (3, 6, 12, 24, _SMALLEST_DATED):
        np.copyto(dates, rasterio.features.sieve(dates, size, mask=changed), where=changed)
    patches, sizes = label(changed)
    small = changed & (sizes < 2 * _SMALLEST_DATED)[patches]
    dates[small] = _commonest(patches[small], dates[small])
    return dates


def _commonest(groups: Array, values: Array) -> Array:
    """For each value, the commonest of its group."""
    pairs, counts = np.unique(np.stack([groups, values]), axis=1, return_counts=True)
    rarest_first = pairs[:, np.argsort(counts, kind="stable")]
    commonest = np.zeros(groups.max(initial=0) + 1, values.dtype)
    commonest[rarest_first[0]] = rarest_first[1]  # the last to be assigned stays
    return np.asarray(commonest[groups])
