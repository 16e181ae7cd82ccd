"""Picks one scene a year: clear over the area, in full leaf, and at about the same season."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from ..contract.errors import CoppiceError
from ..io.dates import as_day
from .area import Area
from .grid import Grid
from .scenes import Scene
from .series import Series
from .windows import spread

MOST_SCENES = 2000
_LEAST_CLEAR = 0.3
_BARE = 0.1  # this far under the usual NDVI, and out of season, a scene is no use
_SEASON_DAYS = 75
# What each fault costs, beside a scene that is wholly under cloud.
_A_DAY_OUT_OF_SEASON = 0.002
_A_DAY_LATER = 0.0003  # a gap greens over as the summer goes on
_LESS_NDVI = 2.0


@dataclass(frozen=True)
class Candidate:
    scene: Scene
    clear: float  # the share of the area
    green: float  # the usual NDVI of the whole scene, since the area itself may have been felled
    chosen: bool = False

    @property
    def day(self) -> datetime.date:
        return as_day(str(self.scene.date))

    @property
    def day_of_year(self) -> int:
        return self.day.timetuple().tm_yday


def within_years(scenes: Sequence[Scene], years: str) -> list[Scene]:
    span = parse_years(years)
    for scene in scenes:
        if not scene.date:
            raise CoppiceError("years_need_dates", name=scene.name)
    if inside := [scene for scene in scenes if int(str(scene.date)[:4]) in span]:
        return inside
    raise CoppiceError("no_clear_scenes", years=years)


def choose_yearly(
    scenes: Sequence[Scene], grid: Grid, area: Area, on_progress: Callable[[float], None]
) -> list[Candidate]:
    """Every scene, with the chosen ones marked."""
    windows = _sample_of(area)
    candidates: list[Candidate] = []
    for scene in scenes:
        on_progress(len(candidates) / len(scenes))
        series = Series([scene], grid, ("red", "green", "nir"))
        candidates.append(Candidate(scene, _clear_share(series, windows, area), _greenness(series)))
    usable = [candidate for candidate in candidates if candidate.clear >= _LEAST_CLEAR]
    years = sorted({candidate.day.year for candidate in usable})
    full_leaf = float(np.quantile([candidate.green for candidate in usable] or [0], 0.8))

    def cost(candidate: Candidate, season: int) -> float:
        day = candidate.day_of_year
        timing = _A_DAY_OUT_OF_SEASON * abs(day - season) + _A_DAY_LATER * day
        return 1 - candidate.clear + _LESS_NDVI * max(full_leaf - candidate.green, 0) + timing

    def best_for(season: int) -> tuple[float, list[Candidate]]:
        each = ([c for c in usable if c.day.year == year] for year in years)
        best = [min(options, key=lambda c: cost(c, season)) for options in each]
        return sum(cost(candidate, season) for candidate in best), best

    season = min(range(1, 366, 5), key=lambda season: best_for(season)[0])
    chosen = [
        candidate
        for candidate in best_for(season)[1]
        if abs(candidate.day_of_year - season) <= _SEASON_DAYS
        or candidate.green >= full_leaf - _BARE
    ]
    return [replace(c, chosen=any(c is other for other in chosen)) for c in candidates]


def missing_years(candidates: Sequence[Candidate]) -> list[int]:
    """Those between the first scene and the last that have none chosen."""
    span = range(candidates[0].day.year, candidates[-1].day.year + 1)
    return sorted(set(span) - {c.day.year for c in candidates if c.chosen})


def parse_years(years: str) -> range:
    """From text such as "2016-2021", in which both ends count."""
    found = re.fullmatch(r"(\d{4})(?:\s*(?:[-\u2013:,]|to)\s*(\d{4}))?", years.strip())
    if not found or not (span := range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise CoppiceError("bad_years", value=years)
    return span


def _sample_of(area: Area) -> list[Window]:
    """A scattered area, such as a few stands, needs a closer look to be found at all."""
    whole = area.window
    for count in (4, 16, 64, 256):
        windows = [
            Window(w.col_off + whole.col_off, w.row_off + whole.row_off, w.width, w.height)
            for w in spread(whole.width, whole.height, 128, count)
        ]
        if len(windows := list(filter(area.touches, windows))) >= 8:
            break
    return windows[:: len(windows) // 17 + 1] or [whole]


def _clear_share(series: Series, windows: Sequence[Window], area: Area) -> float:
    clear = [series.read(window)[0].clear[area.mask(window)] for window in windows]
    return float(sum(map(np.count_nonzero, clear)) / max(sum(map(len, clear)), 1))


def _greenness(series: Series) -> float:
    """0 where there is no NIR to tell by."""
    values = [np.zeros(1)]
    for window in series.sample_windows:
        (pixels,) = series.read(window)
        red, nir = (pixels.bands[role][pixels.clear] for role in ("red", "nir"))
        values.append((nir - red) / (np.abs(nir + red) + 1e-6))
    return float(np.median(np.concatenate(values)))
