"""Every layer's confidence for one tile."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise, permutations

import numpy as np
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..imagery.series import Series
from ..imagery.windows import within
from ..models.card import Card
from .engine import Engine
from .layers import CLEARING, VEGETATION, Layer
from .tiles import Tiling, padded

# A confidence is a percentage, or UNKNOWN for no data, or this for cloud, shadow and snow.
OBSCURED = 254
THRESHOLD = 50
_FEWEST_TREE_PIXELS = 20


class Predictor:
    """A pure function of the tile, and safe to share between threads."""

    def __init__(
        self,
        series: Series,
        engine: Engine,
        card: Card,
        layers: Sequence[Layer],
        on_progress: Callable[[float], None],
    ) -> None:
        self.tiling = Tiling.of(series.grid.window, card)
        self._series, self._engine, self._card, self._layers = series, engine, card, layers
        self._forests = self._usual_forests(on_progress)

    def __call__(self, tile: Window) -> list[Array]:
        context = self.tiling.context(tile)
        core = within(tile, context)
        dates = self._series.read(context)
        if not any(pixels.present[core].any() for pixels in dates):
            return [np.full((tile.height, tile.width), UNKNOWN, np.uint8)] * len(self._layers)

        cover: list[Array] = []
        losses: dict[tuple[int, ...], Array] = {}
        previous = None
        for index, pixels in enumerate(dates):
            encoding = self._engine.encode(pixels.as_input(self._card.bands))
            cover.append(encoding.vegetation[core])
            if previous:
                both = (dates[index - 1].clear & pixels.clear)[core]
                encodings = {index - 1: previous, index: encoding}
                for old, new in permutations(encodings):
                    loss = self._engine.compare(
                        encodings[old], encodings[new], self._forests[old, new]
                    )
                    losses[old, new] = loss[core] * both
            previous = encoding

        # The layers agree: what is lost was vegetation before, and is not vegetation after.
        for (_, bare), loss in losses.items():
            cover[bare] = np.minimum(cover[bare], 1 - loss)
        losses = {pair: np.minimum(loss, cover[pair[0]]) for pair, loss in losses.items()}

        confidences = []
        for layer in self._layers:
            if layer.kind == VEGETATION:
                chance = cover[layer.scenes[0]]
            else:
                chance = losses[layer.scenes if layer.kind == CLEARING else layer.scenes[::-1]]
            percent = (chance * (0 if layer.withheld else 100)).astype(np.uint8)
            seen = [dates[index] for index in layer.scenes]
            percent[np.any([pixels.obscured[core] for pixels in seen], 0)] = OBSCURED
            percent[~np.all([pixels.present[core] for pixels in seen], 0)] = UNKNOWN
            confidences.append(percent)
        return confidences

    def _usual_forests(self, on_progress: Callable[[float], None]) -> dict[tuple[int, ...], Array]:
        """For each pair of dates, either way round: the first's vegetation, as seen on both."""
        periods = list(pairwise(range(len(self._series.dates))))
        nothing = np.empty((2, len(self._card.bands), 0), np.float32)
        found = {pair: [nothing] for period in periods for pair in (period, period[::-1])}
        windows = self._series.sample_windows if periods and self._engine.uses_forest else []
        for number, window in enumerate(windows):
            on_progress(number / len(windows))
            dates = self._series.read(padded(window))
            images = [pixels.as_input(self._card.bands) for pixels in dates]
            trees = [self._engine.encode(image).vegetation > 0.5 for image in images]
            for old, new in found:
                where = trees[old] & dates[old].clear & dates[new].clear
                found[old, new].append(
                    np.stack([images[old][:, where], images[new][:, where]])[..., ::3]
                )
        pooled = {pair: np.concatenate(parts, 2) for pair, parts in found.items()}
        return {
            pair: np.median(values, 2) if values.shape[2] >= _FEWEST_TREE_PIXELS else nothing.sum(2)
            for pair, values in pooled.items()
        }
