"""The satellite model's training pairs: real ground, with a felling and a season composed on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from ....arrays import Array
from ....training.synthesis import shapes
from .ground import BANDS, BLUE, GREEN, NIR, RED, SWIR, Chip, Chips, Points, level, ndvi
from .weather import air, miscorrection, relief, shadow, veil

SIZE = 64

# How each band follows NIR: in a darker or brighter crown, and in a denser broadleaved one.
_VIGOUR = np.array([0, 0.25, 0, 1, 0.6, 0.5], np.float32)
_BROADLEAF = np.array([0, 0.35, 0.1, 1, 0.5, 0.35], np.float32)
# Covers that the real imagery lacks. These are typical values, and every use varies them.
_BARE_CROWNS = np.array([0.035, 0.05, 0.066, 0.18, 0.22, 0.135], np.float32)
_DRY_CROWNS = np.array([0.045, 0.066, 0.088, 0.21, 0.28, 0.18], np.float32)
_AUTUMN_CROWNS = np.array([0.028, 0.065, 0.080, 0.30, 0.19, 0.09], np.float32)
_DARK_CROP = np.array([0.022, 0.043, 0.023, 0.42, 0.18, 0.08], np.float32)
_SLASH = np.array([0.045, 0.065, 0.085, 0.21, 0.24, 0.15], np.float32)
CHAR = np.array([0.03, 0.04, 0.05, 0.10, 0.17, 0.16], np.float32)
WATER = np.array([0.030, 0.040, 0.028, 0.025, 0.012, 0.008], np.float32)


@dataclass
class Scene:
    """Two dates of a square of ground. Labels run from 0 to 1, and NaN is unknown."""

    images: Array  # [2, rows, columns, bands]
    trees: Array  # [2, rows, columns]
    leafless: Array  # [2, rows, columns]
    lost: Array  # [2, rows, columns]: from this date to the other
    is_points: bool = False

    @classmethod
    def unchanged(cls, images: Array, trees: Array) -> Scene:
        both = np.stack([trees, trees]).astype(np.float32)
        return cls(images, both, 0 * both, np.zeros_like(both))


def compose(rng: Generator, chips: Chips, points: Points) -> Scene:
    if rng.random() < 0.15:
        scene = patchwork(rng, points)
        if rng.random() < 0.7:
            scene.images = level(scene.images, scene.images[0])
        if rng.random() < 0.8:  # quite flat, so that it learns no smooth crop as a wood
            scene.images[..., SWIR] *= rng.random() < 0.7
            return scene
    else:
        chip = chips.draw(rng)
        scene = crop(rng, chip)
        if len(chip.dates) == 1:
            if rng.random() < 0.15:
                _roughen_open_ground(rng, scene)
            is_repainted = rng.random() < 0.13
            if is_repainted:
                _recolour(rng, scene, points)
            if rng.random() < 0.09:
                _open_the_canopy(rng, scene, points)
                is_repainted = True
            _vary_woods(rng, scene)
            if is_repainted or (rng.random() < 0.4 and (scene.trees[0] == 1).mean() > 0.3):
                scene.images = level(scene.images, scene.images[0])
            _farm(rng, scene, chips, points)
        if rng.random() < 0.13:
            _add_water(rng, scene)
        if rng.random() < 0.2:
            _add_glades(rng, scene, chips, points)
        _fell(rng, scene, chips, points)
        if rng.random() < 0.2:
            drop_leaves(rng, scene, int(rng.integers(2)))
    _observe(rng, scene)
    return scene


def crop(
    rng: Generator, chip: Chip, size: int = SIZE, zooms: tuple[float, ...] = (0.3, 1, 3)
) -> Scene:
    """Any two of its dates, turned, and at anything from a third of its pixel size to thrice."""
    least, usual, most = zooms
    zoom = rng.choice(
        [usual, rng.uniform(least, usual), rng.uniform(usual, most)], p=[0.7, 0.1, 0.2]
    )
    side = min(round(size * zoom), *chip.trees.shape)
    top, left = (rng.integers(length - side + 1) for length in chip.trees.shape)
    window = np.s_[top : top + side, left : left + side]
    turns, mirror = int(rng.integers(4)), int(rng.choice([1, -1]))
    method = cv2.INTER_AREA if side > size else cv2.INTER_LINEAR

    def cut(values: Array) -> Array:
        if side != size:
            bands = np.atleast_3d(values[window])
            parts = [
                np.ascontiguousarray(bands[..., n : n + 3]) for n in range(0, bands.shape[2], 3)
            ]
            values = np.dstack([cv2.resize(p, (size, size), interpolation=method) for p in parts])
        else:
            values = np.atleast_3d(values[window])
        return np.rot90(values, turns)[::mirror]

    dates = rng.integers(len(chip.dates), size=2)
    first = cut(chip.dates[dates[0]])
    second = first if dates[0] == dates[1] else cut(chip.dates[dates[1]])
    scene = Scene.unchanged(np.stack([first, second]), cut(chip.trees)[..., 0])
    if len(chip.in_leaf) > 1:
        for slot, date in enumerate(dates):
            if date not in chip.in_leaf:
                woods = scene.trees[slot] != 0
                scene.trees[slot, woods] = scene.leafless[slot, woods] = np.nan
                scene.lost[:, woods] = np.nan
    return scene


def patchwork(rng: Generator, points: Points) -> Scene:
    """Small flat fields, each a real point on two real dates, with the air that it really had."""
    count, wooded = int(rng.choice([4, 4, 8])), rng.uniform(0.2, 0.7)
    kinds = rng.choice(3, count * count, p=[wooded, 0.78 - wooded, 0.22])
    sources = points.forest, points.open_land
    spectra = [
        _pick(rng, sources[kind]) if kind < 2 else points.felled[rng.integers(len(points.felled))]
        for kind in kinds
    ]

    def painted(values: Array) -> Array:
        squares = values.reshape(2, count, count, *values.shape[2:]).astype(np.float32)
        return squares.repeat(SIZE // count, 1).repeat(SIZE // count, 2)

    trees = painted(np.array([kinds != 1, kinds == 0]))
    images = painted(np.stack(spectra, 1))
    return Scene(
        images, trees, np.full_like(trees, np.nan), trees * (1 - trees[::-1]), is_points=True
    )


def drop_leaves(rng: Generator, scene: Scene, date: int) -> None:
    """Its brighter woods turn or stand bare. The seasons, not the change stage, judge those."""
    image, trees = scene.images[date], np.nan_to_num(scene.trees[date])
    if trees.sum() < 30:
        return
    nir = cv2.blur(np.ascontiguousarray(image[..., NIR]), (3, 3))
    deciduous = trees * ((nir - rng.uniform(0.1, 0.27)) / 0.05).clip(0, 1)
    crowns = vary(
        rng, shapes.one_of(rng, [_BARE_CROWNS, _BARE_CROWNS, _DRY_CROWNS, _AUTUMN_CROWNS])
    )
    light = (image[..., NIR] / np.average(image[..., NIR], weights=trees)) ** rng.uniform(0.5, 1.4)
    floor = np.exp(rng.uniform(0, 0.12) * shapes.field(rng, len(image), rng.uniform(2, 6)))
    bare = crowns * (light * floor)[..., None] * (image > 0)
    fallen = deciduous * rng.uniform(0.75, 1.2)
    image += fallen.clip(0, 1)[..., None] * (bare - image)
    unknown = np.isnan(scene.trees[date])
    scene.leafless[date] = np.select([unknown, fallen > 0.6, fallen < 0.25], [np.nan, 1, 0], np.nan)
    scene.trees[date, fallen > 0.25] = np.nan
    scene.lost[:, fallen > 0.25] = np.nan


def _recolour(rng: Generator, scene: Scene, points: Points) -> None:
    """Keeps the real shapes and texture, under the spectra of another part of the world."""
    trees = scene.trees[0]
    if np.isnan(trees).mean() > 0.3:
        return
    image = scene.images[0].copy()
    image[..., SWIR] = np.sqrt(image[..., [NIR]] * image[..., [RED]])  # only its texture is kept
    wooded = cv2.GaussianBlur(np.nan_to_num(trees, nan=0.5), (3, 3), 0.6)[..., None]
    forest = _pick(rng, points.forest)
    forest[1] = forest[1] ** 0.5 * forest[0] ** 0.5  # matching takes off much of a real pair's gap
    logs, painted = np.log(image), np.zeros_like(scene.images)
    for share, spectra in ((wooded, forest), (1 - wooded, _pick(rng, points.open_land))):
        if share.sum() > 1:
            mean = (logs * share).sum((0, 1)) / share.sum()
            texture = (logs - mean).clip(-0.6, 0.6) * rng.uniform(0.4, 1)
            painted += share * spectra[:, None, None] * np.exp(texture)
    scene.images = np.maximum(painted, 1e-3)
    scene.leafless[:, trees > 0] = np.nan


def _roughen_open_ground(rng: Generator, scene: Scene) -> None:
    """Rough grazing and bog have a wood's texture, and only their colour tells them apart."""
    rough = textured(rng, np.ones(len(BANDS)), rng.uniform(0.04, 0.12))
    is_pale = (scene.trees[0] == 0) & (scene.images[0, ..., GREEN] > 0.05)
    scene.images[:, is_pale] *= rough[is_pale]


