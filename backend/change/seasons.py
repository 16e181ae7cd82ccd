"""Which woods are out of leaf on which dates, in winter or in a dry season.

Bare crowns look much like a clear-fell, pixel by pixel. But leaves fall from all the woods of a
kind at once, and only at some times of year. So woods are put in types by their NIR, which runs
from dark conifers to bright broadleaves, and a type that has browned as a whole is dormant.
"""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..imagery.radiometry import Spectra, ndvi
from ..io.dates import TimeOfYear, time_of_year

_TYPE_EDGES = np.array([0.17, 0.21, 0.26, 0.32], np.float32)  # of NIR, in leaf
_BROADLEAF_NIR = 0.26
_TYPES = len(_TYPE_EDGES) + 1
_FEWEST_PIXELS = 30
BROWNED = 0.12  # a fall in NDVI
MAY_BE_LEAFLESS = 0.25  # by the model; a false alarm only leaves ground unassessed
_SAME_SEASON = 45  # days
# Where leaves may be down, a few browned woods show that they are. Elsewhere it takes most of them.
_BROWNED_SHARE_IF_TEMPERATE, _BROWNED_SHARE = 0.15, 0.5
_LEAFLESS_SHARE_IF_TEMPERATE, _LEAFLESS_SHARE = 0.05, 0.4
_TOO_LARGE_TO_FELL = 2000  # hectares


@dataclass(frozen=True)
class Season:
    """How one date's woods stand."""

    dormant: tuple[bool, ...] = (False,) * _TYPES
    has_bare_woods: bool = False  # brown ground may then be a wood
    is_settled: bool = True  # no leaves are coming or going, so it can confirm a change
    bare_ndvi: float = -1.0  # the least that the dormant woods have
    bare_red: float = 1.0  # and the most

    def is_dormant(self, nir_in_leaf: Array) -> Array:
        return np.asarray(np.array(self.dormant)[np.digitize(nir_in_leaf, _TYPE_EDGES)])

    def is_plainly_green(self, bands: Mapping[str, Array]) -> Array:
        """Far greener than the dormant woods, as conifers are though winter dulls them."""
        return np.asarray((ndvi(bands) > self.bare_ndvi + 0.15) & (self.bare_ndvi > 0))

    def is_plainly_felled(self, bands: Mapping[str, Array]) -> Array:
        """Far browner and brighter than any dormant wood, and not grey as snow or haze is."""
        is_brown = (ndvi(bands) < self.bare_ndvi - 0.08) & (bands["blue"] < 0.75 * bands["red"])
        return np.asarray(is_brown & (bands["red"] > 1.2 * self.bare_red))


@dataclass(frozen=True)
class SeasonSample:
    """What the seasons are judged by."""

    spectra: Sequence[Spectra]
    days: Sequence[datetime.date | None]  # None where only the year is known, or not even that
    anchor: int
    woods: Array  # which pixels are, on the anchor date
    leafless: Callable[[int], Array]  # the pixels of a date that the model takes for bare woods
    latitude: float | None
    hectares: float  # of the whole scene


def find_seasons(sample: SeasonSample) -> list[Season]:
    woods = _lasting_woods(sample)
    return [_season(sample, woods, date) for date in range(len(sample.spectra))]


