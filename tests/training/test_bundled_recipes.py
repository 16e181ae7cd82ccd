from dataclasses import replace

import numpy as np
import pytest
import torch

from coppice.backend.contract.messages import Message
from coppice.backend.inference.engines.engine import Engine
from coppice.backend.lab.recipes import aerial, clouds, pictures, satellite
from coppice.backend.lab.recipes.recipe import recipe_for
from coppice.backend.lab.recipes.reflectance import ground, pairs
from coppice.backend.models.catalogue import named
from coppice.backend.models.file import load_model
from coppice.backend.training.export import export
from coppice.backend.training.loop import train
from coppice.backend.training.networks.reflectance import SeasonalNetwork
from coppice.backend.training.networks.small import PictureNetwork
from coppice.backend.training.pairs import PairBatch
from coppice.backend.training.recipes import alpha_loss
from coppice.backend.training.session import VEGETATION_IOU

FOREST = np.array([[[0.02, 0.04, 0.02, 0.3, 0.14, 0.05]]], np.float32)
SOIL = np.array([[[0.07, 0.1, 0.14, 0.24, 0.32, 0.24]]], np.float32)
POINTS = ground.Points([FOREST], [SOIL], np.hstack([FOREST, SOIL]), SOIL[0])
TREES = np.tile(np.arange(96) < 48, (96, 1))
CHIP = ground.Chip(np.where(TREES[..., None], FOREST, SOIL)[None], TREES.astype(np.float32))
CHIPS = ground.Chips({"made up": (1, [CHIP])})


def spectral_batch(random):
    return satellite.batch_of([pairs.compose(random, CHIPS, POINTS) for _ in range(4)])


def test_composed_weather_hides_some_ground_and_leaves_some():
    images, labels = zip(
        *(clouds.compose(np.random.default_rng(n), CHIPS, POINTS) for n in range(30)), strict=True
    )
    assert np.isfinite(images).all()
    assert 0.1 < np.nanmean(labels) < 0.6


def picture_batch(random):
    date = random.random((96, 96, 4), np.float32)
    date[..., 3] = np.arange(96) < 48
    place = pictures.LabelledScene([date], 0.6)
    return PairBatch.of([pictures.compose(random, place, [place], 64) for _ in range(3)])


def fit(network, draw, steps, checkpoint, report=lambda done, loss, scores: True):
    batches = [draw(np.random.default_rng(seed)) for seed in range(100, 106)]
    sets = [(Message("card_set_held_out"), batches)]
    return train(network, recipe_for(network, draw, sets, steps, 6e-3), checkpoint, report).scores


def test_loss_is_the_papers_and_ignores_unknown_pixels():
    predicted, labels = torch.tensor([0.8, 0.4, 0.9]), torch.tensor([1, 0, np.nan])
    dice = 1 - (2 * 0.8 + 0.001) / (2 * 1 + 1.2 / 2 + 0.001)
    bce = -(2 * np.log(0.8) + np.log(0.6) / 2) / 3
    assert alpha_loss(predicted.logit(), labels, 2).item() == pytest.approx(
        0.1 * bce + dice, rel=1e-5
    )


def test_a_trained_model_maps_without_torch(tmp_path):
    torch.manual_seed(0)
    network = SeasonalNetwork()
    assert fit(network, spectral_batch, 120, tmp_path / "checkpoint")[VEGETATION_IOU] > 0.7
    export(network, satellite.CARD).save(tmp_path / "model.onnx")
    model = load_model(tmp_path / "model.onnx")
    forest, soil = (
        Engine(model).encode(np.tile(s.T, (1, 32, 32))).vegetation for s in (FOREST, SOIL)
    )
    assert model.card == satellite.CARD
    assert model.compares_pixel_by_pixel
    assert not named("aerial").compares_pixel_by_pixel
    assert forest.mean() > 0.5 > soil.mean()


@pytest.mark.parametrize("card", [aerial.CARD, satellite.CARD], ids=lambda card: card.name)
def test_a_recipes_card_is_the_bundled_models(card):
    bundled = replace(named(card.name).card, scores={}, trade_off=[])
    assert bundled.with_messages([]) == card


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    def network():
        torch.manual_seed(0)
        return PictureNetwork()

    def stop_at_the_end(done, loss, scores):
        if done == 1:
            raise KeyboardInterrupt
        return True

    unbroken, resumed = network(), PictureNetwork()
    fit(unbroken, picture_batch, 4, tmp_path / "unbroken")
    with pytest.raises(KeyboardInterrupt):
        fit(network(), picture_batch, 4, tmp_path / "broken", stop_at_the_end)
    fit(resumed, picture_batch, 4, tmp_path / "broken")
    latest = [
        torch.load(tmp_path / name, weights_only=True)["latest"] for name in ("unbroken", "broken")
    ]
    torch.testing.assert_close(*latest)
    assert export(resumed, aerial.CARD).stages()[1]


@pytest.mark.parametrize("draw", [spectral_batch, picture_batch])
def test_composed_pairs_are_seeded_and_only_lose_cover_that_stood(draw):
    batches = [draw(np.random.default_rng(seed)) for seed in (0, 0, 1, 2, 3, 4)]
    assert torch.equal(batches[0].images, batches[1].images)
    assert any((batch.loss_of_cover > 0.5).any() for batch in batches)
    for batch in batches:
        first = slice(len(batch.images) // 2)
        assert batch.images.isfinite().all()
        assert (batch.vegetation[first][batch.loss_of_cover[first] > 0.5] != 0).all()
