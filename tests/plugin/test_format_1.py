"""The files of Coppice 0.1.0 open whole, and give the same numbers. See tests/fixtures."""

import csv
import json
from collections import Counter

import pytest
from osgeo import gdal
from qgis.core import QgsGeometry, QgsVectorLayer

from coppice.backend.contract.codec import encode
from coppice.backend.contract.jobs import (
    COMPLETE,
    LABEL_FIELD,
    OTHER,
    VEGETATION,
    ReportJob,
    Stands,
)
from coppice.backend.contract.results.summary import Summary
from coppice.plugin.labelling.layer import purpose_of, save_label
from coppice.plugin.layers.results import add_map_result
from coppice.plugin.resources import SAMPLE
from coppice.plugin.review.layer import verdict_layer
from coppice.plugin.runtime.workers import WORKERS
from coppice.plugin.sources.labels import is_label_layer

STANDS = str(SAMPLE / "stands.geojson")


def load(path):
    return json.loads(path.read_bytes())


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def assert_kept(old, new):
    """A later release may add to a record."""
    assert [{name: now[name] for name in then} for then, now in zip(old, new)] == old
    assert len(new) == len(old)


@pytest.fixture
def result(released):
    return released / "result"


@pytest.mark.parametrize("date", ["2017-07-01", "2019-07-01"])
def test_the_model_maps_the_same_ground(released, result, run_map, date):
    """One date alone, since 0.2.0 judged each so, and several now share one history."""
    out, old = released / "again", load(result / "summary.json")
    images, model = [str(SAMPLE / f"{date}.tif")], str(released / "model.onnx")
    new = run_map(IMAGES=images, MODEL=model, OUTPUT=str(out)).summary
    assert_kept([old["model"]], [new["model"]])
    then, now = (gdal.Open(str(f / f"vegetation_{date}.tif")).ReadAsArray() for f in (result, out))
    assert (then != now).mean() < 0.005  # engines differ near the threshold


def test_the_label_layer_is_known_and_takes_more(released, project):
    layer = project.addMapLayer(QgsVectorLayer(str(released / "labels.gpkg")))
    assert is_label_layer(layer) and purpose_of(layer) == VEGETATION
    save_label(layer, QgsGeometry.fromRect(layer.extent()), OTHER)
    kinds = Counter(label[LABEL_FIELD] for label in layer.getFeatures())
    assert kinds == {VEGETATION: 12, OTHER: 13, COMPLETE: 1}


def test_the_result_loads_with_its_verdicts(released, result, dock, project, qtbot):
    summary = load(result / "summary.json")
    group = add_map_result(project, result, Summary.read(result))
    layers = [node.layer() for node in group.findLayers()]
    assert all(layer.isValid() for layer in layers)
    outlines = [layer.featureCount() for layer in layers if isinstance(layer, QgsVectorLayer)]
    assert sum(outlines) == sum(entry["patches"] for entry in summary["layers"])

    dock.review_tab.result.select(result)
    dock.tabs.setCurrentWidget(dock.review_tab)
    page = dock.review_tab.patches
    first = page.review.verdicts[0]
    assert (first.cause, first.note, first.reviewer) == ("Harvest", "Coupe rase 皆伐", "Test model")
    shown = [row["verdict"] for row in verdict_layer().getFeatures()]
    assert shown == ["accepted", "accepted", "rejected", "rejected", "accepted", "accepted"]
    qtbot.waitUntil(lambda: bool(page.totals.layers))
    assert_kept(load(released / "totals.json"), encode(page.totals.layers))


def test_the_stands_are_the_same(released, result, run_algorithm):
    parameters = {"RESULT": str(result), "STANDS": STANDS, "OUTPUT": str(released / "new.gpkg")}
    assert not run_algorithm("coppice:stands", parameters).log.errors
    assert_kept(rows(released / "stands.csv"), rows(released / "new.csv"))


def test_the_report_has_the_same_numbers(released, result):
    job = ReportJob(str(result), str(released / "report.html"), stands=Stands(STANDS))
    blocks = [block for part in WORKERS.run(job)["content"]["sections"] for block in part["blocks"]]
    tables = [block["rows"] for block in blocks if block["type"] == "table"]
    for table in load(released / "report.json"):
        assert table in tables
    assert any(block["type"] == "pictures" for block in blocks)
