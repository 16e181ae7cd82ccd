"""The algorithms that give a result's hectares and its accuracy."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsExpressionContextUtils,
    QgsFeature,
    QgsGeometry,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsRectangle,
    QgsRenderContext,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)

from coppice.plugin.layout import pdf
from coppice.plugin.resources import SAMPLE

WEST, SOUTH = 5_271_983, 2_532_004  # of the sample, which is 1,000 m square
IMAGES = [str(path) for path in sorted(SAMPLE.glob("*.tif"))]
STANDS = str(SAMPLE / "stands.geojson")
AWKWARD = "<b>Oak</b> [% 6 * 7 %] $CURRENT_DATE"


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("mapped"))
    algorithm = QgsApplication.processingRegistry().algorithmById("coppice:map")
    parameters = {"IMAGES": IMAGES[:3], "OUTPUT": folder}
    assert algorithm.run(parameters, QgsProcessingContext(), QgsProcessingFeedback())[1]
    return folder


@pytest.fixture
def result(mapped, tmp_path):
    return Path(shutil.copytree(mapped, tmp_path / "result"))


@pytest.fixture
def analyse(run_algorithm, result):
    def run(name, out=None, log=None, **parameters):
        paths = {"RESULT": str(result), "OUTPUT": out and str(result / out)}
        return run_algorithm(f"coppice:{name}", {**paths, **parameters}, log)

    return run


@pytest.fixture
def strips(project):
    """A memory layer, from rows of a strip's west and east, in metres, and then its values."""

    def make(fields, *rows, name="Strips"):
        layer = QgsVectorLayer("Polygon?" + "&".join(f"field={f}" for f in fields), name, "memory")
        layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3035"))
        for west, east, *values in rows:
            feature = QgsFeature(layer.fields())
            box = QgsRectangle(WEST + west, SOUTH + 1, WEST + east, SOUTH + 999)
            feature.setGeometry(QgsGeometry.fromRect(box))
            feature.setAttributes(values)
            assert layer.dataProvider().addFeature(feature)
        return project.addMapLayer(layer)

    return make


def rows_of(run):
    assert not run.log.errors
    with Path(run.outputs["CSV"]).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def reopen(project, path):
    assert project.write(str(path))
    project.clear()
    assert project.read(str(path))


def legend_lines(layer):
    """For each feature, those that it is drawn by."""
    renderer, context = layer.renderer().clone(), QgsRenderContext()
    context.expressionContext().appendScope(QgsExpressionContextUtils.layerScope(layer))
    labels = {item.ruleKey(): item.label() for item in renderer.legendSymbolItems()}
    renderer.startRender(context, layer.fields())
    lines = []
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        keys = renderer.legendKeysForFeature(feature, context)
        lines.append([label for key, label in labels.items() if key in keys])
    renderer.stopRender(context)
    return lines


def items(layout, kind):
    return [item for item in layout.items() if isinstance(item, kind)]


def pages_of(path):
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext, from poppler-utils")
    text = subprocess.check_output(["pdftotext", "-layout", path, "-"], encoding="utf-8")
    return text.split("\f")[:-1]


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


def test_stands_go_as_qgis_shows_them(analyse, strips):
    rows = [(100 * n + 1, 100 * n + 101, n, f"S{n}", ["a list"]) for n in range(4)]
    stands = strips(["fid:integer", "name:string", "tags:stringlist"], *rows)
    owners = strips(["stand:string", "owner:string"], (0, 1, "S1", "Parish"), name="Owners")
    join = QgsVectorLayerJoinInfo()
    join.setJoinLayer(owners)
    join.setJoinFieldName("stand")
    join.setTargetFieldName("name")
    stands.addJoin(join)
    stands.setSubsetString("fid > 0")
    stands.selectByExpression("fid < 3")
    stands.startEditing()
    stands.changeAttributeValue(3, 1, "Renamed")

    run = analyse(
        "stands", "t.gpkg", STANDS=QgsProcessingFeatureSourceDefinition(stands.id(), True)
    )
    stands.rollBack()
    found = {(row["name"], row["Owners_owner"]) for row in rows_of(run)}
    assert found == {("S1", "Parish"), ("Renamed", "")}
    assert float(rows_of(run)[0]["stand_ha"]) == pytest.approx(9.98, abs=0.01)
    assert Path(run.outputs["XLSX"]).exists()
    stands.removeSelection()
    none = QgsProcessingFeatureSourceDefinition(stands.id(), True)
    assert "filter and selection" in analyse("stands", "u.gpkg", STANDS=none).error