def _open_the_canopy(rng: Generator, scene: Scene, points: Points) -> None:
    """Dry woodland: darker crowns, with bare ground between them and around them."""
    trees = np.nan_to_num(scene.trees[0], nan=0.5)[..., None]
    gaps = rng.uniform(0.1, 0.3) * (1 + 0.5 * shapes.field(rng, SIZE, rng.uniform(1.5, 4))).clip(0)
    share = trees * gaps[..., None] + (1 - trees) * rng.uniform(0.4, 0.9)
    ground = textured(rng, bare_spectrum(rng, points), 0.1) * (scene.images[0] > 0)
    scene.images *= 1 + trees * (rng.uniform(0.55, 0.9) ** _VIGOUR - 1)
    scene.images += share * (ground - scene.images)
    scene.leafless[:, trees[..., 0] > 0] = np.nan


def _vary_woods(rng: Generator, scene: Scene) -> None:
    """Darker conifers and brighter broadleaves, and what a few months do to each stand."""
    trees = np.nan_to_num(scene.trees[0], nan=0.3)[..., None]
    vigour = float(rng.choice([1, rng.uniform(0.55, 1), rng.uniform(1, 1.7)], p=[0.5, 0.22, 0.28]))
    vigour = min(
        vigour,
        max(
            0.62 / np.quantile(scene.images[0, ::3, ::3, NIR] * trees[::3, ::3, 0] + 1e-3, 0.95), 1
        ),
    )
    scene.images *= 1 + trees * (vigour ** (_VIGOUR if vigour < 1 else _BROADLEAF) - 1)
    image = scene.images[rng.integers(2)]
    stands = shapes.field(rng, SIZE, shapes.log_uniform(rng, 3, 25))
    if vigour < 0.8:  # conifers are dark in every band
        scene.images[..., : RED + 1] *= 1 - trees * rng.uniform(0, 0.2)
    flush = rng.normal(0, 0.1) + rng.uniform(0, 0.12) * stands
    image *= np.exp(trees * flush[..., None] * _BROADLEAF)
    if rng.random() < 0.06:  # young leaves are yellower
        image[..., GREEN] *= 1 + trees[..., 0] * rng.uniform(0, 0.25) * (1 + 0.3 * stands)
    elif rng.random() < 0.3:  # the first colours of autumn, or of drought
        turned = rng.uniform(0, 0.13) * (1 + 0.5 * stands).clip(0, 2)
        image += trees * turned[..., None] * (_AUTUMN_CROWNS * (image > 0) - image)


