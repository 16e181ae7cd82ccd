"""Teaching clearing, through the real dock and the real backend."""

import json
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsFeature, QgsGeometry, QgsRectangle, QgsVectorLayer

from coppice.backend.contract.jobs import OTHER, VEGETATION, TrainClearingJob
from coppice.plugin.dock.image_list import DATE
from coppice.plugin.resources import SAMPLE

BEFORE, AFTER = (str(SAMPLE / f"{year}-07-01.tif") for year in (2018, 2019))


@pytest.fixture(scope="module")
def gaps():
    """Squares of the sample, model-labelled by how much their red brightened."""
    before, after = gdal.Open(BEFORE), gdal.Open(AFTER)
    west, size, _, north, _, _ = before.GetGeoTransform()
    reds = [image.GetRasterBand(3).ReadAsArray().astype(float) for image in (before, after)]
    brightening = (reds[1] - reds[0]).reshape(25, 4, 25, 4).mean((1, 3))
    cells = np.argsort(brightening, axis=None)[-20:]
    corners = [(west + 4 * size * (c % 25), north - 4 * size * (c // 25)) for c in cells]
    return [QgsRectangle(x, y - 4 * size, x + 4 * size, y) for x, y in corners]


@pytest.fixture
def form(train_tab, add_raster):
    add_raster(AFTER, "2019")
    train_tab.teach.setCurrentIndex(1)
    train_tab.form.before.rows()[0].tick()
    train_tab.form.after.rows()[1].tick()
    return train_tab.form


def test_draw_train_and_map(dock, train_tab, form, mouse, gaps, wait, monkeypatch):
    assert form.bar.buttons[VEGETATION].text() == "Cleared"
    form.bar.buttons[VEGETATION].click()
    assert "not ticked" not in form.bar.note.text()  # the map shows the image from before
    for gap in gaps:
        mouse.trace(gap)
    legend = [entry.label() for entry in form.labels.shared.layer().renderer().categories()]
    assert legend == ["Cleared", "Not cleared", "All of this area is checked"]
    form.fields.numbers["MINUTES"].setValue(0.1)
    train_tab.run_button.click()
    assert not train_tab.teach.isEnabled()
    wait(train_tab)
    assert train_tab.outcome.heading.text() == "My clearing is ready", (
        train_tab.runner.status.text()
    )
    assert {point.stage for point in train_tab.curves.points} == {"clearing"}
    assert any(point.iou is not None for point in train_tab.curves.points)
    assert not train_tab.curves.grab().isNull()

    monkeypatch.undo()  # mapping needs no torch
    train_tab.outcome.map_button.click()
    aim = dock.map_tab.form.target.choice
    aim.setCurrentIndex(aim.findData("BETA"))  # by the scores on the new model's card
    dock.map_tab.run_button.click()
    wait(dock.map_tab)
    assert dock.map_tab.totals.isVisible(), dock.map_tab.runner.status.text()
    summary = json.loads((dock.map_tab.totals.folder / "summary.json").read_text(encoding="utf-8"))
    assert summary["model"]["name"] == "My clearing"
    assert f"Alpha is {summary['alpha']}" in dock.map_tab.totals.notices.text()
    (clearing,) = (layer for layer in summary["layers"] if layer["kind"] == "clearing")
    assert clearing["hectares"] > 0


def test_own_polygons_need_no_field(train_tab, form, gaps, project, wait):
    felled = QgsVectorLayer("Polygon?crs=EPSG:3035&field=cause:string", "Felled", "memory")
    for gap in gaps:
        feature = QgsFeature(felled.fields())
        feature.setGeometry(QgsGeometry.fromRect(gap))
        feature["cause"] = "saw"
        felled.dataProvider().addFeature(feature)
    form.labels.shared.set_layer(project.addMapLayer(felled))
    assert "every polygon is clearing" in form.labels.classes.note.text()
    form.labels.classes.field.setField("cause")
    form.labels.classes.values.setText("wind")
    train_tab.run()
    wait(train_tab)
    assert "saw" in train_tab.runner.status.text()  # the values that there are

    form.labels.classes.field.setField("")
    form.fields.numbers["MINUTES"].setValue(0.1)
    train_tab.run()
    wait(train_tab)
    assert train_tab.outcome.isVisible(), train_tab.runner.status.text()


def test_labels_serve_only_their_own_purpose(
    train_tab, form, mouse, gaps, run_algorithm, project, tmp_path
):
    layers = []
    for index in (1, 0):
        train_tab.teach.setCurrentIndex(index)
        assert not form.bar.buttons[OTHER].isChecked()  # a hidden form draws nothing
        train_tab.form.bar.buttons[OTHER].click()
        mouse.trace(gaps[0])
        layers.append(train_tab.form.labels.shared.layer())
    clearing, vegetation = layers
    assert (clearing.featureCount(), vegetation.featureCount()) == (1, 1)
    assert form.labels.shared.choice.findData(vegetation.id()) < 0
    assert train_tab.vegetation.labels.shared.choice.findData(clearing.id()) < 0

    images = {"IMAGES": [BEFORE], "BEFORE_IMAGES": [BEFORE], "AFTER_IMAGES": [AFTER]}
    for name, layer in (("train", clearing), ("trainclearing", vegetation)):
        Path(layer.source()).with_suffix(".qml").unlink()
        unstyled = project.addMapLayer(QgsVectorLayer(layer.source()))
        for labels in (layer, unstyled):
            parameters = {**images, "LABELS": [labels], "OUTPUT": str(tmp_path / "a.onnx")}
            assert "so it cannot teach" in run_algorithm(f"coppice:{name}", parameters).error


def test_defaults_are_the_jobs(form):
    for name, value in form.fields.parameters().items():
        assert value == getattr(TrainClearingJob, name.lower().removesuffix("_method"))


def test_says_what_is_missing(train_tab, form, run_algorithm, monkeypatch, tmp_path):
    def refusal():
        train_tab.run()
        return train_tab.runner.status.text()

    assert "Click Cleared" in refusal()
    form.before.rows()[0].setText(DATE, "2020")
    form.after.rows()[1].setText(DATE, "2019-08-01")
    assert "2019 is not later than 2018" in refusal()
    form.after.tick_all(False)
    assert "one from after it" in refusal()

    parameters = {"BEFORE_IMAGES": [BEFORE], "LABELS": [AFTER], "OUTPUT": str(tmp_path / "a.onnx")}
    assert "0 after" in run_algorithm("coppice:trainclearing", parameters).error
    monkeypatch.delenv("COPPICE_PYTHON")
    parameters["AFTER_IMAGES"] = [AFTER]
    assert "training tier" in run_algorithm("coppice:trainclearing", parameters).error
