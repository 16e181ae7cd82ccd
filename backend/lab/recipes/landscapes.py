"""Training pairs for reflectance, composed from real spectra in realistic shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...training.pairs import ImagePair, forest_medians
from ...training.synthesis import shapes
from .sensors import observe

SIZE = 48
_RED, _NIR = 2, 3
_VIGOUR = np.array([0, 0.25, 0, 1, 0.6, 0.5], np.float32)  # how each band follows NIR
_BROADLEAF = np.array([0, 0.15, -0.1, 1, 0.5, 0.3], np.float32)  # the same, in a denser crown

# Blue, green, red, NIR, SWIR 1 and SWIR 2 of covers that the labelled spectra lack. These are
# typical values, not measurements, and every use varies them.
_BARE_CROWNS = np.array([0.033, 0.048, 0.062, 0.17, 0.21, 0.13], np.float32)
_AUTUMN_CROWNS = np.array([0.028, 0.065, 0.080, 0.30, 0.19, 0.09], np.float32)
_SLASH = np.array([0.045, 0.065, 0.085, 0.21, 0.24, 0.15], np.float32)
_CHAR = np.array([0.035, 0.045, 0.055, 0.11, 0.18, 0.16], np.float32)
_WATER = np.array([0.030, 0.040, 0.028, 0.02, 0.01, 0.007], np.float32)


@dataclass(frozen=True)
class Spectra:
    """Groups of real spectra, each [points, dates, bands]. Every group is drawn equally often."""

    forest: Sequence[Array]
    open_land: Sequence[Array]
    felled: Array  # [points, standing and felled, bands]


@dataclass(frozen=True)
class Landscape:
    dates: Array  # [2, rows, columns, bands]
    forest: Array  # the share of each pixel under trees, or NaN
    in_autumn: tuple[bool, ...] = (False, False)


def paint(rng: Generator, spectra: Spectra) -> Landscape:
    """Stands, fields and roads on two dates, between which only seasons and crops change."""
    plain = rng.random() < 0.2  # coarse pixels show no canopy
    wooded = rng.choice([0.1, 0.5, 0.8, 1.0], p=[0.15, 0.35, 0.3, 0.2])
    leaf_fall = np.where(rng.random(2) < 0.15, rng.uniform(0.2, 1.3, 2).clip(0, 1), 0)
    is_autumn = rng.random() < 0.4
    crowns = _vary(rng, _AUTUMN_CROWNS if is_autumn else _BARE_CROWNS)
    main_stand = _forest(rng, spectra)

    dates = np.empty((2, SIZE, SIZE, 6), np.float32)
    forest = np.empty((SIZE, SIZE), np.float32)
    for layer in range(rng.integers(2, 8)):
        is_forest = bool(rng.random() < wooded)
        if is_forest:
            alike = rng.random() < 0.6
            spectrum = main_stand * _tint(rng, 0.5) if alike else _forest(rng, spectra)
            deciduous = rng.uniform(0.7, 1) if layer == 0 or rng.random() < 0.7 else 0
            spectrum = spectrum + (leaf_fall * deciduous)[:, None] * (crowns - spectrum)
            roughness = 0.01 if plain else rng.uniform(0.03, 0.16)
        else:
            spectrum, roughness = _open_land(rng, spectra), rng.uniform(0.005, 0.05)
        where = _parcel(rng, is_forest) if layer else np.ones((SIZE, SIZE), bool)
        dates[:, where], forest[where] = _texture(rng, spectrum, roughness)[:, where], is_forest

    for date, fallen in zip(dates, leaf_fall, strict=True):
        # Without leaves, what lies under the crowns shows through.
        floor = fallen * rng.uniform(0, 0.3) * shapes.field(rng, SIZE, rng.uniform(2, 6))
        date *= np.exp(floor * forest)[..., None]

    for _ in range(rng.integers(3)):
        road = _shares(shapes.track(rng, 3 * SIZE, int(rng.integers(1, 7))))
        dates += road[..., None] * (_ground(rng, spectra) * _tint(rng, 1) - dates)
        forest *= 1 - road
    return Landscape(dates, forest, tuple((leaf_fall > 0) & is_autumn))


def compose(rng: Generator, landscape: Landscape, spectra: Spectra) -> ImagePair:
    """Fell part of the second date's forest, and see both dates through a sensor."""
    dates, standing = landscape.dates.copy(), landscape.forest
    felled = np.zeros((SIZE, SIZE), np.float32)
    for _ in range(rng.choice(3, p=[0.3, 0.45, 0.25])):
        outline, small = _felling(rng)
        share = np.minimum(_shares(outline), np.nan_to_num(standing) - felled).clip(0)
        if share.any():
            canopy = np.average(dates[1], (0, 1), np.broadcast_to(share[..., None], dates[1].shape))
            ground = _texture(rng, _cutover(rng, spectra, canopy, small)[None], 0.1)[0]
            dates[1] += share[..., None] * (ground - dates[1])
            felled += share

    images = observe(rng, dates)
    cover = np.stack([standing, standing - felled])
    vegetation = np.where(np.isnan(cover), np.nan, cover > 0.5)
    # Turning leaves have a meadow's colours, and only made-up ones, so they teach change alone.
    vegetation[list(landscape.in_autumn)] = np.nan
    lost = np.stack([felled > 0.5, np.zeros_like(felled)])
    # In a scene wider than this square, most of the forest is left standing.
    wider = rng.random() < 0.5 and (cover[1] > 0.5).sum() > 50
    trees = cover[[1, 1] if wider else [0, 1]] > 0.5
    forest = forest_medians(images, trees)
    if rng.random() < 0.25:
        missing = shapes.missing_data(rng, SIZE)
        images[:, missing], vegetation[:, missing], lost[:, missing] = 0, np.nan, np.nan
    return ImagePair(images, vegetation, lost, forest)