def _farm(rng: Generator, scene: Scene, chips: Chips, points: Points) -> None:
    """Open ground is sown, mown, ploughed or flooded."""
    is_open = cv2.GaussianBlur((scene.trees[0] < 0.3).astype(np.float32), (3, 3), 0.5)
    for _ in range(rng.integers(4) if is_open.any() else 0):
        field = is_open * shapes.block(rng, SIZE, shapes.log_uniform(rng, 8, 60))
        image, choice = scene.images[rng.integers(2)], rng.random()
        if choice < 0.08:
            spectrum = WATER * tint(rng, 3)
        elif choice < 0.2:  # maize and beet are as dark as a wood, but smooth
            crop_field = textured(rng, _DARK_CROP * tint(rng, 1.2), rng.uniform(0.003, 0.015))
            image += field[..., None] * (crop_field * (image > 0) - image)
            continue
        elif choice < 0.55:
            spectrum = _open_spectrum(rng, chips, points)
        else:
            spectrum = bare_spectrum(rng, points)
        ground = textured(rng, spectrum, shapes.log_uniform(rng, 0.01, 0.15))
        image += field[..., None] * (ground * (image > 0) - image)


def _add_water(rng: Generator, scene: Scene) -> None:
    """Lakes and creeks, anything from black to silty."""
    outline = shapes.blobs(rng, SIZE, shapes.log_uniform(rng, 6, 60), rng.uniform(0.04, 0.5))
    outline |= shapes.track(rng, SIZE, int(rng.integers(2, 7)))
    share = cv2.blur(outline.astype(np.float32), (2, 2))
    colour = WATER * tint(rng, 2.5) * shapes.log_uniform(rng, 0.35, 2.2)
    for image in scene.images:
        water = textured(rng, colour * tint(rng, 1), 0.015) * (image > 0)
        image += share[..., None] * (water - image)
    scene.trees[:, share > 0.5] = scene.leafless[:, share > 0.5] = 0


