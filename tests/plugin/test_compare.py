"""coppice:compare, as the toolbox and the Train tab run it."""

import json
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

from osgeo import gdal

from coppice.plugin.layers.training import trained_models
from coppice.plugin.resources import SAMPLE

BEFORE, AFTER = (str(SAMPLE / f"{year}-07-01.tif") for year in (2018, 2019))


def dark_pixels(image, path):
    red = gdal.Translate(str(path), image, bandList=[3], noData="none")
    red.GetRasterBand(1).WriteArray((red.ReadAsArray() < 330).astype("uint8"))
    red.FlushCache()
    return str(path)


def test_the_winner_is_offered_for_mapping(run_algorithm, training_tier, tmp_path):
    mine = str(shutil.copy(SAMPLE.parent / "models/satellite.onnx", tmp_path / "mine.onnx"))
    labels = dark_pixels(AFTER, tmp_path / "after.tif")
    parameters = {
        "IMAGES": [BEFORE],
        "LABELS": [dark_pixels(BEFORE, tmp_path / "before.tif")],
        "TEST_IMAGES": [AFTER],
        "TEST_LABELS": [labels],
        "MODELS": ["aerial"],
        "MODEL_FILES": mine,
        "TRANSFER": [AFTER, labels, "", "", "1"],
        "ROBUSTNESS": False,
        "OUTPUT": str(tmp_path / "out"),
    }
    outputs = run_algorithm("coppice:compare", parameters).outputs
    assert trained_models() == [mine] == [outputs["BEST"]]
    assert "Not measured" in Path(outputs["PAGE"]).read_text("utf-8")
    saved = json.loads((tmp_path / "out/comparison.json").read_text("utf-8"))
    assert saved["test"]["own"]
    assert saved["models"][0]["transfer"][0]["native"] == saved["models"][0]["scores"]
    error = run_algorithm(
        "coppice:compare", {**parameters, "TRANSFER": [AFTER, "", 1, "", ""]}
    ).error
    assert "needs images and labels" in error


def test_the_train_tab_fills_it_in(train_tab, mouse, patches, monkeypatch):
    opened = []  # the real dialog waits for a person
    dialogs = SimpleNamespace(execAlgorithmDialog=lambda *given: opened.append(given))
    monkeypatch.setitem(sys.modules, "processing", dialogs)
    kind, squares = next(iter(patches.items()))
    train_tab.form.bar.buttons[kind].click()
    mouse.trace(squares[0])
    train_tab.form.compare_button.click()
    [(algorithm, compared)], trained = opened, train_tab.form.parameters()
    assert algorithm == "coppice:compare"
    assert all(compared[name] == trained[name] for name in ("IMAGES", "LABELS"))
    assert not Path(compared["OUTPUT"]).exists()