def test_a_stand_off_the_image_is_drawn_as_not_assessed(analyse, strips, project, tmp_path):
    stands = strips(["name:string"], (1, 999, "All"), (900, 1100, "Edge"), (2000, 2100, "Off"))
    analyse("stands", "table.gpkg", STANDS=stands)
    analyse("stands", "table.gpkg", STANDS=stands, OVERWRITE=True)
    reopen(project, tmp_path / "survey.qgz")
    (group,) = project.layerTreeRoot().findGroups()
    latest, earlier = group.findLayers()
    assert latest.name() == "2018-07-01 to 2019-07-01: share cleared"
    assert (latest.isVisible(), earlier.isVisible()) == (True, False)
    whole, edge, off = legend_lines(latest.layer())
    assert "%" in whole[0]
    assert edge[1] == "Partly not assessed"
    assert off == ["Not assessed"]


def test_permits_split_the_clearing_that_counts(analyse, strips, project, tmp_path):
    fields = ["start:date", "end:date"]
    permits = strips(fields, (0, 400, "2017-01-01", "2020-01-01"), (400, 700, None, "2015-01-01"))
    run = analyse("permits", "check.gpkg", PERMITS=permits, CUT_OFF="2020-12-31", TOLERANCE=0)
    statuses = json.loads(run.outputs["STATUSES"])
    split = [statuses[key] for key in ("permitted", "outside the dates", "outside the boundary")]
    assert sum(split) == pytest.approx(statuses["before the cut-off"])
    assert sum(split) == pytest.approx(run.outputs["CLEARED"])
    assert run.outputs["CLEARED"] > 0

    reopen(project, tmp_path / "survey.qgz")
    (layer,) = project.mapLayersByName("Clearing by permit")
    names = {
        "permitted": "Permitted, within its dates",
        "outside the dates": "Outside the permit's dates",
        "outside the boundary": "Outside any permit",
    }
    assert legend_lines(layer) == [[names[patch["status"]]] for patch in layer.getFeatures()]
    assert project.mapLayersByName("Clearing by cut-off date")


def test_the_forest_drops_clearing_from_the_totals_and_the_export(analyse, strips):
    everything = analyse("totals").outputs["CLEARED"]
    forest = strips([], (0, 500))
    run = analyse("totals", FOREST=forest, FOREST_AREA=0.5)
    cleared = [e for e in json.loads(run.outputs["TOTALS"]) if e["kind"] == "clearing"]
    dropped = sum(area for entry in cleared for area in entry["dropped"].values())
    assert dropped > 0
    assert run.outputs["CLEARED"] + dropped == pytest.approx(everything)
    assert "Outside your forest layer" in run.log.textLog()

    path = analyse("export", "p.geojson", FOREST=forest, FOREST_AREA=0.5, KINDS=["clearing"])
    patches = json.loads(Path(path.outputs["OUTPUT"]).read_bytes())["features"]
    exported = sum(patch["properties"]["hectares"] for patch in patches)
    assert exported == pytest.approx(run.outputs["CLEARED"], abs=1e-4)


def test_the_layout_keeps_text_as_text_and_survives_reopening(analyse, strips, project, tmp_path):
    stands = strips(["name:string"], (1, 500, AWKWARD), (500, 999, "x" * 250))
    run = analyse("report", "r.html", STANDS=stands, SHEETS=True, TITLE=AWKWARD)
    assert not run.log.errors
    reopen(project, tmp_path / "survey.qgz")
    layout = project.layoutManager().layoutByName(run.outputs["LAYOUT"])
    assert AWKWARD in [label.currentText() for label in items(layout, QgsLayoutItemLabel)]
    pictures = items(layout, QgsLayoutItemPicture)
    assert len(pictures) > 4
    assert not any(picture.isMissingImage() for picture in pictures)
    (overview,), (bar,), (legend,) = (
        items(layout, kind)
        for kind in (QgsLayoutItemMap, QgsLayoutItemScaleBar, QgsLayoutItemLegend)
    )
    (picture,) = overview.layers()
    assert picture.isValid()
    assert picture.extent().contains(QgsRectangle(WEST + 1, SOUTH + 1, WEST + 999, SOUTH + 999))
    assert bar.linkedMap() is overview
    assert (bar.unitLabel(), bar.mapUnitsPerScaleBarUnit()) == ("m", pytest.approx(1, abs=0.01))
    keys = legend.model().rootGroup().findLayers()[0].layer().renderer().categories()
    assert "Stand boundary" in [key.label() for key in keys]

    pages = pages_of(run.outputs["PDF"])
    assert len(pages) == layout.pageCollection().pageCount()
    assert AWKWARD in pages[-2]
    assert pages[-1].count("x") >= 250