def _add_glades(rng: Generator, scene: Scene, chips: Chips, points: Points) -> None:
    """Meadows and rides, with true edges: those of the real labels are a pixel or two out."""
    size = 2 * SIZE
    outline = shapes.blobs(rng, size, shapes.log_uniform(rng, 10, 50), rng.uniform(0.03, 0.25))
    outline |= shapes.track(rng, size, int(rng.integers(2, 7)))
    share = cv2.resize(outline.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    spectrum = _open_spectrum(rng, chips, points)
    if spectrum[GREEN] < 1.25 * np.median(scene.images[0, ..., GREEN]):
        return
    ground = textured(rng, spectrum, shapes.log_uniform(rng, 0.02, 0.1))
    scene.images += share[..., None] * (ground * (scene.images > 0) - scene.images)
    scene.trees[:, share > 0.5] = scene.leafless[:, share > 0.5] = 0


def _fell(rng: Generator, scene: Scene, chips: Chips, points: Points) -> None:
    standing = np.nan_to_num(scene.trees[1])
    felled, image = np.zeros_like(standing), scene.images[1]
    for _ in range(rng.choice(3, p=[0.35, 0.45, 0.2])):
        outline, is_small = _felling(rng)
        share = cv2.resize(outline.astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_AREA)
        share = np.minimum(share, standing - felled).clip(0)
        if share.sum() < 1:
            continue
        canopy = (image * share[..., None]).sum((0, 1)) / share.sum()
        ground = textured(
            rng, _cutover(rng, chips, points, canopy, is_small), shapes.log_uniform(rng, 0.02, 0.22)
        )
        spared = rng.uniform(0, 0.6) * rng.random((SIZE, SIZE), np.float32) * (rng.random() < 0.3)
        image += (share * (1 - spared))[..., None] * (ground * (image > 0) - image)
        felled += share
    scene.trees[1] -= felled
    scene.leafless[1, felled > 0.3] = np.nan  # slash and bare crowns look alike
    scene.lost[0] += (1.25 * felled).clip(0, 1)  # a rim pixel that is two fifths felled counts


def _cutover(rng: Generator, chips: Chips, points: Points, canopy: Array, is_small: bool) -> Array:
    """Slash, char or grass, among weeds and spared saplings. A small gap lies partly in shade."""
    is_green_again = rng.random() < (0.1 if is_small else 0.3)
    for attempt in range(14):
        choice = rng.random()
        if is_green_again and attempt < 6:  # but far brighter than the wood was
            spectrum = _open_spectrum(rng, chips, points)
            spectrum *= rng.uniform(1, 1.3) ** _VIGOUR
            is_brighter = (spectrum[GREEN : RED + 1] > 1.5 * canopy[GREEN : RED + 1]).all()
            if is_brighter and ndvi(spectrum) > 0.55:
                return spectrum
            continue
        ground = vary(rng, CHAR) if choice > 0.86 else bare_spectrum(rng, points)
        weeds = rng.uniform(0, 0.65) if rng.random() < 0.6 else 0
        shade = rng.uniform(0.7, 1) if is_small else 1
        spectrum = (ground + weeds * (canopy - ground)) * shade
        browning = ndvi(canopy) - ndvi(spectrum)
        added = spectrum - canopy
        is_redder = added[RED] > max(0.25 * canopy[RED] + 0.007, 1.35 * added[BLUE])  # than a veil
        is_burnt = browning > 0.25 and spectrum[NIR] < 0.65 * canopy[NIR]
        if is_burnt or (browning > 0.07 and is_redder):
            return np.asarray(spectrum)
    return vary(rng, 1.7 * _SLASH)


def _felling(rng: Generator) -> tuple[Array, bool]:
    """An outline at three times the resolution, and whether its gaps are small."""
    size, choice = 3 * SIZE, rng.random()
    if choice < 0.4:
        grain = shapes.log_uniform(rng, 8, 24)
        return shapes.blobs(rng, size, grain, rng.uniform(0.02, 0.15)), True
    if choice < 0.46:
        return shapes.track(rng, size, int(rng.integers(3, 9))), True
    if choice < 0.65:
        return shapes.blobs(rng, size, rng.uniform(25, 80), rng.uniform(0.05, 0.4)), False
    if choice < 0.9:
        return shapes.block(rng, size, shapes.log_uniform(rng, 12, 100)), False
    return np.ones((size, size), bool), False


def _observe(rng: Generator, scene: Scene) -> None:
    """Both dates through a sun, an atmosphere and a sensor, less what matching them takes off."""
    has_swir = scene.images[0, ::8, ::8, SWIR].any() and rng.random() < 0.7
    slopes = relief(rng, SIZE) if rng.random() < 0.3 else np.zeros((SIZE, SIZE), np.float32)
    gain, haze = tint(rng, 0.35), air(rng) + miscorrection(rng)
    unmatched = 1 if rng.random() < 0.25 else 0.35
    blur = rng.uniform(0.3, 0.9) if rng.random() < 0.2 else 0
    for date, image in enumerate(scene.images):
        image = image * np.exp(slopes * rng.uniform(0.3, 1.5))[..., None]
        if rng.random() < 0.2:  # a low sun deepens the shadows between crowns
            smooth = cv2.blur(np.ascontiguousarray(image[..., NIR]), (5, 5))
            rough = (image[..., NIR] / smooth) ** rng.uniform(0.5, 2) * np.exp(
                rng.uniform(0, 0.15) * shapes.field(rng, SIZE, 2)
            )
            image *= (1 + np.nan_to_num(scene.trees[date]) * (rough.clip(0.3, 1.8) - 1))[..., None]
        weather = rng.random()
        if weather < 0.12:
            image, taken = shadow(rng, image, rng.uniform(0.2, 0.65))
            scene.trees[date, taken > 0.35] = (
                np.nan
            )  # or it would learn that any colour may be either
        if 0.05 < weather < 0.25:
            image, cloud = veil(rng, image, rng.uniform(0.005, 0.06))
            scene.trees[date, cloud > 0.012] = np.nan
        own_air = unmatched * (air(rng, 0.02) - air(rng, 0.02) + rng.normal(0, 0.002, 6))
        image = image * (gain * tint(rng, unmatched * 0.7) * (1 - 1.5 * haze)) + haze + own_air
        image = image.astype(np.float32)
        if date:
            drift = 0.7 if rng.random() < 0.15 else 0.25
            image = shapes.shifted(image, *rng.normal(0, drift, 2))
        if blur:
            image = cv2.GaussianBlur(image, (0, 0), blur * rng.uniform(0.7, 1.3))
        noise = rng.uniform(0.0002, 0.0018) * rng.standard_normal(image.shape, np.float32)
        scene.images[date] = np.maximum(image + noise, 1e-4)
    if not has_swir:
        scene.images[..., SWIR] = 0
    if rng.random() < 0.3:
        missing = shapes.missing_data(rng, SIZE)
        if rng.random() < 0.4:  # clipped to a few parcels
            missing = ~shapes.blobs(rng, SIZE, rng.uniform(5, 16), rng.uniform(0.1, 0.5))
        dates = slice(None) if rng.random() < 0.6 else rng.integers(2)
        scene.images[dates, missing] = 0
        scene.trees[dates, missing] = scene.leafless[dates, missing] = np.nan
        scene.lost[:, missing] = np.nan


def _open_spectrum(rng: Generator, chips: Chips, points: Points) -> Array:
    """A real pixel of open ground."""
    for _ in range(4):
        chip = chips.draw(rng)
        row, column = (rng.integers(side) for side in chip.trees.shape)
        if chip.trees[row, column] == 0 and chip.has_swir:
            return np.array(chip.dates[rng.integers(len(chip.dates)), row, column])
    return np.array(_pick(rng, points.open_land)[0])


def bare_spectrum(rng: Generator, points: Points) -> Array:
    if rng.random() < 0.35:
        return vary(rng, _SLASH)
    return np.asarray(points.cutover[rng.integers(len(points.cutover))] * tint(rng, 0.7))


def textured(rng: Generator, spectrum: Array, roughness: float) -> Array:
    """Light and shade, and patches that are less green."""
    light = roughness * shapes.field(rng, SIZE, rng.uniform(1, 3))
    thin = 1.5 * roughness * shapes.field(rng, SIZE, rng.uniform(2, 10))
    browning = np.array([0.6, 0.5, 1, -0.4, 0.4, 0.7], np.float32)
    return np.asarray(spectrum * np.exp(light[..., None] + thin[..., None] * browning), np.float32)


def _pick(rng: Generator, groups: Sequence[Array]) -> Array:
    """One point on two of its dates."""
    group = shapes.one_of(rng, groups)
    return np.array(group[rng.integers(len(group)), rng.integers(group.shape[1], size=2)])


def tint(rng: Generator, amount: float) -> Array:
    """Factors that move the visible, NIR and SWIR bands each as a group."""
    groups = np.repeat(rng.normal(0, 0.12, 3), (3, 1, 2))
    return np.exp(amount * (groups + rng.normal(0, 0.04, 6))).astype(np.float32)


def vary(rng: Generator, spectrum: Array) -> Array:
    return np.asarray(spectrum * tint(rng, 1) * shapes.log_uniform(rng, 0.7, 1.4))
