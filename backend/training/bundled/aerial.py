"""The aerial model: its places, its validation suite and its card."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ...models.card import PICTURE, Card
from ..loop import Recipe
from ..networks import PictureNetwork, Siamese
from ..pairs import Batch
from ..pictures import Place, compose, unaltered
from .aerial_labels import NEON_PIXELS, NEON_RESOLUTION, label_everything
from .files import read_image, read_label

CARD = Card(
    name="aerial",
    description="Trees and shrubs in drone and aerial pictures of about 0.05 to 2 m a pixel.",
    units=PICTURE,
    bands=["red", "green", "blue"],
    optional_bands=["blue"],
    resolution=[0.5, 2.0],
    window=512,
    margin=32,
    min_pixels=24,
    sees_trees=True,
    training_data=[
        "Ohio: USDA NAIP, with labels by yinx111 (2025)",
        "California: USDA NAIP, with tree points by Ventura et al. 2024 (CC BY 4.0), model-labelled",
        "NEON forest plots: NEON and Weecology (MIT), in part model-labelled",
        "Dubai: Humans in the Loop and MBRSC (reported CC0)",
        "Started from MobileNetV4 (timm, Apache-2.0); labels taught by DINOv2 (Meta, Apache-2.0)",
    ],
    licence="GPL-3.0-or-later",
    untested="Snow, tropical forest, plantations and orchards, black-and-white photographs.",
)

# Each set's metres a pixel, and its share of the examples.
_SETS = {
    "ohio": (0.6, 0.40),
    "california": (0.6, 0.33),
    "neon": (NEON_RESOLUTION, 0.19),
    "dubai": (1.2, 0.08),
}
# Side and number of the pairs in a batch. Small ones teach chips, large ones the inside of a tile.
_BATCH_SHAPES = [(64, 32), (96, 16), (128, 10), (128, 10), (160, 7)]


def prepare(data: Path, work: Path) -> tuple[Siamese, Recipe]:
    training, validation = _places(data, work)
    shares = [share for _, share in _SETS.values()]

    def pick(random: Generator) -> Place:
        places = training[random.choice(list(_SETS), p=shares)]
        return places[random.integers(len(places))]

    def draw(random: Generator) -> Batch:
        size, count = _BATCH_SHAPES[random.integers(len(_BATCH_SHAPES))]
        donors = [pick(random) for _ in range(count)]
        return Batch.of([compose(random, pick(random), donors, size) for _ in range(count)])

    random = np.random.default_rng(0)
    donors = [place for places in validation.values() for place in places]
    suite = {}
    for name in ("ohio", "california", "neon"):
        places = validation[name]
        suite[f"{name}, held out"] = [Batch.of([unaltered(place)]) for place in places]
        suite[f"{name}, held out and composed"] = [
            Batch.of([compose(random, places[index], donors, 128) for index in indexes])
            for indexes in random.integers(len(places), size=(6, 12))
        ]
    return PictureNetwork(), Recipe(draw, suite, steps=8000, learning_rate=2e-3, validate_every=500)


def _held_out(path: Path) -> bool:
    """Whole places, as neighbouring tiles share trees. Ohio's adjoin where their ids are close."""
    if path.parts[-3] == "ohio":
        return int(path.stem) < 15_000 or 44_000 < int(path.stem) < 48_000
    return path.stem.startswith(("long_beach", "JERC", "TEAK_058", "TEAK_059", "TEAK_06"))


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
            picture = read_image(path)[..., :3] / 255
            if name == "neon":
                picture = cv2.resize(picture, (NEON_PIXELS,) * 2, interpolation=cv2.INTER_AREA)
            label = labels[path.stem] if path.stem in labels else read_label(path)
            place = path.stem.rpartition("_")[0] if name == "california" else path.stem
            dates[_held_out(path), name, place].append(
                np.dstack([picture, label]).astype(np.float32)
            )

    split: dict[bool, dict[str, list[Place]]] = {False: defaultdict(list), True: defaultdict(list)}
    for (held_out, name, _), looks in dates.items():
        split[held_out][name].append(Place(looks, _SETS[name][0]))
    return split[False], split[True]
