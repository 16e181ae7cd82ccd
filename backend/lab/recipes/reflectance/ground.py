"""The real reflectance that the satellite and cloud models learn from: chips and point spectra.

Each is split by place. The held-out side picks nothing but the recipe, and gives the card's scores.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import rasterio
from numpy.random import Generator

from ....arrays import Array
from ....imagery.radiometry import levelling
from ..files import read_image, read_label, read_table

BANDS = ["blue", "green", "red", "nir", "swir1", "swir2"]
BLUE, GREEN, RED, NIR, SWIR1, SWIR2 = range(6)
SWIR = slice(SWIR1, None)
_HELD_OUT = 5  # one place in this many
_RAYLEIGH = np.array([1, 0.6, 0.32, 0.13, 0.01, 0], np.float32)
_CLOUDY_IN_BELGIUM = (
    *("a_2017-08-24", "a_2017-12-17", "a_2018-05-24", "a_2018-07-28", "a_2018-11-22"),
    *("b_2018-12-17", "b_2019-05-06", "b_2019-06-30", "b_2019-07-20", "b_2019-11-12"),
    *("b_2019-05-11", "b_2019-06-20"),
)


@dataclass(frozen=True)
class Chip:
    """One place, on one or more dates between which no tree was felled."""

    dates: Array  # [dates, rows, columns, BANDS], with 0 for a band that it lacks
    trees: Array  # 1, 0, or NaN for unknown
    in_leaf: Sequence[int] = (0,)  # the dates on which its woods are

    @property
    def has_swir(self) -> bool:
        return bool(self.dates[0, ::8, ::8, SWIR2].any())


@dataclass(frozen=True)
class Chips:
    """Groups of chips, each with the share of the draws that it gets."""

    groups: dict[str, tuple[float, list[Chip]]]

    def draw(self, rng: Generator) -> Chip:
        shares = np.array([share * bool(chips) for share, chips in self.groups.values()])
        _, chips = list(self.groups.values())[rng.choice(len(shares), p=shares / shares.sum())]
        return chips[rng.integers(len(chips))]

    def levelled(self) -> Chips:
        """As the read path gives them. One with no woods also stays as it is, as it would in a
        wider scene that has some.
        """

        def both(chip: Chip) -> list[Chip]:
            moved = replace(chip, dates=np.stack([level(date, date) for date in chip.dates]))
            return [moved, moved if (chip.trees == 1).mean() > 0.03 else chip]

        return Chips(
            {
                n: (s, [c for chip in chips for c in both(chip)])
                for n, (s, chips) in self.groups.items()
            }
        )

    def taught_by(self, teacher: Callable[[Array], Array]) -> Chips:
        """With the unknown ground labelled, where the teacher is sure of it."""

        def taught(chip: Chip) -> Chip:
            chance = np.mean([teacher(chip.dates[date]) for date in chip.in_leaf], 0)
            guess = np.select([chance > 0.85, chance < 0.25], [1, 0], np.nan).astype(np.float32)
            trees = np.where(np.isnan(chip.trees), guess, chip.trees)
            if len(chip.dates) == 1:  # the labels are another model's, and not of the image's date
                trees[np.abs(trees - chance) > 0.95] = np.nan
            return replace(chip, trees=trees)

        return Chips({n: (s, list(map(taught, chips))) for n, (s, chips) in self.groups.items()})


@dataclass(frozen=True)
class Points:
    """Groups of labelled spectra, each [points, dates, BANDS]. Each group is drawn as often."""

    forest: Sequence[Array]
    open_land: Sequence[Array]
    felled: Array  # [points, standing and felled, BANDS]
    cutover: Array  # [pixels, BANDS]: real clear-fells and burns


def ndvi(spectra: Array) -> Array:
    red, nir = spectra[..., RED], spectra[..., NIR]
    return np.asarray((nir - red) / (nir + red + 1e-6))


def level(images: Array, anchor: Array) -> Array:
    """As the read path would, by the `anchor` date."""
    offsets = levelling(dict(zip(BANDS, anchor[::2, ::2].T, strict=True))).offsets
    moved = images + np.array([offsets.get(band, 0) for band in BANDS], np.float32)
    return np.asarray(np.maximum(moved, 1e-3) * (images > 0))


def read_chips(data: Path, held_out: bool) -> Chips:
    def labelled(folder: str, every: int = _HELD_OUT) -> list[Chip]:
        paths = sorted((data / folder / "images").iterdir())
        chosen = [path for n, path in enumerate(paths) if (n % every == every - 1) == held_out]
        return [Chip(reflectance(path)[None], read_label(path)) for path in chosen]

    world = [chip for chip in labelled("world_chips", 99) if chip.dates[..., BLUE].mean() < 0.3]
    woods = labelled("europe_s2glc")
    groups = {
        "europe_s2glc": (0.42, woods if held_out else list(map(_without_dark_gaps, woods))),
        "europe_chips": (0.26, labelled("europe_chips")),
        "belgium_farmland": (0.1, [_farmland(data, "a" if held_out else "b")]),
        "world_chips": (0.04, world),
    }
    if held_out:
        return Chips(groups)

    def unlabelled(*patterns: str) -> Chip:
        paths = [path for pattern in patterns for path in sorted(data.glob(pattern))]
        dates = np.stack([reflectance(path) for path in paths])
        return Chip(dates, _plain_cases(dates[0]))

    para = [f"landsat_dates/para-{place}*" for place in ("54.74", "55.14", "55.20")]
    tropics = ["laos_*.tif", "laos_*.tif", "landsat_dates/porto-velho*", *para]
    conifers = [f"california_fires/{fire}_*before.tif" for fire in ("1-12", "1-7", "5-6*")]
    dry = [f"california_fires/{fire}*before.tif" for fire in ("4-8", "5-4", "clear")]
    columbia = unlabelled("british_columbia/200[0-3].tif")
    columbia = Chip(columbia.dates[:, ::2, ::2], columbia.trees[::2, ::2])  # it is 30 m, at 10 m
    skane = reflectance(data / "s2_singles/skane_l1c_2017-05-27.tif")
    skane = ((skane - 0.062 * _RAYLEIGH) * (1 + 0.15 * _RAYLEIGH)).clip(1e-3)
    north = [columbia, Chip(skane[None], _plain_cases(skane))]
    for chip in map(unlabelled, conifers):  # nothing there is as green as its forest
        north.append(replace(chip, trees=np.where(ndvi(chip.dates[0]) > 0.78, 1, chip.trees)))
    bare = map(unlabelled, [*dry, "s2_singles/punjab_l2a*", "s2_singles/shark*"])
    groups["tropics"] = (0.1, list(map(unlabelled, tropics)))
    groups["north"] = (0.1, north)
    groups["dry"] = (0.04, list(bare))
    return Chips(groups)


def reflectance(path: Path) -> Array:
    """[rows, columns, BANDS]. Both SWIR bands are 0 unless it has both."""
    stored = read_image(path)
    with rasterio.open(path) as dataset:
        names = list(dataset.descriptions) if all(dataset.descriptions) else BANDS[: dataset.count]
    stored = np.where(np.isnan(stored), np.nanmedian(stored, (0, 1)), stored)
    if stored.max() > 3:
        stored /= 10_000
    wanted = BANDS if set(BANDS) <= set(names) else BANDS[:4]
    image = np.zeros((*stored.shape[:2], len(BANDS)), np.float32)
    image[..., : len(wanted)] = stored[..., [names.index(band) for band in wanted]].clip(1e-3, 1)
    return image


def _without_dark_gaps(chip: Chip) -> Chip:
    """S2GLC calls some dark woods open: thickets, hedges, and stands that were young in 2017."""
    smooth = cv2.blur(chip.dates[0, ..., :4].copy(), (3, 3))
    is_dark = (smooth[..., GREEN] < np.median(smooth[chip.trees == 1][:, GREEN])) & (
        ndvi(smooth) > 0.6
    )
    return replace(chip, trees=np.where(is_dark & (chip.trees == 0), np.nan, chip.trees))


def _farmland(data: Path, place: str) -> Chip:
    """Ground that is bare on any summer date is no wood, however dark its crop is on others."""
    paths = sorted((data / "belgium_farmland").glob(f"{place}_*.tif"))
    paths = [path for path in paths if path.stem not in _CLOUDY_IN_BELGIUM]
    dates = np.stack([reflectance(path) for path in paths])
    summer = [n for n, path in enumerate(paths) if 5 <= int(path.stem[7:9]) <= 9]
    is_open = ndvi(dates[summer]).min(0) < 0.45
    return Chip(dates, np.where(is_open, 0, np.nan).astype(np.float32), summer)


def _plain_cases(image: Array) -> Array:
    """Labels for only those pixels that nobody would dispute."""
    green = cv2.blur(image[..., GREEN], (3, 3))
    is_forest = (ndvi(image) > 0.7) & (green < 0.04)
    return np.select([is_forest, ndvi(image) < 0.3], [1, 0], np.nan).astype(np.float32)


def read_points(data: Path, held_out: bool) -> Points:
    rondonia, pantanal, drylands, australia, kenya, field = (
        _Table(data / f"pixels/{name}.csv.gz", held_out)
        for name in ("rondonia", "pantanal", "drylands", "australia", "kenya", "australia_field")
    )
    humid = [rondonia.of("forest"), pantanal.of("forest")]
    dry = [australia.of("tree"), drylands.of("0.85", "0.95"), field.of("wooded")]
    # Paler than this, a point is mostly the ground between its trees.
    dry = [group[np.median(group[..., GREEN], 1) < 0.065] for group in dry]
    pastures = [rondonia.of("pasture"), pantanal.of("pasture")]
    open_land = [*pastures, pantanal.of("crop"), pantanal.of("grassland")]
    open_land += [australia.of("no_tree"), drylands.of("0.0"), field.of("open")]
    kenyan_forest = _with_swir(kenya.of("forest", "plantation"), [*humid, *dry])
    kenyan_open = _with_swir(kenya.of("grassland", "crop", "bare", "built"), open_land)

    cleared = rondonia.of("cleared")
    felled = np.concatenate([cleared[:, [a, b]] for a in (0, 1) for b in range(-5, 0)])
    burn_ratio = (felled[..., NIR] - felled[..., SWIR2]) / (felled[..., NIR] + felled[..., SWIR2])
    felled = felled[burn_ratio[:, 0] - burn_ratio[:, 1] > 0.08]  # the rest may still stand
    return Points(
        forest=[*humid, *humid, *dry, kenyan_forest],
        open_land=[*open_land, kenyan_open, *map(_greenest, [*pastures, kenyan_open])],
        felled=felled,
        cutover=_cutovers(data, felled[:, 1]),
    )


class _Table:
    """One table's spectra, on one side of the split by place."""

    def __init__(self, path: Path, held_out: bool) -> None:
        table = read_table(path)
        values = np.stack([table[band] for band in BANDS if band in table], 1)
        self._values = values.astype(np.float32).clip(10) / 10_000
        self._dates = len(set(table["date"])) if "date" in table else 1
        if "over_g" in table:
            # A fifth of the sky in foliage is about half of it in crowns.
            foliage = np.where(table["over_g"] == "", "nan", table["over_g"]).astype(float)
            self._classes = np.select([foliage > 22, foliage < 3], ["wooded", "open"], "")
        else:
            self._classes = table["class" if "class" in table else "tree_cover"]
        axes = [name for name in table if name.startswith(("lon", "lat"))]
        if axes:
            east, north = (np.floor(table[axis].astype(float) * 2) for axis in axes)
            places = east + 2 * north
        else:
            places = np.arange(len(values)) // 50  # with no coordinates, runs of rows stand in
        self._here = (places % _HELD_OUT == 0) == held_out

    def of(self, *classes: str) -> Array:
        chosen: Array = self._values[self._here & np.isin(self._classes, classes)]
        return chosen.reshape(-1, self._dates, chosen.shape[1])


