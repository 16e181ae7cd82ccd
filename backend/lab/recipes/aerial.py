"""The aerial model: its places, its validation sets and its card."""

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
from ...contract.messages import Message
from ...training.loop import Recipe
from ...training.networks.base import Siamese
from ...training.networks.small import PictureNetwork
from ...training.networks.weights import MOBILENET
from ...training.pairs import PairBatch
from ...training.synthesis.cameras import restyle
from ...training.synthesis.shapes import one_of
from .aerial_labels import NEON_PIXELS, NEON_RESOLUTION, label_everything
from .canopies import render
from .files import read_image, read_label
from .pictures import LabelledScene, compose, mosaic, whole_pair
from .recipe import ValidationSets, recipe_for

CARD = Card(
    name="aerial",
    description="",
    units=PICTURE,
    bands=["red", "green", "blue"],
    optional_bands=["blue"],
    resolution=[0.5, 2.0],
    window=1152,
    margin=64,
    min_pixels=24,
    sees_trees=True,
    licence="GPL-3.0-or-later",
).with_text(
    description=Message("card_about_aerial"),
    training_data=[
        Message(f"card_data_{name}")
        for name in ("ohio", "california", "neon", "dubai", "aerial_weights")
    ],
    untested=Message("card_untested_aerial"),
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


def prepare(data: Path, work: Path) -> tuple[Siamese, Recipe, ValidationSets]:
    """The network, its recipe and its validation sets. Labels are cached in `work`."""
    training, validation = _places(data, work)
    rng = np.random.default_rng(0)
    plots = training["neon"]
    closed = [plot for plot in plots if np.mean(plot.dates[0][..., 3] > 0.5) > 0.85]
    plots += [mosaic(rng, closed, shrink) for shrink in 60 * (1, 2, 3)]
    # Ohio is mostly fields, so its wooded tiles count three times.
    training["ohio"] += 2 * [p for p in training["ohio"] if np.nanmean(p.dates[0][..., 3]) > 0.45]
    sets = [*(training[name] for name in _SETS), [render(rng) for _ in range(300)]]
    shares = [*(share for _, share in _SETS.values()), _RENDERED_SHARE]

    def pick(rng: Generator) -> LabelledScene:
        return one_of(rng, sets[rng.choice(len(sets), p=shares)])

    def draw(rng: Generator) -> PairBatch:
        size, count = one_of(rng, _BATCH_SHAPES)
        donors = [pick(rng) for _ in range(count)]
        return PairBatch.of([compose(rng, pick(rng), donors, size) for _ in range(count)])

    validation_sets = _validation_sets(rng, validation)
    # Longer runs learn these few places better, and other cameras worse.
    network = PictureNetwork(MOBILENET.file())
    recipe = recipe_for(network, draw, validation_sets, steps=4000, learning_rate=2e-3)
    return network, recipe, validation_sets


def _validation_sets(rng: Generator, held_out: dict[str, list[LabelledScene]]) -> ValidationSets:
    """Each data set as it is, in unseen styles and with pasted changes; then closed forest."""
    donors = [place for places in held_out.values() for place in places]
    unseen_style = partial(restyle, rng)
    sets = []
    for name in ("ohio", "california", "neon"):
        places = held_out[name]
        plain = [PairBatch.of([whole_pair(place)]) for place in places]
        restyled = [PairBatch.of([whole_pair(place, unseen_style)]) for place in places]
        composed = [
            PairBatch.of([compose(rng, places[index], donors, 128) for index in indexes])
            for indexes in rng.integers(len(places), size=(6, 12))
        ]
        sets += [
            (Message("card_set_place_held_out", {"place": name}), plain),
            (Message("card_set_place_restyled", {"place": name}), restyled),
            (Message("card_set_place_composed", {"place": name}), composed),
        ]
    woods = sorted(held_out["neon"], key=lambda plot: np.mean(plot.dates[0][..., 3] > 0.5))[-3:]
    forests = [
        PairBatch.of([whole_pair(mosaic(rng, woods, shrink), unseen_style)])
        for shrink in 8 * (2, 3)
    ]
    return [*sets, (Message("card_set_place_wide_forest", {"place": "neon"}), forests)]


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


def _places(
    data: Path, work: Path
) -> tuple[dict[str, list[LabelledScene]], dict[str, list[LabelledScene]]]:
    paths = [path for name in _SETS for path in sorted((data / name / "images").iterdir())]
    cache = work / "aerial_labels.npz"
    if not cache.exists():
        labels = label_everything(data, set(filter(_held_out, paths)))
        np.savez_compressed(cache, allow_pickle=False, **labels)

    dates = defaultdict(list)
    with np.load(cache) as labels:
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

    split: dict[bool, dict[str, list[LabelledScene]]] = {
        False: defaultdict(list),
        True: defaultdict(list),
    }
    for (held_out, name, _), images in dates.items():
        split[held_out][name].append(LabelledScene(images, _SETS[name][0]))
    return split[False], split[True]
