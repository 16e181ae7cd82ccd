import json
import shutil

import pytest
from qgis.core import QgsRectangle
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel, QLineEdit

from coppice.backend.contract.jobs import MapJob
from coppice.plugin.dock.image_list import BANDS, DATE, NAME
from coppice.plugin.dock.map.form import POLYGONS, VIEW
from coppice.plugin.layers.results import is_result
from coppice.plugin.paths import default_parent, fresh_folder
from coppice.plugin.resources import SAMPLE
from coppice.plugin.wording import hectares

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 120_000


def summary_of(tab):
    assert tab.totals.isVisible(), tab.runner.status.text()
    return json.loads((tab.totals.folder / "summary.json").read_text(encoding="utf-8"))


def legend(layer):
    return [(entry.label, entry.color.name()) for entry in layer.renderer().classes()]


def test_two_clicks_give_styled_layers_that_survive_saving(tab, qtbot, finish, project, tmp_path):
    qtbot.mouseClick(tab.form.sample_button, LEFT)
    qtbot.mouseClick(tab.run_button, LEFT)
    assert tab.runner.cancel_button.isVisible()
    finish()

    layers = summary_of(tab)["layers"]
    clearing = [layer for layer in layers if layer["kind"] == "clearing"]
    assert all(layer["hectares"] > 0 for layer in layers if layer["kind"] == "vegetation")
    assert sum(layer["hectares"] for layer in clearing) > 0
    shown = tab.totals.table.topLevelItem(0)
    assert [shown.child(i).text(1) for i in range(3)] == [hectares(c["hectares"]) for c in clearing]
    account, lines = summary_of(tab)["account"]["whole"], tab.totals.account.table.topLevelItem(0)
    signed = account["opening"], -account["clearing"], account["regrowth"], account["closing"]
    assert [lines.child(i).text(1) for i in range(4)] == [hectares(area) for area in signed]
    assert len(tab.form.images.rows()) == 4  # results aren't offered as imagery

    assert project.write(str(tmp_path / "survey.qgz"))
    project.clear()
    assert project.read(str(tmp_path / "survey.qgz"))
    group = project.layerTreeRoot().children()[0]
    assert group.name() == f"Coppice {tab.totals.folder.name}"
    assert all(node.layer().isValid() and is_result(node.layer()) for node in group.findLayers())
    assert len(group.findGroup("Vegetation").findLayers()) == 4
    assert len(group.findGroup("Regrowth").findLayers()) == 3
    assert group.findGroup("Patches").findLayers()[0].layer().featureCount() > 0
    mask = group.findGroup("Clearing").findLayers()[1].layer()
    assert mask.name() == "Clearing 2018-07-01 to 2019-07-01"
    assert legend(mask) == [("Clearing", "#d55e00")]


def test_shows_what_the_backend_detects(tab, qtbot):
    tab.form.load_sample()
    qtbot.waitUntil(lambda: bool(tab.form.card.text()), timeout=PATIENCE)
    row = tab.form.images.rows()[0]
    assert (row.text(DATE), row.text(BANDS)) == ("2017-07-01", "blue,green,red,nir,scl")
    assert tab.form.card.text().startswith("satellite")
    assert "satellite" in tab.form.reason.text()
    assert tab.form.model.choice.findData("aerial") > 0
    row.tick(False)
    tab.refresh()
    assert tab.form.reason.text() == "Looking at the images…"  # and not what held for others


def test_only_what_the_user_typed_is_passed_on(tab, qtbot, pair, finish):
    images = tab.form.images
    images.tick_only(pair)
    qtbot.waitUntil(lambda: bool(images.rows()[1].text(DATE)), timeout=PATIENCE)
    cell = images.visualRect(images.model().index(1, DATE))
    qtbot.mouseClick(images.viewport(), LEFT, pos=cell.center())
    editor = images.findChild(QLineEdit)
    editor.setText("2025")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: tab.form.parameters()["DATES"] == ",2025")
    assert tab.form.parameters()["BANDS"] == ";"
    tab.run()
    finish()
    assert [image["date"] for image in summary_of(tab)["images"]] == ["2018-07-01", "2025"]