def test_a_long_table_flows_over_pages_and_loses_no_row(analyse, strips):
    stands = strips(["name:string"], *((7 * n, 7 * n + 7, f"Strip-{n}.") for n in range(130)))
    pages = pages_of(analyse("report", "r.html", STANDS=stands).outputs["PDF"])
    listing = [page for page in pages if "Strip-" in page]
    assert len(listing) > 2
    assert all("Name" in page for page in listing)
    assert all("".join(listing).count(f"Strip-{n}.") == 1 for n in range(130))


def test_the_pdf_has_the_sheets_that_the_layout_has_no_room_for(analyse, project, monkeypatch):
    monkeypatch.setattr(pdf, "MOST_SHEETS", 2)
    run = analyse("report", "r.html", STANDS=STANDS, SHEETS=True)
    pages = pages_of(run.outputs["PDF"])
    assert "Made-up 3B" in pages[-1]
    assert pages[-1].split()[-1] == str(len(pages))
    (layout,) = project.layoutManager().layouts()
    assert layout.pageCollection().pageCount() == len(pages) - 4
    assert any("every sheet" in warning for warning in run.log.warnings)


def test_a_report_takes_the_samples_that_are_labelled(analyse, run_algorithm, result):
    summary = json.loads((result / "summary.json").read_bytes())
    for entry in [entry for entry in summary["layers"] if entry["kind"] == "vegetation"][:2]:
        path = str(result / f"sample_{entry['patch_layer']}.gpkg")
        drawing = {"MAP": str(result / entry["path"]), "COUNT": 40, "OUTPUT": path}
        run_algorithm("coppice:sample", drawing)
    file = gdal.OpenEx(path, gdal.OF_UPDATE)
    file.ExecuteSQL("UPDATE sample SET reference = 1")
    del file

    run = analyse("report", "r.html", WITH_PDF=False)
    assert Path(path).name in Path(run.outputs["OUTPUT"]).read_text("utf-8")
    assert sum("is left out" in warning for warning in run.log.warnings) == 1
    assert not list(result.glob("r.pdf"))


def test_a_refused_or_cancelled_report_leaves_no_pdf(analyse, result, project, log):
    assert "stands" in analyse("report", "r.html", SHEETS=True, PERMITS=STANDS).error
    assert not list(result.glob("r[._]*"))
    (result / "signed.pdf").write_text("signed")
    assert "signed.pdf" in analyse("report", "signed.html").error

    log.progressChanged.connect(lambda _: list(result.glob(".r.pdf*")) and log.cancel())
    assert analyse("report", "r.html", log).error == "Cancelled."
    assert not list(result.glob("*r.pdf*"))
    assert not project.layoutManager().layouts()


def test_a_model_goes_from_images_to_a_pdf(project, tmp_path, log):
    source, model = QgsProcessingModelChildParameterSource, QgsProcessingModelAlgorithm("m")
    steps = {
        "map": {"IMAGES": source.fromStaticValue(IMAGES[1:3])},
        "report": {"RESULT": source.fromChildOutput("map", "OUTPUT")},
    }
    for name, out in (("map", "result"), ("report", "r.html")):
        step = QgsProcessingModelChildAlgorithm(f"coppice:{name}")
        step.setChildId(name)
        steps[name]["OUTPUT"] = source.fromStaticValue(str(tmp_path / out))
        for parameter, value in steps[name].items():
            step.addParameterSources(parameter, [value])
        model.addChildAlgorithm(step)
    context = QgsProcessingContext()
    context.setProject(project)
    assert model.run({}, context, log)[1], log.errors
    assert (tmp_path / "r.pdf").read_bytes().startswith(b"%PDF")
    assert len(project.layoutManager().layouts()) == 1


def test_a_layer_with_a_password_is_logged_by_its_id(project):
    layer = project.addMapLayer(QgsVectorLayer("Point?password=made-up", "Plots", "memory"))
    assert "made-up" in layer.source()
    context = QgsProcessingContext()
    context.setProject(project)
    report = QgsApplication.processingRegistry().algorithmById("coppice:report")
    layers = dict.fromkeys(("STANDS", "PERMITS", "FOREST", "POINTS"), layer.id())
    assert report.asPythonCommand(layers, context).count(layer.id()) == 4
