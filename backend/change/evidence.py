"""What the model sees in one tile, date by date, as evidence for the history."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ..arrays import ASSESSED, OBSCURED, UNKNOWN, Array
from ..imagery.radiometry import ndvi
from ..imagery.reader import Pixels
from ..imagery.series import Series
from ..inference.engines.engine import Encoding, Engine
from .history import SUREST, Comparison, Look
from .scene import SceneFacts
from .seasons import BROWNED, MAY_BE_LEAFLESS

_BROWN = 0.6  # NDVI, for a model that has no word on bare woods
# A pixel that has moved less than this is not worth the change stage's time.
_LEAST_NDVI_CHANGE, _LEAST_RED_RATIO = 0.05, 1.3
_CLOUDLESS, _UNMATCHED = 0.95, 2.0  # the share of a scene; log-odds
_WELL_KNOWN, _FAR_BRIGHTER = 3, 1.5  # looks; times as much red


@dataclass
class _Appearance:
    """How pixels look: on one date, or as the mean of several."""

    encoding: Encoding
    spectrum: dict[str, Array]  # red and NIR, where there are such bands


class TileEvidence:
    def __init__(
        self,
        series: Series,
        window: Window,
        engine: Engine,
        bands: Sequence[str],
        facts: SceneFacts,
        alpha: float,
    ) -> None:
        self.shape = window.height, window.width
        self._series, self._window, self._engine = series, window, engine
        self._bands, self._facts, self._alpha = bands, facts, alpha
        self._stretch: _Appearance | None = None
        self._run: _Appearance | None = None
        self._date = self._looks_taken = 0

    def look(self, date: int) -> Look:
        pixels = self._series.read_date(date, self._window)
        visibility = _visibility(pixels)
        if not pixels.clear.any():
            return Look(visibility, np.zeros(self.shape, np.float32))
        image = pixels.as_input(self._bands)
        encoding = self._engine.encode(image, features=len(self._series.dates) > 1)
        roles = ("red", "nir") if self._series.is_multispectral else ()
        self._date, self._pixels = date, pixels
        self._latest = _Appearance(encoding, {role: pixels.bands[role] for role in roles})
        season = self._facts.seasons[date]
        may_be_bare_wood = self._may_be_bare_wood() if season.has_bare_woods else None
        is_alike = self._series.dates[date].is_matched or not self._series.is_multispectral
        return Look(
            visibility,
            _log_odds(encoding.vegetation),
            may_be_bare_wood,
            season.is_settled,
            is_alike and season.is_settled,
        )

    def compare(self, wooded: Array, is_open: Array) -> Comparison:
        stretch, latest = self._stretch, self._latest
        if stretch is None:
            raise RuntimeError("no look has been added to compare with")
        usual = self._series.anchor if len(self._series.dates) > 2 else 0
        forests = self._facts.forests[[usual, self._date]]
        may_be_lost, may_be_gained = wooded, is_open & (latest.encoding.vegetation > 0.25)
        if stretch.spectrum:
            browning = ndvi(stretch.spectrum) - ndvi(latest.spectrum)
        if stretch.spectrum and self._engine.is_pointwise:
            old, new = stretch.spectrum["red"], latest.spectrum["red"]
            may_be_lost = wooded & _has_moved(browning, old, new)
            may_be_gained &= _has_moved(-browning, new, old)

        change = self._weigh(may_be_lost, stretch, latest, forests)
        if stretch.spectrum and self._looks_taken >= _WELL_KNOWN:
            # A wood that many looks agree on, and that is now plainly open and far brighter, is
            # gone. The change stage can doubt that where the ground is already green again.
            at = may_be_lost & (latest.spectrum["red"] > _FAR_BRIGHTER * stretch.spectrum["red"])
            was, now = (_log_odds(one.encoding.vegetation[at]) for one in (stretch, latest))
            change[at] = np.maximum(change[at], np.minimum(was, -now) - 1)
        gain = self._weigh(may_be_gained, latest, stretch, forests[::-1])
        seen, season = self._series.dates[self._date], self._facts.seasons[self._date]
        has_other_cause = seen.clear < _CLOUDLESS or not season.is_settled
        if stretch.spectrum and not seen.is_matched and has_other_cause:
            # It fits no other date, and the air between its clouds or turning leaves may be why.
            change, gain = (np.maximum(odds - _UNMATCHED, -SUREST) for odds in (change, gain))
        is_gain = (gain > 0) & (gain > change)
        np.copyto(change, gain, where=is_gain | ~wooded)

        if not any(season.dormant):
            return Comparison(change, is_gain)
        dormant = wooded & season.is_dormant(stretch.spectrum["nir"])
        is_wooded = (latest.encoding.vegetation > 0.5) & ~self._may_be_bare_wood()
        is_green = (browning < BROWNED) | season.is_plainly_green(self._pixels.bands)
        still_stands = (change < 0) & (is_green | is_wooded)
        is_felled = (change > 0) & season.is_plainly_felled(self._pixels.bands)
        return Comparison(change, is_gain, dormant, dormant & ~still_stands & ~is_felled)

    def add_to_stretch(self, weight: Array) -> None:
        self._looks_taken += 1
        if self._stretch is None:
            self._stretch = self._latest
        else:
            self._blend(self._stretch, self._latest, weight)

    def keep_for_run(self, where: Array) -> None:
        if self._run is None:
            self._run = self._latest
        else:
            self._blend(self._run, self._latest, where)

    def begin_stretch_from_run(self, where: Array) -> None:
        if self._stretch and self._run:
            self._blend(self._stretch, self._run, where)

    def _weigh(
        self, where: Array, before: _Appearance, after: _Appearance, forests: Array
    ) -> Array:
        """That cover was lost. It was not, outside the mask."""
        lost = np.full(self.shape, -SUREST, np.float32)
        if where.any():
            pair = before.encoding, after.encoding
            lost[where] = _log_odds(self._engine.compare_at(where, *pair, forests, self._alpha))
        return lost

    def _blend(self, mean: _Appearance, new: _Appearance, weight: Array) -> None:
        if weight.any():
            self._engine.blend(mean.encoding, new.encoding, weight)
            for role, values in mean.spectrum.items():
                values += weight * (new.spectrum[role] - values)

    def _may_be_bare_wood(self) -> Array:
        encoding = self._latest.encoding
        if encoding.leafless is not None:
            return np.asarray(encoding.leafless > MAY_BE_LEAFLESS)
        return np.asarray((encoding.vegetation < 0.5) & (ndvi(self._pixels.bands) < _BROWN))


def _visibility(pixels: Pixels) -> Array:
    visibility = np.full(pixels.present.shape, ASSESSED, np.uint8)
    visibility[pixels.obscured], visibility[~pixels.present] = OBSCURED, UNKNOWN
    return visibility


def _has_moved(browning: Array, old_red: Array, new_red: Array) -> Array:
    return np.asarray((browning > _LEAST_NDVI_CHANGE) | (new_red > _LEAST_RED_RATIO * old_red))


def _log_odds(chance: Array) -> Array:
    least = 1 / (1 + np.exp(SUREST))
    chance = chance.clip(least, 1 - least).astype(np.float32)
    return np.asarray(np.log(chance / (1 - chance)))
