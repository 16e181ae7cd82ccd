"""Training through the real dock and the real backend."""

import json
import os
import signal
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import QgsFeature, QgsGeometry, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtWidgets import QMessageBox

from coppice.backend.contract.jobs import OTHER, VEGETATION, TrainJob
from coppice.plugin.dock.image_list import BANDS
from coppice.plugin.dock.map.model import ModelBox
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.workers import WORKERS

PATIENCE = 300_000


@pytest.fixture
def labelled(train_tab, mouse, patches):
    for kind, squares in patches.items():
        train_tab.form.bar.buttons[kind].click()
        for square in squares:
            mouse.trace(square)
    return train_tab


def wait_for_learning(tab, qtbot, also=lambda: True):
    def begun():
        return tab.runner.task is None or (bool(tab.curves.points) and also())

    qtbot.waitUntil(begun, timeout=PATIENCE)
    assert tab.runner.task is not None, tab.runner.status.text()


def choose(tab, method, minutes=1):
    tab.form.method.setCurrentIndex(tab.form.method.findData(method))
    tab.form.fields.numbers["MINUTES"].setValue(minutes)


def share_mapped(mask, squares):
    west, size, _, north, _, _ = mask.GetGeoTransform()
    values = mask.ReadAsArray()
    centres = [square.center() for square in squares]
    return sum(
        values[int((north - c.y()) / size), int((c.x() - west) / size)] for c in centres
    ) / len(squares)


def test_draw_train_and_map(dock, labelled, wait, patches, add_raster, project, monkeypatch):
    add_raster(SAMPLE / "2019-07-01.tif")
    labelled.form.others.rows()[1].tick()
    choose(labelled, "thorough", 0.2)
    labelled.run_button.click()
    wait(labelled)
    assert labelled.outcome.heading.text() == "My forest is ready", labelled.runner.status.text()
    assert labelled.outcome.verdict.text().startswith("Its match with your labels is")
    assert "IoU" in labelled.outcome.details.text()
    assert any(point.iou is not None for point in labelled.curves.points)
    assert not labelled.curves.grab().isNull()
    model = str(Path(project.homePath(), "Coppice", "Models", "My forest.onnx"))
    assert dock.map_tab.form.model.model() == model
    assert ModelBox().choice.findData(model) > 0  # as after a restart
    assert labelled.form.name.placeholderText() == "My forest (2)"

    monkeypatch.undo()  # the rest needs no torch
    labelled.outcome.features_button.click()
    wait(labelled)
    (features,) = project.mapLayersByName("Feature maps")
    assert features.bandCount() > 3
    assert features.extent().contains(patches[OTHER][0].center())
    labelled.outcome.map_button.click()
    dock.map_tab.run_button.click()
    wait(dock.map_tab)
    folder = dock.map_tab.totals.folder
    summary = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    assert (summary["model"]["name"], len(summary["images"])) == ("My forest", 2)
    mask = gdal.Open(str(folder / "vegetation_2018-07-01.tif"))
    assert share_mapped(mask, patches[VEGETATION]) > 0.8
    assert share_mapped(mask, patches[OTHER]) < 0.3


def test_a_model_is_replaced_only_when_asked(labelled, wait, monkeypatch, tmp_path):
    model = tmp_path / "Coppice" / "Models" / "Oaks.onnx"
    model.parent.mkdir()
    model.write_bytes(b"a colleague's")
    choose(labelled, "quick")
    labelled.form.name.setText("Oaks")
    for answer in (QMessageBox.StandardButton.No, QMessageBox.StandardButton.Yes):
        assert model.read_bytes() == b"a colleague's"
        monkeypatch.setattr(QMessageBox, "question", lambda *words, answer=answer: answer)
        labelled.run_button.click()
        wait(labelled)
    assert labelled.outcome.heading.text() == "Oaks is ready"
    assert labelled.curves.isHidden()
    assert model.stat().st_size > 10_000


def test_cancel_keeps_the_best_model_so_far(dock, labelled, qtbot, wait):
    choose(labelled, "thorough", 10)
    labelled.run_button.click()
    wait_for_learning(labelled, qtbot)
    with qtbot.waitSignal(
        labelled.runner.feedback.described,
        check_params_cb=lambda text: text == "Saving the best model so far",
        timeout=PATIENCE,
    ):
        labelled.runner.cancel_button.click()
    wait(labelled)
    assert labelled.outcome.heading.text() == "My forest was stopped early, and saved"
    assert Path(dock.map_tab.form.model.model()).exists()


def test_a_second_click_kills_and_the_run_then_resumes(labelled, qtbot, wait, tmp_path):
    choose(labelled, "thorough", 0.2)
    labelled.hide()  # so that the only worker at work is the job's
    labelled.run_button.click()
    models = tmp_path / "Coppice" / "Models"
    wait_for_learning(labelled, qtbot, lambda: any(models.glob(".*/*.pt")))
    (worker,) = WORKERS.busy
    os.kill(worker.child.process.pid, signal.SIGSTOP)
    labelled.runner.cancel_button.click()
    assert labelled.runner.cancel_button.text() == "Stop now"
    labelled.runner.cancel_button.click()
    wait(labelled)
    assert worker.child.process.poll() == -signal.SIGKILL
    assert "go on from where it got to" in labelled.runner.status.text()

    labelled.run_button.click()
    wait(labelled)
    assert "interrupted run" in labelled.outcome.verdict.text()
    assert [path.name for path in models.iterdir()] == ["My forest.onnx"]


