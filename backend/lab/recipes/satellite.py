"""The satellite model: its spectra and scenes, its validation sets and its card."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...contract.card import Card
from ...contract.jobs import REFLECTANCE
from ...contract.messages import Message
from ...training.loop import Recipe
from ...training.networks.base import Siamese
from ...training.networks.small import SpectralNetwork
from ...training.pairs import ImagePair, PairBatch
from ...training.synthesis.shapes import one_of
from .files import read_image, read_label, read_table
from .landscapes import SIZE, Landscape, Spectra, compose, paint, patchwork
from .recipe import ValidationSets, recipe_for

CARD = Card(
    name="satellite",
    description="",
    units=REFLECTANCE,
    bands=["blue", "green", "red", "nir", "swir1", "swir2"],
    optional_bands=["swir1", "swir2"],
    resolution=[3.0, 30.0],
    window=416,
    margin=16,
    min_pixels=3,
    sees_trees=False,
    licence="GPL-3.0-or-later",
).with_text(
    description=Message("card_about_satellite"),
    training_data=[
        Message(f"card_data_{name}")
        for name in (
            *("rondonia", "pantanal", "kenya", "australia", "drylands"),
            *("world_chips", "british_columbia", "laos"),
        )
    ],
    untested=Message("card_untested_satellite"),
)

_BATCH = 16


def prepare(data: Path, work: Path) -> tuple[Siamese, Recipe, ValidationSets]:
    spectra, held_out = _spectra(data / "pixels", False), _spectra(data / "pixels", True)
    scenes = _scenes(data)

    def example(rng: Generator) -> ImagePair:
        choice = rng.random()
        if choice < 0.3:
            return patchwork(rng, spectra)
        landscape = _crop(rng, scenes) if choice < 0.42 else paint(rng, spectra)
        return compose(rng, landscape, spectra)

    def draw(rng: Generator) -> PairBatch:
        return PairBatch.of([example(rng) for _ in range(_BATCH)])

    rng = np.random.default_rng(0)
    kinds: dict[str, Callable[[], ImagePair]] = {
        "card_set_points_composed": lambda: compose(rng, paint(rng, held_out), held_out),
        "card_set_points_measured": lambda: patchwork(rng, held_out),
    }
    sets = [
        (Message(name), [PairBatch.of([make() for _ in range(32)]) for _ in range(12)])
        for name, make in kinds.items()
    ]
    network = SpectralNetwork(len(CARD.bands))
    return network, recipe_for(network, draw, sets, steps=12_000, learning_rate=6e-3), sets


def _spectra(folder: Path, held_out: bool) -> Spectra:
    rondonia, pantanal, drylands, australia, kenya = (
        _Points(folder / f"{name}.csv.gz", held_out)
        for name in ("rondonia", "pantanal", "drylands", "australia", "kenya")
    )
    forest = [
        rondonia.of("forest"),
        pantanal.of("forest"),
        australia.of("tree"),
        drylands.of("0.85", "0.95"),
    ]
    if not held_out:  # paler than this, a point is mostly the ground between its trees
        forest = [group[np.median(group[..., 1], 1) < 0.06] for group in forest]
    open_land = [
        rondonia.of("pasture"),
        pantanal.of("pasture"),
        pantanal.of("crop"),
        pantanal.of("grassland"),
        australia.of("no_tree"),
        drylands.of("0.0"),
    ]
    kenyan_forest = _with_swir(kenya.of("forest", "plantation"), forest)
    kenyan_open = _with_swir(kenya.of("grassland", "crop", "bare", "built"), open_land)
    cleared = rondonia.of("cleared")
    felled = np.concatenate(
        [cleared[:, [first, last]] for first in (0, 1) for last in range(-5, 0)]
    )
    burn_ratio = (felled[..., 3] - felled[..., 5]) / (felled[..., 3] + felled[..., 5])
    return Spectra(
        forest=[*forest, *forest[:2], kenyan_forest],
        open_land=[*open_land, kenyan_open, *map(_greenest, (*open_land[:2], kenyan_open))],
        felled=felled[burn_ratio[:, 0] - burn_ratio[:, 1] > 0.08],  # the rest may still stand
    )


class _Points:
    """One table's spectra, on one side of the split by place."""

    def __init__(self, path: Path, held_out: bool) -> None:
        table = read_table(path)
        count = len(table["red"])
        values = np.stack([table[band] for band in CARD.bands if band in table], 1)
        self._values = values.astype(np.float32).clip(10) / 10_000
        self._classes = table["class" if "class" in table else "tree_cover"]
        self._dates = len(set(table["date"])) if "date" in table else 1
        if "lon" in table:
            squares = [np.floor(table[axis].astype(float) * 2) for axis in ("lon", "lat")]
            places = squares[0] + 2 * squares[1]
        else:
            places = np.arange(count) // 50  # with no coordinates, runs of rows stand for places
        self._here = (places % 5 == 0) == held_out

    def of(self, *classes: str) -> Array:
        chosen: Array = self._values[self._here & np.isin(self._classes, classes)]
        return chosen.reshape(-1, self._dates, chosen.shape[1])