def _greenest(points: Array) -> Array:
    """Each on its two greenest dates, since lush grass is what passes for forest."""
    order = np.argsort(-ndvi(points), 1)[:, :2, None]
    lush = np.take_along_axis(points, order, 1)
    return np.asarray(lush[ndvi(lush[:, 0]) > 0.67])


def _with_swir(spectra: Array, donors: Sequence[Array]) -> Array:
    """Borrows SWIR from the spectrum that is most alike in the other four bands."""
    pool = np.concatenate([group[:1000, 0] for group in donors])
    nearest = [np.square(np.log(pool[:, :4] / point)).sum(1).argmin() for point in spectra[:, 0]]
    return np.concatenate([spectra, pool[nearest, None, SWIR]], 2)


def _cutovers(data: Path, tropical: Array) -> Array:
    """Rondonia's felled points, and as many pixels of California's clear-fells and one burn."""
    rng, found = np.random.default_rng(0), [tropical]
    for pattern in ("1-12_*before.tif", "1-7_*before.tif", "5-6*after.tif"):
        blue, green, red, nir, swir2 = (
            read_image(next(data.glob(f"california_fires/{pattern}"))).T / 10_000
        )
        pixels = np.stack([blue, green, red, nir, 0.85 * swir2 + 0.4 * nir, swir2], -1)
        if "after" in pattern:  # it lies under smoke
            pixels[..., :3] -= np.array([0.04, 0.033, 0.027], np.float32)
        pixels = pixels[(ndvi(pixels) < 0.55) & (pixels[..., :3] > 0.01).all(-1)]
        found.append(rng.choice(pixels, len(tropical) // 3))
    return np.concatenate(found).astype(np.float32)