def _season(sample: SeasonSample, woods: Array, date: int) -> Season:
    when = time_of_year(sample.days[date], sample.latitude)
    if when is TimeOfYear.SUMMER:
        return Season()
    is_temperate = when is not TimeOfYear.UNKNOWN
    least_browned = _BROWNED_SHARE_IF_TEMPERATE if is_temperate else _BROWNED_SHARE
    least_leafless = _LEAFLESS_SHARE_IF_TEMPERATE if is_temperate else _LEAFLESS_SHARE

    anchor, spectra = sample.spectra[sample.anchor], sample.spectra[date]
    seen = woods & np.isfinite(spectra["nir"])
    greenness = ndvi(spectra)[seen]
    browned = ndvi(anchor)[seen] - greenness > BROWNED
    types = np.digitize(anchor["nir"][seen], _TYPE_EDGES)
    in_anchors_season = _is_same_season(sample.days[date], sample.days[sample.anchor])

    def is_dormant(members: Array) -> bool:
        if members.sum() >= _FEWEST_PIXELS:
            return bool(browned[members].mean() > least_browned)
        if len(browned) >= _FEWEST_PIXELS:
            return bool(browned.mean() > least_browned)
        # There is only the calendar to go by.
        return when is TimeOfYear.WINTER and not in_anchors_season

    dormant = tuple(is_dormant(types == number) for number in range(_TYPES))
    if not is_temperate and _has_dry_broadleaves(sample, date):
        is_broadleaved = [0, *_TYPE_EDGES] >= np.float32(_BROADLEAF_NIR)
        dormant = tuple((is_broadleaved | dormant).tolist())
    # Ground that is as brown in every season is dry grass or scrub, whatever it looks like.
    may_all_be_bare = when is TimeOfYear.WINTER if is_temperate else not _spans_seasons(sample)
    has_bare_woods = any(dormant)
    if may_all_be_bare and not has_bare_woods:
        has_bare_woods = (
            sample.leafless(date).sum() > least_leafless * np.isfinite(spectra["nir"]).sum()
        )
    is_settled = not any(dormant) and (in_anchors_season or not is_temperate)
    if browned.sum() < _FEWEST_PIXELS:
        return Season(dormant, bool(has_bare_woods), is_settled)
    # Browned conifers may be the very felling, so broadleaves show what bare crowns look like.
    if (bare := browned & (anchor["nir"][seen] > _BROADLEAF_NIR)).sum() >= _FEWEST_PIXELS:
        browned = bare
    bare_ndvi = float(np.quantile(greenness[browned], 0.25))
    bare_red = float(np.quantile(spectra["red"][seen][browned], 0.75))
    return Season(dormant, bool(has_bare_woods), is_settled, bare_ndvi, bare_red)


def _has_dry_broadleaves(sample: SeasonSample, date: int) -> bool:
    """In a mixed tropical forest too few woods brown to tell by, so the model's eye decides."""
    anchor, spectra = sample.spectra[sample.anchor], sample.spectra[date]
    seen = sample.woods & (anchor["nir"] > _BROADLEAF_NIR) & np.isfinite(spectra["nir"])
    browned = seen & (ndvi(anchor) - ndvi(spectra) > BROWNED)
    if browned.sum() < max(_BROWNED_SHARE_IF_TEMPERATE * seen.sum(), _FEWEST_PIXELS):
        return False
    return bool(sample.leafless(date)[browned].mean() > 0.3)


def _lasting_woods(sample: SeasonSample) -> Array:
    """The anchor's woods, less any that are brown at the same time of year: those were felled."""
    anchor_day = sample.days[sample.anchor]
    if anchor_day is None:
        return sample.woods
    in_leaf = ndvi(sample.spectra[sample.anchor])
    greenest: dict[int, Array] = {}  # by year
    for date, (day, spectra) in enumerate(zip(sample.days, sample.spectra, strict=True)):
        if day and date != sample.anchor and _is_same_season(day, anchor_day):
            year = round((day - anchor_day).days / 365.25)
            greenest[year] = np.fmax(greenest.get(year, np.nan), ndvi(spectra))
    may_be_felled = sample.woods
    if time_of_year(anchor_day, sample.latitude) in (TimeOfYear.TURNING, TimeOfYear.WINTER):
        # Leaves come and go by the week then, and one spring is later than another.
        may_be_felled = sample.woods & (sample.spectra[sample.anchor]["nir"] < _BROADLEAF_NIR)
        greenest.pop(0, None)
    lasting = sample.woods.copy()
    for greenness in greenest.values():
        lasting &= ~(may_be_felled & (in_leaf - greenness > BROWNED))
    lost_hectares = (sample.woods & ~lasting).mean() * sample.hectares
    if lasting.sum() < sample.woods.sum() / 2 and lost_hectares > _TOO_LARGE_TO_FELL:
        return sample.woods  # the rains were late in one of those years
    return lasting


def _spans_seasons(sample: SeasonSample) -> bool:
    first = sample.days[0]
    return first is not None and any(
        day and not _is_same_season(day, first, 2 * _SAME_SEASON) for day in sample.days
    )


def _is_same_season(
    first: datetime.date | None, second: datetime.date | None, days: int = _SAME_SEASON
) -> bool:
    if first is None or second is None:
        return False
    apart = abs((first - second).days) % 365.25
    return min(apart, 365.25 - apart) <= days
