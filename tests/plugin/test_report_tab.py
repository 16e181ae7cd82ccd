"""The Report tab, in the real dock."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from qgis.core import QgsApplication, QgsLayoutItemLabel, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QDesktopServices

from coppice.backend.contract.jobs import Image, MapJob
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.workers import WORKERS
from coppice.plugin.wording import hectares

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mapped") / "result"
    images = tuple(Image(str(SAMPLE / f"{year}-07-01.tif")) for year in (2018, 2019))
    WORKERS.run(MapJob(images, str(folder)))
    return folder


@pytest.fixture(autouse=True)
def no_task_left(qtbot):
    """The hectares may be adding up as the dock closes."""
    yield
    qtbot.waitUntil(lambda: not QgsApplication.taskManager().countActiveTasks(), timeout=PATIENCE)


@pytest.fixture
def report_tab(dock):
    return dock.report_tab


@pytest.fixture
def report(dock, report_tab, mapped, tmp_path):
    report_tab.result.select(shutil.copytree(mapped, tmp_path / "result"))
    dock.tabs.setCurrentWidget(report_tab)
    return report_tab


@pytest.fixture
def stands(project):
    return project.addMapLayer(QgsVectorLayer(str(SAMPLE / "stands.geojson"), "Stands"))


@pytest.fixture
def press(qtbot, wait, report_tab):
    def press(button):
        qtbot.mouseClick(button, LEFT)
        wait(report_tab)
        return report_tab.runner.status.text()

    return press


@pytest.fixture
def opened(monkeypatch):
    """In place of the desktop's programs."""
    paths = []

    def open_url(url):
        paths.append(Path(url.toLocalFile()))
        return True

    monkeypatch.setattr(QDesktopServices, "openUrl", open_url)
    return paths


def clearing_shown(tab, qtbot, line="Clearing"):
    """The clearing's row of the hectares and those under it, once that line is among them."""

    def rows():
        top = tab.totals.table.topLevelItem(0)
        if top is None or not tab.totals.table.isEnabled():
            return {}
        return {row.text(0): row.text(1) for row in (top, *map(top.child, range(top.childCount())))}

    qtbot.waitUntil(lambda: line in rows(), timeout=PATIENCE)
    return rows()


def test_from_the_sample_through_review_and_stands_to_the_report(
    dock, tab, finish, report_tab, press, qtbot, project, opened
):
    qtbot.mouseClick(tab.form.sample_button, LEFT)
    qtbot.mouseClick(tab.run_button, LEFT)
    finish()
    layers = json.loads((tab.totals.folder / "summary.json").read_bytes())["layers"]
    as_mapped = sum(layer["hectares"] for layer in layers if layer["kind"] == "clearing")

    dock.tabs.setCurrentWidget(dock.review_tab)
    page = dock.review_tab.patches
    page.remarks.note.setText("A <b>model-labelled</b> note")
    qtbot.keyClick(page, "A")
    rejected = page.patch.hectares
    qtbot.keyClick(page, "R")

    dock.tabs.setCurrentWidget(report_tab)
    shown = clearing_shown(report_tab, qtbot, "Rejected in review")
    counted = as_mapped - rejected
    assert (shown["Mapped"], shown["Clearing"]) == (hectares(as_mapped), hectares(counted))

    (stands,) = project.mapLayersByName("Made-up stands")
    report_tab.form.stands.choice.setLayer(stands)
    assert not press(report_tab.stands_button)
    report_tab.written.buttons["Open CSV"].click()
    with opened[-1].open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 6 * 3
    assert 0 < sum(float(row["cleared_ha"]) for row in rows) <= counted + 1e-4
    assert project.layerTreeRoot().findLayers()[0].name().endswith("share cleared")

    report_tab.form.title.setText("Sample survey")
    report_tab.form.fields.switches["SHEETS"].setChecked(True)
    assert not press(report_tab.run_button)
    for label in ("Open PDF", "HTML"):
        report_tab.written.buttons[label].click()
    pdf, html = opened[-2:]
    assert pdf.parent == tab.totals.folder
    assert pdf.read_bytes().startswith(b"%PDF")
    layout = project.layoutManager().layoutByName("Sample survey")
    labels = (item for item in layout.items() if isinstance(item, QgsLayoutItemLabel))
    printed = "\n".join(label.currentText() for label in labels)
    for words in (f"Clearing: {counted:.2f} ha", "Stand Made-up 3B"):
        assert words in printed
        assert words in html.read_text("utf-8")
    assert "A <b>model-labelled</b> note" in printed
    assert len(tab.form.images.rows()) == 4  # the layout's picture is not offered as imagery


def test_the_hectares_follow_the_definition_of_forest(report, stands, qtbot):
    everything = clearing_shown(report, qtbot)["Clearing"]
    stands.selectByIds([0])
    report.form.forest.choice.setLayer(stands)
    report.form.forest.selected.setChecked(True)
    report.form.fields.numbers["FOREST_WIDTH"].setValue(20)
    shown = clearing_shown(report, qtbot, "Forest too narrow")
    assert shown["Mapped"] == everything != shown["Clearing"]
    assert shown["Outside your forest layer"].startswith("-")


def test_the_eu_cut_off_is_one_choice_and_nothing_is_overwritten(report, press):
    assert "permits, a cut-off date" in press(report.permits_button)
    report.form.cut_off.setCurrentIndex(1)
    assert report.form.parameters()["CUT_OFF"] == "2020-12-31"
    assert not press(report.permits_button)
    before = report.written.table.topLevelItem(0)
    assert before.text(0) == "Before the cut-off"
    assert before.text(1) != hectares(0)

    (workbook,) = report.result.folder().glob("*.xlsx")
    workbook.with_name(f"{workbook.stem} (2).csv").write_text("theirs")
    assert not press(report.permits_button)
    assert workbook.with_name(f"{workbook.stem} (3).xlsx").exists()


def test_each_format_goes_to_the_field(report, wait):
    for action in report.export_button.menu().actions():
        action.trigger()
        wait(report)
    written = {path.suffix for path in report.result.folder().glob("Patches *")}
    assert written == {".gpx", ".kml", ".geojson"}


def test_the_form_asks_only_what_applies(report, stands, project, press):
    form, radius = report.form, report.form.fields.numbers["RADIUS"]
    assert press(report.stands_button) == "Choose a layer of stands."
    points = project.addMapLayer(QgsVectorLayer("Point?crs=EPSG:3035", "Plots", "memory"))
    form.stands.choice.setLayer(stands)
    assert (form.name_field.isVisible(), radius.isVisible()) == (True, False)
    form.stands.choice.setLayer(points)
    assert radius.isVisible()
    project.removeMapLayer(points)
    assert form.stands.layer() is None
    assert not form.name_field.isVisible()


def test_field_plots_give_the_report_its_accuracy(report, press, tmp_path):
    places = [(5_272_008 + 50 * x, 2_532_029 + 50 * y) for x in range(20) for y in range(20)]
    plots = tmp_path / "my plots.csv"
    plots.write_text("\n".join(["x,y,trees", *(f"{x},{y},yes" for x, y in places)]))
    report.form.plots.set_file(str(plots))
    report.form.plots.field.setCurrentText("trees")
    assert "choose the layer that they check" in press(report.run_button)
    report.form.plots.mask.setCurrentText("Vegetation 2019-07-01")
    assert not press(report.run_button)
    (html,) = report.result.folder().glob("*.html")
    assert "my plots.csv" in html.read_text("utf-8")
