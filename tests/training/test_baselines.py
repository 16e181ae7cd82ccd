from pathlib import Path

import numpy as np
import pytest
import rasterio

from coppice.backend.contract.jobs import Image, Labels, MapJob, TrainClearingJob, TrainJob
from coppice.backend.inference.engines import choice
from coppice.backend.inference.engines.engine import Engine
from coppice.backend.lab.zoo import baselines, pixel_graphs
from coppice.backend.models.catalogue import named
from coppice.backend.models.model import Model
from coppice.backend.runner import run


def ndvi(path):
    with rasterio.open(path) as file:
        red, nir = file.read((3, 4)).astype(float)
    return (nir - red) / (nir + red)


def save_mask(path, like, values):
    with rasterio.open(like) as file:
        profile = file.profile | {"count": 1, "dtype": "uint8", "nodata": 255}
    with rasterio.open(path, "w", **profile) as file:
        file.write(values.astype("uint8"), 1)
    return (Labels(str(path)),)


def overlap(folder, summary, kind, expected):
    path = next(layer["path"] for layer in summary["layers"] if layer["kind"] == kind)
    with rasterio.open(Path(folder, path)) as file:
        found = file.read(1) == 1
    return (found & expected).sum() / (found | expected).sum()


@pytest.mark.parametrize("name", ["random-forest", "svm"])
def test_the_graph_gives_scikit_learns_own_predictions(name):
    rng, bands = np.random.default_rng(0), ["red", "green", "nir"]
    known, new = (rng.integers(1, 256, (2, 1024, 3)) / 255).astype("float32")
    labels = known[:, 2] * known[:, 1] + rng.normal(0, 0.1, 1024) > known[:, 0] / 2
    estimator = baselines.fit_classifier(name, bands, known, labels, 0)
    card = named("aerial").card
    graph = pixel_graphs.classifier_graph(estimator, bands)
    engine = Engine(Model(baselines.baseline_card(card, bands), graph), "cpu")
    chance = engine.encode(new.T.reshape(3, 32, 32)).vegetation.ravel()

    features = pixel_graphs.evaluate_formula(pixel_graphs.features, bands, new)
    assert ((chance > 0.5) == estimator.predict(features)).all()
    if name == "svm":
        expected = 1 / (1 + np.exp(-2 * estimator.decision_function(features)))
    else:
        expected = estimator.predict_proba(features)[:, 1]
    np.testing.assert_allclose(chance, expected, atol=1e-4)


def test_the_threshold_has_the_best_iou():
    values, labels = np.array([1, 2, 2, 3, 4, 5.0]), np.array([0, 1, 0, 0, 1, 1], bool)
    assert baselines.best_threshold(values, labels) == 3.5


@pytest.mark.parametrize("name", ["ndvi", "rvi", "ndvi-difference", "random-forest", "svm"])
def test_a_baseline_learns_a_rule_and_maps(name, tmp_path, scene, finish):
    green, model = ndvi(scene) > np.quantile(ndvi(scene), 0.3), str(tmp_path / "model.onnx")
    labels = save_mask(tmp_path / "labels.tif", scene, green)
    card = finish(TrainJob((Image(scene),), labels, model, network=name))["card"]
    assert min(card["scores"].values()) > 0.9
    texts = card["description"], card["licence"], card["untested"]
    assert set(card["messages"]) == {*texts, *card["training_data"], *card["scores"]}
    summary = finish(MapJob((Image(scene),), str(tmp_path / "map"), model, min_area=0))
    assert overlap(tmp_path / "map", summary, "vegetation", green) > 0.9


def test_pictures_give_their_near_infrared_or_are_refused(tmp_path, tiles, finish, monkeypatch):
    def job(name, bands):
        images, labels = (Image(tiles["images"], bands=bands),), (Labels(tiles["labels"]),)
        return TrainJob(images, labels, str(tmp_path / name), resolution=0.5, network=name)

    assert run(job("ndvi", "red,green,blue,-"), print).message.id == "baseline_needs_nir"
    assert finish(job("ndvi", "red,green,blue,nir"))["card"]["bands"] == ["red", "nir"]
    forest = finish(job("random-forest", "red,green,blue,-"))
    assert forest["card"]["bands"] == ["red", "green", "blue"]
    assert min(forest["card"]["scores"].values()) > 0.95

    monkeypatch.setattr(choice, "_LIGHT_PIXELS", 1)  # any image now counts as large
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")  # where int8 is tried on networks
    image = Image(tiles["images"] + "/0.tif", bands="red,green,blue,-")
    summary = finish(MapJob((image,), str(tmp_path / "map"), forest["path"], 0.5))
    assert summary["engine"].startswith("ONNX Runtime")
    assert "engine_failed" not in [notice["id"] for notice in summary["notices"]]

    again = TrainJob(
        **vars(job("again", "red,green,blue,-")) | {"network": None, "start_from": forest["path"]}
    )
    assert run(again, print).message.id == "cannot_start_from"


def test_the_fall_in_ndvi_is_fitted_to_clearing(tmp_path, scene, other_date, finish):
    cleared, model = ndvi(other_date) - ndvi(scene) > 0.12, str(tmp_path / "model.onnx")
    labels = save_mask(tmp_path / "labels.tif", scene, cleared)
    before, after = (Image(other_date),), (Image(scene),)
    card = finish(TrainClearingJob(before, after, labels, model, network="ndvi-difference"))["card"]
    assert float(card["training_data"][-1].split()[-1]) == pytest.approx(0.12, abs=0.03)
    summary = finish(MapJob(before + after, str(tmp_path / "map"), model, min_area=0))
    assert overlap(tmp_path / "map", summary, "clearing", cleared) > 0.7
