"""Labels drawn and outlined on a real map canvas, with real mouse events."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsRectangle,
    QgsVectorLayer,
)
from qgis.gui import QgsMapToolPan
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QMessageBox

from coppice.backend.contract.jobs import COMPLETE, LABEL_FIELD, OTHER, VEGETATION
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.workers import WORKERS
from coppice.plugin.sources.labels import is_label_layer

PATIENCE = 300_000


def on_disk(tab):
    saved = QgsVectorLayer(tab.form.labels.shared.layer().source())
    return [(feature[LABEL_FIELD], feature.geometry()) for feature in saved.getFeatures()]


def test_each_label_is_saved_at_once_and_can_be_undone(train_tab, mouse, patches, tmp_path, qtbot):
    bar, box = train_tab.form.bar, patches[VEGETATION][5].buffered(50)
    bar.new_button.click()
    layer = train_tab.form.labels.shared.layer()
    assert Path(layer.source()) == tmp_path / "Coppice" / "Labels.gpkg"
    assert [row.ticked for row in train_tab.form.images.rows()] == [True]
    mouse.trace(box)
    bar.buttons[OTHER].click()
    x, y = box.center().x(), box.center().y()
    for corner in ((x, y), (x + 100, y), (x, y + 100)):
        mouse.click(*corner)
    mouse.click(x, y, Qt.MouseButton.RightButton)
    bar.buttons[COMPLETE].click()
    mouse.drag((x, y), (x + 100, y + 100), (x + 100, y), (x, y + 100))  # it crosses itself

    kinds, shapes = zip(*on_disk(train_tab))
    assert kinds == (VEGETATION, OTHER, COMPLETE)
    assert [shape.area() for shape in shapes] == pytest.approx([box.area(), 5000, 5000], rel=0.1)
    assert all(shape.isGeosValid() for shape in shapes)
    assert not layer.isEditable()
    bar.undo_button.click()
    qtbot.keyClick(mouse.canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert [kind for kind, _ in on_disk(train_tab)] == [VEGETATION]

    mouse.drag((x, y), (x + 100, y))
    assert "encloses nothing" in bar.note.text()
    train_tab.hide()
    mouse.trace(box)
    assert len(on_disk(train_tab)) == 1


def test_drawing_leaves_unsaved_edits_alone(train_tab, mouse, patches):
    train_tab.form.bar.buttons[VEGETATION].click()
    layer = train_tab.form.labels.shared.layer()
    layer.startEditing()
    layer.addFeature(QgsFeature(layer.fields()))
    mouse.trace(patches[VEGETATION][5])
    assert (len(on_disk(train_tab)), len(list(layer.getFeatures()))) == (1, 2)
    layer.rollBack()


def test_a_reopened_project_goes_on_with_its_labels(train_tab, project):
    train_tab.form.bar.new_button.click()
    source, saved = train_tab.form.labels.shared.layer().source(), project.fileName()
    project.write()
    project.clear()
    assert not train_tab.form.bar.buttons[VEGETATION].isChecked()
    project.read(saved)
    assert train_tab.form.labels.shared.layer().source() == source
    assert is_label_layer(QgsVectorLayer(source))  # in any other project too
    train_tab.form.images.rows()[0].tick()
    train_tab.form.bar.new_button.click()
    assert Path(train_tab.form.labels.shared.layer().source()).name == "Labels (2).gpkg"


def test_it_warns_of_the_wrong_date_and_spares_the_users_layers(
    train_tab, add_raster, project, qgis_canvas
):
    bar = train_tab.form.bar
    bar.buttons[OTHER].click()
    qgis_canvas.setLayers([add_raster(SAMPLE / "2019-07-01.tif"), *qgis_canvas.layers()])
    assert "shows 2019-07-01, which is not ticked" in bar.note.text()
    qgis_canvas.setMapTool(QgsMapToolPan(qgis_canvas))
    assert not bar.buttons[OTHER].isChecked()
    theirs = project.addMapLayer(QgsVectorLayer("Polygon?field=label:string", "Stands", "memory"))
    train_tab.form.labels.shared.set_layer(theirs)
    bar.buttons[OTHER].click()
    assert "never draws in your own layers" in bar.note.text()
    assert not bar.buttons[OTHER].isChecked()


def test_the_training_tier_is_offered_when_it_is_wanted(train_tab, qtbot, monkeypatch):
    monkeypatch.delenv("COPPICE_PYTHON")
    asked = []
    monkeypatch.setattr(QMessageBox, "question", lambda *words: asked.append(words[2]))
    train_tab.form.bar.new_button.click()
    qtbot.waitUntil(train_tab.offer.isVisible)
    for button in (train_tab.run_button, train_tab.form.suggest_button, train_tab.form.bar.outline):
        button.click()
    assert ["larger download" in question for question in asked] == [True] * 3
    assert train_tab.runner.task is None
    assert not train_tab.form.bar.outline.isChecked()


def test_suggestions_can_be_stepped_through(train_tab, qtbot, project, qgis_canvas):
    train_tab.form.suggest_button.click()
    qtbot.waitUntil(lambda: train_tab.runner.task is None, timeout=PATIENCE)
    suggestions = train_tab.form.suggestions
    assert suggestions.isVisible(), train_tab.runner.status.text()
    assert not suggestions.picture.icon().pixmap(64).isNull()
    (layer,) = project.mapLayersByName("Where to label")
    tiles = {tile["rank"]: tile.geometry().boundingBox().center() for tile in layer.getFeatures()}
    assert qgis_canvas.center().distance(tiles[1]) < 1
    suggestions.next.click()
    assert qgis_canvas.center().distance(tiles[2]) < 1
    assert suggestions.caption.text().startswith(f"Place 2 of {len(tiles)}")
    project.removeMapLayer(layer)
    assert not suggestions.isVisible()


@pytest.mark.parametrize("placed", [True, False])
def test_a_click_or_a_box_outlines_a_crown(
    train_tab, qtbot, mouse, add_raster, qgis_canvas, tmp_path, placed
):
    rows, columns = np.mgrid[:200, :200]
    crown = np.hypot(rows - 60, columns - 130) < 25
    picture = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "a.tif"), 200, 200, 3)
    for band, (tree, field) in enumerate(((30, 190), (90, 170), (35, 130)), 1):
        grain = np.random.default_rng(band).integers(0, 12, crown.shape)
        picture.GetRasterBand(band).WriteArray(np.where(crown, tree, field) + grain)
    west, north = (500_000, 5_000_000) if placed else (0, 0)
    if placed:
        picture.SetGeoTransform((west, 1, 0, north, 0, -1))
        picture.SetProjection(QgsCoordinateReferenceSystem("EPSG:32633").toWkt())
    del picture
    image = add_raster(tmp_path / "a.tif")
    qgis_canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))  # not the image's
    qgis_canvas.setLayers([image])
    settings = qgis_canvas.mapSettings()
    qgis_canvas.setExtent(settings.layerExtentToOutputExtent(image, image.extent()))
    square = QgsRectangle.fromCenterAndSize(
        QgsGeometry.fromWkt(f"POINT({west + 130.5} {north - 60.5})").asPoint(), 56, 56
    )
    box = settings.layerExtentToOutputExtent(image, square)

    bar, workers = train_tab.form.bar, set()
    train_tab.hide()  # so that the only worker at work is the outliner's
    bar.outline.click()
    mouse.click(box.center().x(), box.center().y())
    bar.buttons[OTHER].click()
    mouse.drag((box.xMinimum(), box.yMinimum()), (box.xMaximum(), box.yMaximum()))

    def answered():
        workers.update(WORKERS.busy)
        return len(on_disk(train_tab)) == 2 or bool(bar.note.styleSheet())

    qtbot.waitUntil(answered, timeout=PATIENCE)
    assert [kind for kind, _ in on_disk(train_tab)] == [VEGETATION, OTHER], bar.note.text()
    truth = QgsGeometry.fromPointXY(square.center()).buffer(25, 16)
    for _, shape in on_disk(train_tab):
        assert shape.intersection(truth).area() / shape.combine(truth).area() > 0.85
    assert len(workers) == 1