def test_own_labels_for_each_image(train_tab, wait, patches, project, add_raster):
    form = train_tab.form
    add_raster(SAMPLE / "2017-07-01.tif")
    for row in form.images.rows():
        row.tick()
    plots = QgsVectorLayer("Point?crs=EPSG:3035&field=cover:string", "Plots", "memory")
    for kind, cover in ((VEGETATION, "Beech, old"), (OTHER, "Gap")):
        for square in patches[kind]:
            plot = QgsFeature(plots.fields())
            plot.setGeometry(QgsGeometry.fromPointXY(square.center()))
            plot["cover"] = cover
            plots.dataProvider().addFeature(plot)
    project.addMapLayer(plots)
    form.labels.separate.click()
    first, second = (form.labels.choice_for(row) for row in form.images.rows())
    first.set_layer(plots)
    train_tab.run()
    assert "Every ticked image needs labels" in train_tab.runner.status.text()
    second.set_layer(plots)
    form.labels.classes.field.setField("cover")
    menu = form.labels.classes.pick.menu()
    menu.aboutToShow.emit()
    assert [action.text() for action in menu.actions()] == ["Beech; old", "Gap"]
    menu.actions()[0].trigger()
    choose(train_tab, "quick")
    assert form.parameters()["LABELS"] == [plots.id()] * 2
    train_tab.run()
    wait(train_tab)
    assert train_tab.outcome.isVisible(), train_tab.runner.status.text()


def test_imagery_with_no_georeference(
    dock, train_tab, mouse, wait, patches, add_raster, qgis_canvas, project, tmp_path
):
    sample = gdal.Open(str(SAMPLE / "2018-07-01.tif"))
    west, size, _, north, _, _ = sample.GetGeoTransform()
    bare = gdal.GetDriverByName("GTiff").Create(
        str(tmp_path / "a.tif"), 100, 100, 5, gdal.GDT_UInt16
    )
    bare.WriteRaster(0, 0, 100, 100, sample.ReadRaster())
    del bare
    image, form = add_raster(tmp_path / "a.tif"), train_tab.form
    qgis_canvas.setLayers([image])
    qgis_canvas.setExtent(image.extent())
    form.fields.numbers["RESOLUTION"].setValue(size)
    for kind, squares in patches.items():
        form.bar.buttons[kind].click()
        for square in squares:
            x, y = (square.xMinimum() - west) / size, (square.yMinimum() - north) / size
            mouse.trace(QgsRectangle(x, y, x + 4, y + 4))
    project.write()
    project.read()
    assert not form.labels.shared.layer().crs().isValid()
    form.images.tick_only(project.mapLayersByName("a"))
    form.images.ticked()[0].setText(BANDS, "blue,green,red,nir,scl")
    choose(train_tab, "quick")
    train_tab.run()
    wait(train_tab)
    assert train_tab.outcome.isVisible(), train_tab.runner.status.text()
    train_tab.outcome.map_button.click()
    dock.map_tab.run()
    wait(dock.map_tab)
    assert dock.map_tab.totals.isVisible(), dock.map_tab.runner.status.text()


def test_an_image_is_labelled_or_it_is_not(train_tab):
    (labelled,), (other,) = train_tab.form.images.rows(), train_tab.form.others.rows()
    labelled.tick()
    other.tick()
    assert (labelled.ticked, other.ticked) == (False, True)


def test_defaults_are_the_jobs(train_tab):
    train_tab.form.bar.new_button.click()
    parameters = train_tab.form.parameters()
    assert parameters["NETWORK"] == "auto"
    for name in {*train_tab.form.fields.parameters(), "METHOD", "PROMPT"} - {"NETWORK"}:
        assert parameters[name] == pytest.approx(getattr(TrainJob, name.lower()))


def test_a_licence_is_shown_and_must_be_accepted(labelled, wait):
    form = labelled.form
    form.fields.choices["NETWORK"].setCurrentText("yolo11s-seg")
    form.fields.switches["ACCEPT_LICENCE"].setChecked(True)
    form.fields.choices["NETWORK"].setCurrentText("dinov3-small")
    assert "DINOv3 License" in form.network.licence.text()
    assert not form.method.isEnabled()
    labelled.run_button.click()
    wait(labelled)
    assert "DINOv3 License, which limits its use" in labelled.runner.status.text()


def test_a_prompt_needs_no_labels(train_tab, wait):
    train_tab.form.images.rows()[0].tick()
    train_tab.form.fields.choices["NETWORK"].setCurrentText("qwen2.5-vl")
    train_tab.run_button.click()
    wait(train_tab)
    assert "which limits its use" in train_tab.runner.status.text()  # the next check


def test_says_what_is_missing(train_tab, wait, mouse, patches):
    def refusal():
        train_tab.run_button.click()
        wait(train_tab)
        return train_tab.runner.status.text()

    assert "Tick the image" in refusal()
    train_tab.form.bar.new_button.click()
    assert "Labels has no labels" in refusal()
    mouse.trace(patches[VEGETATION][5])
    assert "All the labels say vegetation" in refusal()
    train_tab.form.name.setText("../oaks")
    assert "name cannot" in refusal()
