"""The aerial model: its places, its validation suite and its card."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ...arrays import Array
from ...contract.card import Card
from ...contract.jobs import PICTURE
from ...training.loop import Recipe
from ...training.networks.base import Siamese
from ...training.networks.small import PictureNetwork
from ...training.networks.weights import MOBILENET
from ...training.pairs import Batch
from ...training.synthesis.cameras import restyle
from ...training.synthesis.canopies import render
from ...training.synthesis.pictures import Place, compose, quilt, whole
from ...training.synthesis.shapes import one_of
from .aerial_labels import NEON_PIXELS, NEON_RESOLUTION, label_everything
from .files import read_image, read_label
from .recipe import Suite, recipe_for

CARD = Card(
    name="aerial",
    description="Trees and shrubs in drone and aerial pictures of about 0.05 to 2 m a pixel.",
    units=PICTURE,
    bands=["red", "green", "blue"],
    optional_bands=["blue"],
    resolution=[0.5, 2.0],
    window=1152,
    margin=64,
    min_pixels=24,
    sees_trees=True,
    training_data=[
        "Ohio: USDA NAIP, with labels by yinx111 (2025)",
        "California: USDA NAIP, with points by Ventura et al. 2024 (CC BY 4.0), model-labelled",
        "NEON forest plots: NEON and Weecology (MIT), in part model-labelled",
        "Dubai: Humans in the Loop and MBRSC (reported CC0)",
        "Started from MobileNetV4 (timm, Apache-2.0); labels taught by DINOv2 (Meta, Apache-2.0)",
    ],
    licence="GPL-3.0-or-later",
    untested="Snow, tropical forest, plantations and orchards, black-and-white photographs.",
)

# Each set's metres a pixel, and its share of the examples.
_SETS = {
    "ohio": (0.6, 0.3),
    "california": (0.6, 0.3),
    "neon": (NEON_RESOLUTION, 0.22),
    "dubai": (1.2, 0.04),
}
_RENDERED_SHARE = 0.14
# Side and number of the pairs in a batch. Small ones teach chips, large ones the inside of a tile.
_BATCH_SHAPES = [(64, 32), (96, 16), (128, 10), (160, 7), (208, 5)]


def prepare(data: Path, work: Path) -> tuple[Siamese, Recipe, Suite]:
    training, validation = _places(data, work)
    rng = np.random.default_rng(0)
    plots = training["neon"]
    closed = [plot for plot in plots if np.mean(plot.dates[0][..., 3] > 0.5) > 0.85]
    plots += [quilt(rng, closed, shrink) for shrink in 60 * (1, 2, 3)]
    # Ohio is mostly fields, so its wooded tiles count three times.
    training["ohio"] += 2 * [p for p in training["ohio"] if np.nanmean(p.dates[0][..., 3]) > 0.45]
    sets = [*(training[name] for name in _SETS), [render(rng) for _ in range(300)]]
    shares = [*(share for _, share in _SETS.values()), _RENDERED_SHARE]

    def pick(rng: Generator) -> Place:
        return one_of(rng, sets[rng.choice(len(sets), p=shares)])

    def draw(rng: Generator) -> Batch:
        size, count = one_of(rng, _BATCH_SHAPES)
        donors = [pick(rng) for _ in range(count)]
        return Batch.of([compose(rng, pick(rng), donors, size) for _ in range(count)])

    donors = [place for places in validation.values() for place in places]
    suite = {}
    for name in ("ohio", "california", "neon"):
        places = validation[name]
        suite[f"{name}, held out"] = [Batch.of([whole(place)]) for place in places]
        unmet = partial(restyle, rng)
        suite[f"{name}, held out and restyled"] = [Batch.of([whole(p, unmet)]) for p in places]
        suite[f"{name}, held out and composed"] = [
            Batch.of([compose(rng, places[index], donors, 128) for index in indexes])
            for indexes in rng.integers(len(places), size=(6, 12))
        ]
    woods = sorted(validation["neon"], key=lambda plot: np.mean(plot.dates[0][..., 3] > 0.5))[-3:]
    suite["neon, held out, as wide forest and restyled"] = [
        Batch.of([whole(quilt(rng, woods, shrink), unmet)]) for shrink in 8 * (2, 3)
    ]
    # Longer runs learn these few places better, and other cameras worse.
    network = PictureNetwork(MOBILENET.file())
    return network, recipe_for(network, draw, suite, steps=4000, learning_rate=2e-3), suite


def _held_out(path: Path) -> bool:
    """Whole places, as neighbouring tiles share trees. Ohio's adjoin where their ids are close."""
    if path.parts[-3] == "ohio":
        return int(path.stem) < 15_000 or 44_000 < int(path.stem) < 48_000
    return path.stem.startswith(("long_beach", "JERC", "TEAK_058", "TEAK_059", "TEAK_06"))


def _without_edges(label: Array) -> Array:
    """Lidar and photograph disagree by a metre or two, and a gap so narrow is still forest."""
    trees, gaps = (
        cv2.erode(mask.astype(np.uint8), np.ones((side, side))) > 0
        for mask, side in ((label > 0.5, 3), (label < 0.5, 7))
    )
    return np.select([trees, gaps], [1, 0], np.nan)


def _places(data: Path, work: Path) -> tuple[dict[str, list[Place]], dict[str, list[Place]]]:
    paths = [path for name in _SETS for path in sorted((data / name / "images").iterdir())]
    taught = work / "aerial_labels.npz"
    if not taught.exists():
        labels = label_everything(data, set(filter(_held_out, paths)))
        np.savez_compressed(taught, allow_pickle=False, **labels)

    dates = defaultdict(list)
    with np.load(taught) as labels:
        for path in paths:
            name = path.parts[-3]
            picture: Array = read_image(path)[..., :3] / 255
            if name == "neon":
                picture = cv2.resize(picture, (NEON_PIXELS,) * 2, interpolation=cv2.INTER_AREA)
            label = labels[path.stem] if path.stem in labels else read_label(path)
            if name == "neon":
                label = _without_edges(label)
            place = path.stem.rpartition("_")[0] if name == "california" else path.stem
            dates[_held_out(path), name, place].append(
                np.dstack([picture, label]).astype(np.float32)
            )

    split: dict[bool, dict[str, list[Place]]] = {False: defaultdict(list), True: defaultdict(list)}
    for (held_out, name, _), looks in dates.items():
        split[held_out][name].append(Place(looks, _SETS[name][0]))
    return split[False], split[True]