def patchwork(rng: Generator, spectra: Spectra) -> ImagePair:
    """Small fields, each a real point on two real dates, with the air that it really had."""
    count, wooded = int(rng.choice([3, 4, 6])), rng.uniform(0.2, 0.7)
    kinds = rng.choice(3, count * count, p=[wooded, 0.75 - wooded, 0.25])
    points = [
        _pick(rng, (spectra.forest, spectra.open_land)[kind])
        if kind < 2
        else spectra.felled[rng.integers(len(spectra.felled))]
        for kind in kinds
    ]

    def painted(values: Array) -> Array:
        squares = values.reshape(2, count, count, *values.shape[2:])
        return squares.repeat(SIZE // count, 1).repeat(SIZE // count, 2)

    images = painted(np.stack(points, 1))
    if rng.random() < 0.5:
        images = observe(rng, images)
    else:
        images[..., 4:] *= rng.random() < 0.6
    trees = painted(np.array([kinds != 1, kinds == 0]))
    forest = forest_medians(images, trees)
    return ImagePair(images, trees, trees & ~trees[::-1], forest)


def _pick(rng: Generator, groups: Sequence[Array]) -> Array:
    """One point on two of its dates."""
    group = shapes.one_of(rng, groups)
    return np.array(group[rng.integers(len(group)), rng.integers(group.shape[1], size=2)])


def _tint(rng: Generator, amount: float) -> Array:
    """Factors that move the visible, NIR and SWIR bands each as a group."""
    groups = np.repeat(rng.normal(0, 0.12, 3), (3, 1, 2))
    return np.exp(amount * (groups + rng.normal(0, 0.04, 6))).astype(np.float32)


def _vary(rng: Generator, spectrum: Array) -> Array:
    return np.asarray(spectrum * _tint(rng, 1) * shapes.log_uniform(rng, 0.7, 1.4))


def _forest(rng: Generator, spectra: Spectra) -> Array:
    spectrum = _pick(rng, spectra.forest)
    # The samples are mostly evergreen. Conifers are darker, and broadleaves in summer far brighter.
    lush = spectrum[0, _NIR] > 6 * spectrum[0, _RED]
    vigour = shapes.log_uniform(rng, 0.65, 1.7 if lush else 1.1)
    vigour = min(vigour, 0.52 / spectrum[:, _NIR].max())
    spectrum *= vigour ** (_VIGOUR if vigour < 1 else _BROADLEAF)
    spectrum[1] = spectrum[1] ** 0.6 * spectrum[0] ** 0.4  # part of a real pair's gap is its air
    return spectrum


def _open_land(rng: Generator, spectra: Spectra) -> Array:
    spectrum = _pick(rng, spectra.open_land)
    choice = rng.random()
    if choice < 0.3:  # sown or harvested
        spectrum[rng.integers(2)] = _pick(rng, spectra.open_land)[0]
    elif choice < 0.38:
        spectrum[:] = _WATER * _tint(rng, 3)
    for date in spectrum:
        if date[_NIR] > 4 * date[_RED] and date[1] > 0.055:  # a meadow in June outshines these
            date *= shapes.log_uniform(rng, 0.8, max(0.55 / date[_NIR], 1)) ** _VIGOUR
    return np.asarray(spectrum * np.stack([_tint(rng, 0.5), _tint(rng, 0.5)]))


def _ground(rng: Generator, spectra: Spectra) -> Array:
    choice = rng.random()
    if choice < 0.35:
        return _vary(rng, _SLASH if choice < 0.25 else _CHAR)
    while True:
        groups = [spectra.felled[:, 1:]] if choice < 0.6 else spectra.open_land
        spectrum: Array = _pick(rng, groups)[0]
        if 0.035 < spectrum[_RED] < 0.2:
            return spectrum


def _cutover(rng: Generator, spectra: Spectra, canopy: Array, small: bool) -> Array:
    """Ground among weeds and spared saplings. A small gap lies partly in the shade of its rim."""
    for _ in range(6):
        ground = _ground(rng, spectra)
        weeds = rng.uniform(0, 0.6) if rng.random() < 0.6 else 0
        shade = rng.uniform(0.6, 1) if small else 1
        spectrum = (ground + weeds * (canopy - ground)) * shade
        if spectrum[_RED] > 1.25 * canopy[_RED] + 0.008:
            return np.asarray(spectrum)
    return _vary(rng, 1.7 * _SLASH)


def _parcel(rng: Generator, is_forest: bool) -> Array:
    if rng.random() < (0.35 if is_forest else 0.7):
        return shapes.block(rng, SIZE, shapes.log_uniform(rng, 6, 40))
    return shapes.blobs(rng, SIZE, shapes.log_uniform(rng, 4, 24), rng.uniform(0.05, 0.45))


def _felling(rng: Generator) -> tuple[Array, bool]:
    """An outline at three times the resolution, and whether its gaps are small."""
    size, choice = 3 * SIZE, rng.random()
    if choice < 0.5:
        grain = shapes.log_uniform(rng, 8, 24)
        return shapes.blobs(rng, size, grain, rng.uniform(0.02, 0.15)), True
    if choice < 0.56:
        return shapes.track(rng, size, int(rng.integers(3, 9))), True
    if choice < 0.75:
        return shapes.blobs(rng, size, rng.uniform(25, 80), rng.uniform(0.05, 0.4)), False
    if choice < 0.92:
        return shapes.block(rng, size, shapes.log_uniform(rng, 12, 100)), False
    return np.ones((size, size), bool), False


def _shares(outline: Array) -> Array:
    return cv2.resize(outline.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def _texture(rng: Generator, spectrum: Array, roughness: float) -> Array:
    """[dates, rows, columns, bands]: light and shade, and patches that are less green."""
    count, grain = len(spectrum), rng.uniform(1, 2.5)
    lasting = shapes.field(rng, SIZE, grain)
    passing = np.stack([shapes.field(rng, SIZE, grain) for _ in range(count)])
    light = roughness * (lasting + rng.uniform(0.2, 0.7) * passing)
    thin = (
        shapes.field(rng, SIZE, rng.uniform(2, 10))
        + 0.5 * shapes.field(rng, SIZE, 5) * (np.arange(count)[:, None, None])
    )
    browning = rng.uniform(0, 0.12) * np.array([0.6, 0.5, 1, -0.4, 0.4, 0.7], np.float32)
    factors = np.exp(light[..., None] + thin[..., None].astype(np.float32) * browning)
    return np.asarray(spectrum[:, None, None] * factors, np.float32)
