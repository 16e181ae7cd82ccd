"""What the model finds of a whole scene on each date, from the series' fixed sample of it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from rasterio.windows import Window

from ..arrays import Array
from ..imagery.series import Series
from ..inference.engines.engine import Encoding, Engine
from ..inference.tiles import padded
from ..models.model import Model
from .periods import Calendar
from .seasons import MAY_BE_LEAFLESS, Season, SeasonSample, find_seasons

_FEWEST_TREE_PIXELS = 20


@dataclass(frozen=True)
class SceneFacts:
    seasons: Sequence[Season]
    forests: Array  # as from `usual_forests`

    @classmethod
    def of(
        cls, series: Series, model: Model, calendar: Calendar, on_wait: Callable[[], None]
    ) -> SceneFacts:
        if not series.is_multispectral:
            return cls([Season()] * len(series.dates), usual_forests(series, model))
        # Always on the reference engine, so that every machine finds the same.
        engine = Engine(model, "cpu")
        anchor = _encode_sample(series, model, engine, series.anchor)
        woods = anchor.vegetation > 0.5

        def leafless(date: int) -> Array:
            on_wait()
            clear = np.isfinite(series.spectra[date]["nir"])
            if anchor.leafless is None or not clear.any():
                return np.zeros(len(clear), bool)
            seen = anchor if date == series.anchor else _encode_sample(series, model, engine, date)
            return np.asarray(clear & (np.asarray(seen.leafless) > MAY_BE_LEAFLESS))

        grid = series.grid
        sample = SeasonSample(
            spectra=series.spectra,
            days=calendar.days,
            anchor=series.anchor,
            woods=woods,
            leafless=leafless,
            latitude=grid.latitude,
            hectares=grid.hectares(grid.width * grid.height),
        )
        return cls(find_seasons(sample), _medians(series, model.card.bands, woods))


def usual_forests(series: Series, model: Model) -> Array:
    """[dates, bands]: the median of the anchor's vegetation on each date, or 0 if there is none."""
    if not series.is_multispectral:
        return np.zeros((len(series.dates), len(model.card.bands)), np.float32)
    anchor = _encode_sample(series, model, Engine(model, "cpu"), series.anchor)
    return _medians(series, model.card.bands, anchor.vegetation > 0.5)


def _medians(series: Series, bands: Sequence[str], woods: Array) -> Array:
    forests = np.zeros((len(series.dates), len(bands)), np.float32)
    for forest, spectra in zip(forests, series.spectra, strict=True):
        seen = woods & np.isfinite(spectra["nir"])
        if seen.sum() >= _FEWEST_TREE_PIXELS:
            forest[:] = [np.median(spectra[band][seen]) if band in spectra else 0 for band in bands]
    return np.asarray(forests.clip(0))


def _encode_sample(series: Series, model: Model, engine: Engine, date: int) -> Encoding:
    """For the pixels of `series.spectra`."""
    card = model.card
    cover, leafless = [], []
    for window in series.sample_windows:
        whole = Window(window.col_off, window.row_off, card.window, card.window)
        pixels = series.read_date(date, whole if card.fixed_window else padded(window))
        encoding = engine.encode(pixels.as_input(card.bands), features=False)
        cover.append(_fitted(encoding.vegetation * pixels.clear, window))
        if encoding.leafless is not None:
            leafless.append(_fitted(encoding.leafless, window))
    return Encoding(series.thinned(cover), None, series.thinned(leafless) if leafless else None)


def _fitted(values: Array, window: Window) -> Array:
    """Cropped to the window's size, or padded to it with 0."""
    rows, columns = window.height, window.width
    return np.pad(values, ((0, rows), (0, columns)))[:rows, :columns]
