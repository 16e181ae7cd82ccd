"""coppice:train, coppice:suggest and coppice:features, as the toolbox and scripts run them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFeedback,
    QgsGeometry,
    QgsRasterLayer,
    QgsVectorLayer,
)

from coppice.backend.contract.jobs import OTHER, VEGETATION, Image, InspectJob, SuggestJob
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.workers import WORKERS
from coppice.plugin.sources.labels import LabelCopy

IMAGE = str(SAMPLE / "2018-07-01.tif")


@pytest.fixture
def train(run_algorithm, training_tier, tmp_path):
    def run(**parameters):
        defaults = {"IMAGES": [IMAGE], "METHOD": "quick", "OUTPUT": str(tmp_path / "oaks.onnx")}
        return run_algorithm("coppice:train", {**defaults, **parameters})

    return run


@pytest.fixture
def stands(patches, project):
    """In degrees, with a field called fid that repeats itself."""
    layer = QgsVectorLayer("Polygon?crs=EPSG:4326&field=fid:int&field=code:int", "Stands", "memory")
    transform = QgsCoordinateTransform(QgsRasterLayer(IMAGE).crs(), layer.crs(), project)
    for kind, code in ((VEGETATION, 311), (OTHER, 231)):
        for square in patches[kind]:
            stand, shape = QgsFeature(layer.fields()), QgsGeometry.fromRect(square)
            shape.transform(transform)
            stand.setGeometry(shape)
            stand.setAttributes([7, code])
            layer.dataProvider().addFeature(stand)
    return project.addMapLayer(layer)


@pytest.fixture
def mask(tmp_path):
    path = tmp_path / "masks" / "2018-07-01.tif"
    path.parent.mkdir()
    red = gdal.Translate(str(path), IMAGE, bandList=[3], noData="none")
    values = red.ReadAsArray()
    red.GetRasterBand(1).WriteArray(np.where(values < np.quantile(values, 0.8), 5, 9))
    red.FlushCache()
    return path


def card(run):
    assert not run.log.errors
    assert Path(run.outputs["OUTPUT"]).exists()
    return json.loads(run.outputs["CARD"])


def test_own_polygons_in_another_crs(train, stands):
    assert "Choose the field" in train(LABELS=[stands]).error
    assert "no field called kind" in train(LABELS=[stands], FIELD="kind").error
    run = train(LABELS=[stands], FIELD="code", VEGETATION="311")
    assert card(run)["name"] == "oaks"
    assert not run.outputs["STOPPED"]
    error = train(LABELS=[stands], FIELD="code", VEGETATION="311").error
    assert "exists already" in error
    assert "--overwrite" not in error


def test_a_mask_and_folders_of_them(train, mask, tmp_path):
    first = card(train(LABELS=[str(mask)], VEGETATION="5"))
    (tmp_path / "images").mkdir()
    shutil.copy(IMAGE, tmp_path / "images")
    folders = {"PRODUCTS": str(tmp_path / "images"), "LABEL_FOLDERS": str(mask.parent)}
    second = card(train(IMAGES=[], VEGETATION="5", OVERWRITE=True, **folders))
    assert first["scores"] == second["scores"]
    assert min(first["scores"].values()) > 0.7


@pytest.mark.parametrize("crs", ["EPSG:4326", ""])
def test_labels_are_copied_as_qgis_shows_them(stands, tmp_path, crs):
    stands.setSubsetString("code = 311")
    stands.startEditing()
    first, second, *_ = stands.getFeatures()
    stands.deleteFeature(first.id())
    stands.changeAttributeValue(second.id(), 1, None)
    copy = LabelCopy.of(stands, QgsCoordinateReferenceSystem(crs), "code", "311")
    stands.rollBack()
    labels, _ = copy.write(tmp_path / "copy", QgsFeedback())
    assert (labels.field, Path(labels.source).suffix) == ("code", ".gpkg" if crs else ".fgb")
    file = ogr.Open(labels.source)
    assert [feature["code"] for feature in file.GetLayer()] == [None] + [311] * 10


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({}, "0 given for 1 images"),
        ({"LABELS": [IMAGE, IMAGE]}, "2 given for 1 images"),
        ({"LABELS": ["gone.gpkg"]}, "cannot open the labels gone.gpkg"),
        ({"LABELS": [IMAGE], "UNLABELLED_IMAGES": ["gone.tif"]}, "cannot open gone.tif"),
    ],
)
def test_refusals(train, parameters, words):
    assert words in train(**parameters).error


def test_training_asks_for_its_tier(train, mask, monkeypatch):
    monkeypatch.undo()
    assert "training tier" in train(LABELS=[str(mask)], VEGETATION="5").error
    monkeypatch.delenv("COPPICE_PYTHON")
    assert "training tier" in train(LABELS=[str(mask)], VEGETATION="5").error


def test_training_never_takes_a_mapping_worker(training_tier, tmp_path):
    images, workers = (Image(IMAGE),), []
    for job in (InspectJob(images), SuggestJob(images, str(tmp_path / "tiles.gpkg"), count=2)):
        workers.append(set())
        WORKERS.run(job, lambda event: workers[-1].update(WORKERS.busy))
    assert len(workers[0] ^ workers[1]) == 2


def test_suggest(run_algorithm, training_tier, project, tmp_path):
    parameters = {"IMAGES": [IMAGE], "COUNT": 3, "OUTPUT": str(tmp_path / "tiles.gpkg")}
    run = run_algorithm("coppice:suggest", parameters)
    (layer,) = project.mapLayers().values()
    assert run.outputs["TILES"] == layer.featureCount() == 3
    assert Path(run.outputs["PICTURE"]).exists()


def test_features(run_algorithm, project, tmp_path):
    parameters = {"IMAGES": [IMAGE], "OUTPUT": str(tmp_path / "features.tif")}
    two = run_algorithm("coppice:features", {**parameters, "IMAGES": [IMAGE, IMAGE]})
    assert "one image" in two.error
    away = run_algorithm("coppice:features", {**parameters, "CENTRE": "10,50 [EPSG:4326]"})
    assert "off 2018-07-01" in away.error
    assert not run_algorithm("coppice:features", parameters).log.errors
    (layer,) = project.mapLayers().values()
    assert layer.extent().contains(QgsRasterLayer(IMAGE).extent().center())
