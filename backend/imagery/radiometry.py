"""Brings every date's reflectance to that of one anchor date, with its haze taken off.

All that is fitted here is fitted to `Spectra`: the same few thousand pixels of each date.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from .reader import Pixels

MICRONS = {"blue": 0.49, "green": 0.56, "red": 0.665, "nir": 0.84, "swir1": 1.61, "swir2": 2.19}
_VISIBLE = ("blue", "green", "red")
Spectra = Mapping[str, Array]  # by role, with NaN where the pixel is not clear

_CLEAR_BLUE = 0.025  # the darkest plants of a corrected scene lie under this
_BROWN = 0.65  # the blue of soil and slash, as a share of their red
_DIMMING = 1.5  # blue light lost for each unit added; clean air takes more, and thin haze less
_FALL_OFF = 3.75  # between air's fourth power of the wavelength and dust's first

# The darkest tenth of the plants in a usual scene with woods, and how far one is moved to match.
_DARK_PLANTS = {"blue": 0.014, "green": 0.030, "red": 0.016}
_MOST_LEVELLING = 0.015

_FEWEST_PIXELS = 30
_REFITS = 8
# What air and sun can do to a wood. Anything more is a change on the ground.
_REDDEST_HAZE = 0.008  # red added, beyond the blue that is
_CLEAN_AIR_RED = 0.33  # as a share of the blue that it adds
_NIR_GAINS = (0.6, 1 / 0.6)
_WORST_FIT = 0.3  # the relative error that is left on unchanged ground, for each unit of its share


@dataclass(frozen=True)
class Correction:
    """A gain and an offset for each band."""

    gains: Mapping[str, float]
    offsets: Mapping[str, float]

    def of(self, spectra: Spectra) -> dict[str, Array]:
        if not self.gains:
            return dict(spectra)
        return {r: values * self.gains[r] + self.offsets[r] for r, values in spectra.items()}

    def apply(self, pixels: Pixels) -> Pixels:
        return replace(pixels, bands=self.of(pixels.bands))

    def then(self, other: Correction) -> Correction:
        if not self.gains or not other.gains:
            return self if self.gains else other
        gains = {role: gain * other.gains[role] for role, gain in self.gains.items()}
        offsets = {r: v * other.gains[r] + other.offsets[r] for r, v in self.offsets.items()}
        return Correction(gains, offsets)


UNCORRECTED = Correction({}, {})


def ndvi(bands: Mapping[str, Array]) -> Array:
    red, nir = np.maximum(bands["red"], 0.005), np.maximum(bands["nir"], 0.005)
    return np.asarray((nir - red) / (nir + red))


def measure_haze(spectra: Spectra) -> float:
    """The reflectance that the air adds to blue, by the darkest of the scene's plants."""
    is_plant = spectra["nir"] > 2.5 * np.maximum(spectra["red"], 0.02)
    if is_plant.sum() <= 0.02 * np.isfinite(spectra["nir"]).sum():
        return 0.0
    blue, red = (float(np.quantile(spectra[role][is_plant], 0.1)) for role in ("blue", "red"))
    excess = blue - max(_CLEAR_BLUE, _BROWN * red)  # felled ground is paler too, but not bluer
    return max(excess, 0) / (1 - _DIMMING * _CLEAR_BLUE)


def without_haze(blue: float) -> Correction:
    """Dark-object subtraction."""
    if not blue:
        return UNCORRECTED
    gains, offsets = {}, {}
    for role, microns in MICRONS.items():
        wavelength = microns / MICRONS["blue"]
        # The air that adds light of its own also dims the ground behind it.
        gains[role] = 1 / (1 - min(_DIMMING * blue, 0.3) / wavelength)
        offsets[role] = -blue * wavelength**-_FALL_OFF * gains[role]
    return Correction(gains, offsets)


def levelling(spectra: Spectra) -> Correction:
    """Brings the scene's darkest plants to a standard colour.

    Atmospheric corrections differ by as much as a wood does from a meadow. The move is bounded,
    since where there is no wood the darkest plants are crops. Only haze makes them bluer
    than those, and widens the bound.
    """
    is_plant = ndvi(spectra) > 0.55
    if is_plant.sum() < max(0.02 * np.isfinite(spectra["nir"]).sum(), _FEWEST_PIXELS):
        return UNCORRECTED
    dark = {role: np.quantile(spectra[role][is_plant], 0.1) for role in _DARK_PLANTS}
    most = _MOST_LEVELLING + max(dark["blue"] - _CLEAR_BLUE, 0)
    offsets = dict.fromkeys(MICRONS, 0.0)
    for role, usual in _DARK_PLANTS.items():
        offsets[role] = -float(np.clip(dark[role] - usual, -_MOST_LEVELLING, most))
    return Correction(dict.fromkeys(MICRONS, 1.0), offsets)


def gentler(first: Correction, second: Correction) -> Correction:
    """The first levelling, darkening no band further than the second does."""
    if not first.gains or not second.gains:
        return first
    offsets = {
        role: max(offset, min(second.offsets[role], 0)) for role, offset in first.offsets.items()
    }
    return Correction(first.gains, offsets)


