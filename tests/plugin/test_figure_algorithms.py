"""The algorithms that turn a result into figures."""

import json
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import QgsApplication, QgsProcessingContext, QgsVectorLayer


@pytest.fixture
def halves(tmp_path):
    """A map of 100 ha, whose west half is class 1."""
    file = gdal.GetDriverByName("GTiff").Create(str(tmp_path / "halves.tif"), 100, 100)
    file.SetGeoTransform((500_000, 10, 0, 5_001_000, 0, -10))
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(32635)
    file.SetSpatialRef(crs)
    file.GetRasterBand(1).WriteArray(np.tile(np.arange(100) < 50, (100, 1)).astype("uint8"))
    return str(tmp_path / "halves.tif")


def test_a_sample_is_estimated_with_its_unsaved_labels(run_algorithm, halves, project, tmp_path):
    drawn = run_algorithm(
        "coppice:sample", {"MAP": halves, "COUNT": 40, "OUTPUT": str(tmp_path / "sample.gpkg")}
    )
    points = project.addMapLayer(QgsVectorLayer(drawn.outputs["OUTPUT"], "Sample"))
    assert points.featureCount() == drawn.outputs["POINTS"] == 40
    points.startEditing()
    for point in points.getFeatures():
        points.changeAttributeValue(point.id(), points.fields().indexOf("reference"), 1)

    run = run_algorithm("coppice:estimate", {"MAP": halves, "POINTS": points})
    none, everything = json.loads(run.outputs["ESTIMATE"])["classes"]
    assert everything["hectares"] == pytest.approx(100, rel=0.01)
    assert none["producers_accuracy"] is None
    assert "producer's unknown" in run.log.textLog()
    points.rollBack()


def test_plots_come_from_a_csv_file_that_qgis_cannot_read(run_algorithm, halves, tmp_path):
    rows = [f"{500_005 + 100 * n},5;5000500;{'yes' if n < 5 else 'no'}" for n in range(10)]
    plots = tmp_path / "plots.csv"
    plots.write_text("\n".join(["Survey", "Easting;Northing;Felled", *rows]), "utf-16")
    parameters = {"MAP": halves, "POINTS": str(plots), "FIELD": "felled", "CRS": "EPSG:32635"}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("coppice:estimate")
    assert algorithm.checkParameterValues(parameters, QgsProcessingContext())[0]
    estimate = json.loads(run_algorithm("coppice:estimate", parameters).outputs["ESTIMATE"])
    assert estimate["counts"] == [[5, 0], [0, 5]]


def test_learning_asks_for_the_training_tier(run_algorithm, tmp_path):
    parameters = {"RESULT": str(tmp_path), "OUTPUT": str(tmp_path / "model.onnx")}
    assert "training tier" in run_algorithm("coppice:learn", parameters).error