def test_defaults_are_the_jobs(tab):
    assert tab.form.fields.parameters() == {
        "GREEN_UP_YEARS": MapJob.green_up_years,
        "EVERY": MapJob.every,
        "CLOUDS": MapJob.clouds,
        "DEVICE": MapJob.device,
    }
    tab.form.fields.numbers["MIN_AREA"].setValue(0)
    assert tab.form.fields.parameters()["MIN_AREA"] == 0


def test_awkward_names_and_a_product(tab, finish, add_raster, tmp_path):
    folder = tmp_path / 'l\'été "林" ü'
    folder.mkdir()
    shutil.copy(SAMPLE / "2019-07-01.tif", folder)
    before = shutil.copy(SAMPLE / "2018-07-01.tif", tmp_path / "Wald ö's 2018-07-01.tif")
    tab.form.images.add_product(str(folder))
    tab.form.images.rows()[0].tick()
    add_raster(before, '<b>Лес</b> "{0}"')
    tab.form.images.rows()[0].tick()
    tab.form.output.setFilePath(str(tmp_path / "résultats d'林"))
    tab.run()
    finish()
    assert [image["date"] for image in summary_of(tab)["images"]] == ["2018-07-01", "2019-07-01"]
    assert tab.form.images.rows()[0].text(NAME) == '<b>Лес</b> "{0}"'
    for label in (tab.runner.status, tab.form.advice, *tab.totals.findChildren(QLabel)):
        assert label.textFormat() == Qt.TextFormat.PlainText


def test_map_view_limits_the_area(tab, finish, pair, qgis_canvas):
    tab.form.images.tick_only(pair[:1])
    centre = pair[0].extent().center()
    qgis_canvas.setDestinationCrs(pair[0].crs())
    qgis_canvas.setExtent(QgsRectangle.fromCenterAndSize(centre, 300, 300))
    tab.form.area.choice.setCurrentIndex(VIEW)
    tab.run()
    finish()
    in_view = qgis_canvas.extent().intersect(pair[0].extent()).area() / 1e4
    assert summary_of(tab)["area_hectares"] == pytest.approx(in_view, rel=0.08)


def test_each_run_gets_its_own_folder_unless_asked(tab, finish, pair, project):
    tab.form.images.tick_only(pair[:1])
    folders = []
    for overwrite in (False, False, True, True):
        tab.form.overwrite.setChecked(overwrite)
        tab.form.output.setFilePath(str(folders[0]) if overwrite else tab.form.output.filePath())
        tab.run()
        finish()
        assert summary_of(tab)
        folders.append(tab.totals.folder)
    assert folders[1] != folders[0] == folders[2] == folders[3]
    assert len(project.layerTreeRoot().findGroups()) == 2


def test_default_folder_is_beside_a_saved_project(project, tmp_path):
    project.write(str(tmp_path / "survey.qgz"))
    assert fresh_folder(default_parent()).parent == tmp_path / "Coppice"


def test_says_what_is_missing(tab, pair):
    tab.run()
    assert "Tick at least one image" in tab.runner.status.text()
    tab.form.images.tick_only(pair)
    tab.form.area.choice.setCurrentIndex(POLYGONS)
    tab.run()
    assert "no polygon layer" in tab.runner.status.text()


def test_offers_to_install_a_missing_backend(tab, qtbot, monkeypatch):
    assert not tab.offer.isVisible()
    monkeypatch.delenv("COPPICE_PYTHON")
    tab.form.fields.choices["CLOUDS"].setCurrentText("omnicloudmask")
    qtbot.waitUntil(tab.offer.isVisible)
    assert "larger download" in tab.offer.note.text()