def choose_anchor(dates: Sequence[Spectra], is_summer: Array) -> int:
    """The most usual and least hazy of the clearest dates in full leaf.

    Leaf comes before clear sky: with a bare anchor, no wood could be seen to lose its leaves.
    """
    clear = np.array([np.isfinite(spectra["nir"]).sum() for spectra in dates])
    # The soil-adjusted index, as NDVI is highest in shade and after too strong a correction.
    clearest = _savi(dates[int(clear.argmax())])
    leaf = np.full(len(dates), -np.inf)
    for date, spectra in enumerate(dates):
        greener = _savi(spectra) - clearest  # on the same ground, whatever the clouds leave of it
        if np.isfinite(greener).sum() >= max(0.05 * clear.max(), _FEWEST_PIXELS):
            leaf[date] = np.nanmedian(greener) + np.nanmedian(clearest)
    if np.isfinite(leaf).sum() < 2:
        return int(clear.argmax())
    fullest = np.quantile(leaf[np.isfinite(leaf)], 0.9)
    in_leaf = leaf >= fullest - 0.15 * abs(fullest)
    if (in_leaf & is_summer).any():  # young leaves are greener still, but not what is usual
        in_leaf &= is_summer
    candidates = np.asarray(in_leaf & (clear >= 0.8 * clear[in_leaf].max())).nonzero()[0]
    darkest = np.array(
        [[np.nanquantile(dates[int(date)][role], 0.25) for role in _VISIBLE] for date in candidates]
    )
    unusual = np.abs(darkest - np.median(darkest, 0)).sum(1)
    hazy = np.abs(darkest[:, 0] - 0.02)
    return int(candidates[np.argmin(unusual + 0.5 * hazy)])


def match(date: Spectra, anchor: Spectra) -> Correction | None:
    """What makes `date` look like `anchor`, fitted on the woods that are alike on both.

    None where too few are, as when they were felled or are out of leaf: a fit would undo that.
    """
    roles, is_seen = list(anchor), np.isfinite(date["nir"])
    plants, woods = _plants_and_woods(anchor)
    # Where most of the dark woods were felled, any plants that are unchanged will have to do.
    for ground, share in ((woods & is_seen, 0.5), (plants & is_seen, 0.25)):
        if ground.sum() >= _FEWEST_PIXELS:
            given, wanted = (np.stack([s[role][ground] for role in roles]) for s in (date, anchor))
            if fit := _match_on(share, given, wanted, roles):
                return fit
    return None


def _match_on(share: float, given: Array, wanted: Array, roles: Sequence[str]) -> Correction | None:
    """`given` and `wanted` are [roles, pixels], of which this share is taken as unchanged."""
    is_visible = np.isin(roles, _VISIBLE)
    red, blue, nir = (roles.index(role) for role in ("red", "blue", "nir"))

    # Felling and leaf fall add red, so the fit starts from the pixels that gained the least.
    reddening = (given[red] - wanted[red]) - (given[blue] - wanted[blue])
    unchanged = reddening <= np.quantile(reddening, share)
    for _ in range(_REFITS):
        gains, offsets = _fit(given[:, unchanged], wanted[:, unchanged], is_visible)
        fitted = given * gains[:, None] + offsets[:, None]
        errors = np.sqrt(np.square((fitted - wanted) / (np.abs(wanted) + 0.02)).mean(0))
        worst = np.quantile(errors, share)
        unchanged = errors <= worst

    mean_given, mean_wanted = given[:, unchanged].mean(1), wanted[:, unchanged].mean(1)
    added = mean_given - mean_wanted
    is_air = min(added[blue], 0) - _REDDEST_HAZE < added[red] < max(added[blue], 0) + _REDDEST_HAZE
    is_sun = _NIR_GAINS[0] * mean_wanted[nir] < mean_given[nir] < _NIR_GAINS[1] * mean_wanted[nir]
    # Haze hardly dims NIR, and a low sun adds no red. Leaf fall does both.
    browning = added[red] - _CLEAN_AIR_RED * added[blue]
    dimming = np.log(mean_wanted[nir] / mean_given[nir])
    is_leaves = abs(browning) > 0.01 and dimming * np.sign(browning) > 0.2
    if is_leaves or not (is_air and is_sun and worst < _WORST_FIT * share):
        return None
    return Correction(
        dict(zip(roles, gains.tolist(), strict=True)),
        dict(zip(roles, offsets.tolist(), strict=True)),
    )


def _savi(spectra: Spectra) -> Array:
    return np.asarray((spectra["nir"] - spectra["red"]) / (spectra["nir"] + spectra["red"] + 0.5))


def _plants_and_woods(spectra: Spectra) -> tuple[Array, Array]:
    """The green pixels, and the darker of those. Where few are green, all that are clear."""
    is_green = ndvi(without_haze(measure_haze(spectra)).of(spectra)) > 0.55
    if is_green.sum() < 4 * _FEWEST_PIXELS:
        return (np.isfinite(spectra["nir"]),) * 2
    darkest = np.quantile(spectra["green"][is_green], 0.1)
    return is_green, is_green & (spectra["green"] < darkest + 0.025)


def _fit(given: Array, wanted: Array, is_visible: Array) -> tuple[Array, Array]:
    """Each band's gain and offset, which match its mean and its spread.

    Woods vary too little to settle both. Air mostly adds to the visible bands and the sun mostly
    scales the infrared ones, so the fit leans that way.
    """
    mean_given, mean_wanted = given.mean(1), wanted.mean(1)
    added = (mean_given - mean_wanted).clip(-0.1, 0.1)  # and what adds light dims the ground too
    usual = np.where(is_visible, np.exp(2 * added), mean_wanted.clip(0.01) / mean_given.clip(0.01))
    lean = np.where(is_visible, 0.02, 0.1) ** 2
    gains = np.sqrt((wanted.var(1) + lean * usual**2) / (given.var(1) + lean))
    return gains, mean_wanted - gains * mean_given
