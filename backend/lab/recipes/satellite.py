"""The satellite model: how it learns, its validation sets and its card.

It is trained twice. The first network labels the ground that has no labels, and says which labels
can't be right. The second goes on from it, with those.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...arrays import Array
from ...contract.card import FORMAT, Card
from ...contract.jobs import REFLECTANCE
from ...contract.messages import Message
from ...training.hardware import mixed_precision
from ...training.loop import Recipe, no_validation, train
from ...training.networks.base import Siamese
from ...training.networks.reflectance import SeasonalNetwork
from ...training.pairs import ImagePair, PairBatch, draw_alpha
from ...training.prediction import encode
from ...training.recipes import alpha_loss, cross_entropy
from .recipe import ValidationSets, validate_on
from .reflectance.ground import BANDS, Chips, Points, read_chips, read_points
from .reflectance.pairs import Scene, compose, patchwork

CARD = Card(
    name="satellite",
    description="",
    units=REFLECTANCE,
    bands=BANDS,
    optional_bands=["swir1", "swir2"],
    resolution=[3.0, 30.0],
    window=416,
    margin=16,
    min_pixels=3,
    sees_trees=False,
    levelled=True,
    format=FORMAT,
    licence="GPL-3.0-or-later",
).with_text(
    description=Message("card_about_satellite"),
    training_data=[
        Message(f"card_data_{name}")
        for name in (
            *("s2glc", "europe_chips", "belgium", "california_fires", "landsat", "singles"),
            *("rondonia", "pantanal", "kenya", "australia", "australia_field", "drylands"),
            *("world_chips", "british_columbia", "laos"),
        )
    ],
    untested=Message("card_untested_reflectance"),
)

_BATCH = 12
_TEACHER_STEPS, _STEPS = 800, 5500
# The chips' labels call too much wooded: held-out places score best at a threshold of 0.65.
_LEAN = 0.6
_CHANGE_LEAN = 1.0  # log-odds
_EVERY_OTHER = np.s_[..., ::2, ::2]  # the heads read one pixel at a time, so a quarter will do


def prepare(data: Path, work: Path) -> tuple[Siamese, Recipe, ValidationSets]:
    chips, points = read_chips(data, False).levelled(), read_points(data, False)
    network = SeasonalNetwork()
    first = _recipe(network, chips, points, _TEACHER_STEPS)
    train(network, first, work / "satellite-teacher.pt", lambda *_: True)
    chips = chips.taught_by(lambda image: encode(network, image)[0])

    sets = _validation_sets(read_chips(data, True).levelled(), read_points(data, True))
    recipe = _recipe(network, chips, points, _STEPS)
    return (
        network,
        replace(recipe, validate=validate_on(network, sets), validations=3, seed=1),
        sets,
    )


def calibrate(network: Siamese) -> None:
    """Real change is fainter than composed change: held-out Cariboo's was under-called."""
    network.get_parameter("change.out.bias").data += _CHANGE_LEAN


def _recipe(network: SeasonalNetwork, chips: Chips, points: Points, steps: int) -> Recipe:
    def loss(rng: Generator) -> Tensor:
        scenes = [compose(rng, chips, points) for _ in range(_BATCH)]
        batch, alpha = batch_of(scenes), draw_alpha(rng)
        leafless = np.stack([_yes_or_no(scene.leafless) for scene in scenes], 1)
        with mixed_precision(network):
            cover, features = network.encode(batch.images)
            features = features[_EVERY_OTHER].contiguous(memory_format=torch.channels_last)
            other_date = features.roll(_BATCH, 0)
            alphas = torch.full((2 * _BATCH,), alpha)
            lost = network.compare(features, other_date, batch.forest, batch.forest, alphas)
            bare = network.out_of_leaf(features)
        is_bare = torch.from_numpy(leafless).flatten(0, 1)[:, None][_EVERY_OTHER]
        lean = torch.tensor([0 if scene.is_points else _LEAN for scene in 2 * scenes])
        return (
            2 * cross_entropy(cover + lean[:, None, None, None], batch.vegetation)
            + 0.3 * alpha_loss(bare, is_bare, 1.5, bce_share=1)
            + 0.6 * alpha_loss(lost, batch.loss_of_cover[_EVERY_OTHER], alpha, bce_share=4)
        )

    return Recipe(loss, no_validation, steps, 8e-3, 1, weight_decay=0.1, validations=1)


def _validation_sets(chips: Chips, points: Points) -> ValidationSets:
    rng = np.random.default_rng(0)
    sets = []
    for name in ("europe_s2glc", "europe_chips"):
        scenes = [Scene.unchanged(c.dates[[0, 0]], c.trees) for c in chips.groups[name][1]]
        sets.append((Message("card_set_place_held_out", {"place": name}), [batch_of(scenes)]))
    composed = batch_of([compose(rng, chips, points) for _ in range(300)])
    measured = batch_of([patchwork(rng, points) for _ in range(150)])
    return [
        *sets,
        (Message("card_set_places_composed"), [composed]),
        (Message("card_set_points_measured"), [measured]),
    ]


def batch_of(scenes: Sequence[Scene]) -> PairBatch:
    no_forest = np.zeros((2, 2, len(BANDS)))
    return PairBatch.of(
        [ImagePair(s.images, _yes_or_no(s.trees), _yes_or_no(s.lost), no_forest) for s in scenes]
    )


def _yes_or_no(shares: Array) -> Array:
    return np.where(np.isnan(shares), np.nan, shares > 0.5).astype(np.float32)
