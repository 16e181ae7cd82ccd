import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.PyQt.QtCore import Qt

import coppice
from coppice.plugin.layers.training import trained_models

WRITE = """
import sys
from test_own_models import segmenter
segmenter(sys.argv[1], class_names={0: "other", 1: "orchard", 2: "woodland"}, resolution=50)
segmenter(sys.argv[2])
"""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """One for Deepness, and one with no metadata. QGIS's Python has no onnx to write them."""
    folder, tests = tmp_path_factory.mktemp("models"), Path(__file__).parents[1] / "backend"
    paths = [str(folder / name) for name in ("deepness.onnx", "bare.onnx")]
    package = str(Path(coppice.__file__).parents[1])
    settings = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join([str(tests), package])}
    subprocess.run([os.environ["COPPICE_PYTHON"], "-c", WRITE, *paths], env=settings, check=True)
    return paths


@pytest.fixture
def photo(add_raster, tmp_path):
    path = tmp_path / "photo.tif"
    file = gdal.GetDriverByName("GTiff").Create(str(path), 80, 80, 3)
    file.SetProjection("EPSG:32635")
    file.SetGeoTransform((500_000, 0.5, 0, 5_000_000, 0, -0.5))
    file.WriteArray(np.random.default_rng(0).integers(3, 250, (3, 80, 80), "uint8"))
    del file
    return add_raster(path)


def test_the_classes_show_only_for_a_deepness_model(tab, qtbot, finish, models, photo, sent_maps):
    model = tab.form.model
    tab.form.images.tick_only([photo])
    assert model.classes.isHidden()
    model.select(models[0])
    qtbot.waitUntil(model.classes.isVisible, timeout=120_000)
    assert model.classes.box.checkedItems() == ["woodland"]
    model.classes.box.setItemCheckState(1, Qt.CheckState.Checked)
    tab.run()
    finish()
    assert tab.totals.isVisible(), tab.runner.status.text()
    assert sent_maps[0].classes == "1,2"
    model.choice.setCurrentIndex(0)
    assert model.classes.isHidden()
    assert "CLASSES" not in tab.form.parameters()


def test_a_card_is_filled_in_from_the_toolbox(run_algorithm, run_map, models, photo, tmp_path):
    assert "Fill in a model's card" in run_map(IMAGES=[photo], MODEL=models[1]).error
    out = str(tmp_path / "carded.onnx")
    given = {"MODEL": models[1], "RESOLUTION": 0.5, "CLASSES": "2", "OUTPUT": out}
    assert "a number" in run_algorithm("coppice:card", {**given, "MEAN": "half"}).error
    assert not run_algorithm("coppice:card", {**given, "MEAN": "0.5,0.5,0.5"}).log.errors
    assert trained_models() == [out]
    assert run_map(IMAGES=[photo], MODEL=out).summary["model"]["name"] == "carded"