def _greenest(points: Array) -> Array:
    """Each on its two greenest dates, since lush grass is what passes for forest."""
    order = np.argsort(points[..., 2] / points[..., 3], 1)[:, :2, None]
    lush = np.take_along_axis(points, order, 1)
    return np.asarray(lush[lush[:, 0, 3] > 5 * lush[:, 0, 2]])


def _with_swir(spectra: Array, donors: list[Array]) -> Array:
    """Borrow SWIR from the spectrum that is most alike in the other four bands."""
    pool = np.concatenate([group[:1000, 0] for group in donors])
    nearest = [np.square(np.log(pool[:, :4] / point)).sum(1).argmin() for point in spectra[:, 0]]
    return np.concatenate([spectra, pool[nearest, None, 4:]], 2)


def _scenes(data: Path) -> list[Array]:
    """Real ground with no change, each [dates, rows, columns, bands and the label]."""
    scenes = []
    for path in sorted((data / "world_chips/images").iterdir()):
        image, label = read_image(path) / 10_000, read_label(path)
        if np.median(image[..., 0]) < 0.3:  # snow is masked before a model sees it
            scenes.append(np.dstack([image, label])[None])
    laos = read_image(data / "laos_2020-02-23.tif") / 10_000
    scenes += 2 * [np.dstack([laos, _plain_cases(laos)])[None]]
    years = [read_image(data / f"british_columbia/{year}.tif") for year in range(2000, 2004)]
    # These 30 m composites are stored at 10 m. Their forest is disturbed only after 2003.
    columbia = np.stack([np.dstack([year, _plain_cases(year)]) for year in years])[:, ::2, ::2]
    return [*scenes, columbia]


def _plain_cases(image: Array) -> Array:
    """Labels for only those pixels that nobody would dispute."""
    green, red, nir = image[..., 1], image[..., 2], image[..., 3]
    ndvi = (nir - red) / (nir + red + 1e-6)
    return np.select([(ndvi > 0.7) & (green < 0.045), ndvi < 0.3], [1, 0], np.nan)


def _crop(rng: Generator, scenes: list[Array]) -> Landscape:
    scene = one_of(rng, scenes)
    top, left = (rng.integers(side - SIZE + 1) for side in scene.shape[1:3])
    dates = scene[rng.integers(len(scene), size=2), top : top + SIZE, left : left + SIZE]
    dates = np.rot90(dates, int(rng.integers(4)), (1, 2)).astype(np.float32)
    images = dates[..., :6]
    gaps_filled = np.where(np.isnan(images), np.nanmedian(images[:, ::3, ::3], (0, 1, 2)), images)
    return Landscape(np.ascontiguousarray(gaps_filled), np.ascontiguousarray(dates[0, ..., 6]))
