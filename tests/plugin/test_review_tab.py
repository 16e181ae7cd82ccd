import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from osgeo import gdal, ogr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry, QgsRectangle, QgsSettings
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QApplication, QMessageBox

from coppice.backend.contract.jobs import Image, MapJob
from coppice.backend.contract.results.summary import Summary
from coppice.plugin.dock.review.patch_panels import CAUSES_SETTING
from coppice.plugin.dock.review.tab import REVIEWER_SETTING, ReviewTab
from coppice.plugin.layers.results import add_map_result
from coppice.plugin.resources import SAMPLE, SAMPLE_SERIES
from coppice.plugin.review.layer import verdict_layer
from coppice.plugin.review.result import reprojected
from coppice.plugin.review.review import Remarks
from coppice.plugin.runtime.workers import WORKERS
from coppice.plugin.wording import hectares

PATIENCE = 60_000
DATES = ("2018-07-01", "2019-07-01")
CLEARING = "clearing_2018-07-01_2019-07-01"


def map_into(folder, images=SAMPLE, dates=DATES, **settings):
    sources = tuple(Image(str(images / f"{date}.tif")) for date in dates)
    WORKERS.run(MapJob(sources, str(folder), **settings))
    return folder


def rows(folder):
    """As GDAL reads the review, and so other programs do."""
    file = ogr.Open(str(folder / "review.gpkg"))
    found = [
        {**row.items(), "area": row.GetGeometryRef().GetArea()} for row in file.GetLayer("verdicts")
    ]
    return [row for row in found if row["verdict"] != "undone"]


def verdicts(folder):
    return [row["verdict"] for row in rows(folder)]


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    return map_into(tmp_path_factory.mktemp("mapped") / "result")


@pytest.fixture
def folder(mapped, tmp_path):
    return Path(shutil.copytree(mapped, tmp_path / "results" / "first"))


@pytest.fixture
def review(dock, folder, project):
    add_map_result(project, folder, Summary.read(folder))
    dock.review_tab.result.select(folder)
    dock.tabs.setCurrentWidget(dock.review_tab)
    yield dock.review_tab
    for setting in (CAUSES_SETTING, REVIEWER_SETTING):
        QgsSettings().remove(setting)


@pytest.fixture
def page(review):
    assert review.patches.review.result.changes[CLEARING].patches >= 4
    return review.patches


@pytest.fixture
def press(review, qtbot):
    return lambda keys: qtbot.keyClicks(review.focusWidget(), keys)


@pytest.fixture
def totals(page, qtbot):
    def latest():
        qtbot.waitUntil(lambda: bool(page.totals.layers), timeout=PATIENCE)
        return page.totals.layers[0]

    return latest


@pytest.fixture
def pictures(qtbot):
    def shown(viewer):
        qtbot.waitUntil(lambda: not viewer.panes[0].picture.pixmap().isNull(), timeout=PATIENCE)
        return [pane.picture.pixmap().toImage() for pane in viewer.panes]

    return shown


def test_keys_save_verdicts_that_the_totals_and_the_map_follow(review, page, press, totals, folder):
    review.reviewer.setText("Test model")
    first = page.patch
    page.remarks.cause.setEditText("Beavers")
    page.remarks.note.setFocus()
    press("a 'rare' <b>sight</b>; ask us")  # every one of these letters is a key
    assert not (folder / "review.gpkg").exists()
    page.remarks.note.returnPressed.emit()
    press("a")
    second = page.patch
    press("rs")

    accepted, rejected = rows(folder)
    assert first.hectares >= second.hectares >= page.patch.hectares
    assert (accepted["verdict"], rejected["verdict"]) == ("accepted", "rejected")
    assert (accepted["cause"], accepted["note"]) == ("Beavers", "a 'rare' <b>sight</b>; ask us")
    assert (rejected["cause"], rejected["note"], rejected["reviewer"]) == ("", "", "Test model")
    assert datetime.fromisoformat(accepted["time"]).utcoffset() is not None
    assert page.remarks.cause.findText("Beavers") >= 0
    assert page.heading.text().startswith("Patch 4 of")
    after = totals()
    assert after.accepted == pytest.approx(first.hectares, abs=1e-5)
    assert after.hectares == pytest.approx(after.mapped - second.hectares, abs=1e-5)
    shown = page.totals.table.topLevelItem(0)
    assert (shown.text(1), shown.text(3)[:4]) == (hectares(after.hectares), "2 of")
    assert [row["verdict"] for row in verdict_layer().getFeatures()] == ["accepted", "rejected"]

    press("bb")
    assert page.heading.text().endswith("Rejected.")
    press("a")
    assert totals().rejected == 0
    press("u")
    assert page.patch.key == second.key
    assert totals().rejected == pytest.approx(second.hectares, abs=1e-5)
    press("uuu")
    assert (verdicts(folder), verdict_layer().featureCount()) == ([], 0)


def test_a_held_key_judges_nothing_and_qgis_does_not_get_ours(page, folder):
    none = Qt.KeyboardModifier.NoModifier
    QApplication.sendEvent(page, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, none, "a", True))
    assert not (folder / "review.gpkg").exists()
    claim = QKeyEvent(QEvent.Type.ShortcutOverride, Qt.Key.Key_S, none, "s")
    claim.ignore()
    QApplication.sendEvent(page, claim)
    assert claim.isAccepted()


def test_least_certain_first_and_skipped_patches_come_again(page, press):
    page.order.setCurrentIndex(1)
    skipped, sureness = page.patch, [page.patch.confidence]
    press("s")
    while page.patch.key != skipped.key:
        sureness.append(page.patch.confidence)
        press("a")
    assert sureness == sorted(sureness)
    assert len(sureness) == page.review.result.changes[CLEARING].patches
    press("r")
    assert page.heading.text().endswith("Rejected. All are reviewed.")


def test_shows_the_patch_on_both_dates(page, pictures, qgis_canvas):
    before, after = pictures(page.viewer)
    captions = [caption.text() for caption in page.viewer.captions]
    assert captions == ["Before: 2018-07-01", "After: 2019-07-01"]
    pane, inside = page.viewer.panes[0], page.patch.shape.poleOfInaccessibility(1)[0].asPoint()
    at = pane.picture.mapFromScene(pane.getCoordinateTransform().transform(inside).toQPointF())
    assert after.pixelColor(at.toPoint()).red() > before.pixelColor(at.toPoint()).red()
    assert pane.extent().contains(page.patch.shape.boundingBox())
    crs = qgis_canvas.mapSettings().destinationCrs()
    assert qgis_canvas.extent().contains(
        reprojected(page.patch.shape, page.review.result.crs, crs).boundingBox()
    )


def test_leaving_gives_back_the_view_unless_it_was_reprojected(dock, page, qgis_canvas):
    whole = page.review.result.extent
    for pan, back in ((0, True), (300, False)):
        dock.tabs.setCurrentWidget(dock.report_tab)
        qgis_canvas.setDestinationCrs(page.review.result.crs)
        qgis_canvas.setExtent(whole.scaled(3))
        dock.tabs.setCurrentWidget(dock.review_tab)
        assert not qgis_canvas.extent().contains(whole.scaled(2))
        qgis_canvas.setCenter(qgis_canvas.center().project(pan, 90))
        dock.tabs.setCurrentWidget(dock.report_tab)
        assert qgis_canvas.extent().contains(whole.scaled(2)) == back


def test_shows_a_folder_of_scenes_on_each_patchs_own_dates(review, tmp_path, pictures):
    WORKERS.run(MapJob((Image(str(SAMPLE_SERIES)),), str(tmp_path / "series")))
    review.result.select(tmp_path / "series")
    page = review.patches
    assert page.layer_choice.currentText().startswith("Clearing, all dates")
    before, after = pictures(page.viewer)
    assert before != after
    file = ogr.Open(str(tmp_path / "series" / "patches.gpkg"))
    patch = file.GetLayer(page.patch.key[0]).GetFeature(page.patch.key[1])
    dates = [caption.text().split()[1] for caption in page.viewer.captions]
    assert dates == [patch["last_seen_standing"], patch["first_seen_cleared"]]


def test_zoom_is_shared_and_outlasts_a_resize(page):
    first, second = page.viewer.panes
    whole = first.extent().width()
    first.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    first.zoomByFactor(0.25)
    page.viewer.resize(page.viewer.width() - 14, page.viewer.height())
    assert second.extent().width() == pytest.approx(whole / 4, rel=0.2)


def test_says_when_imagery_is_gone_unless_the_project_has_it(review, tmp_path, qtbot, add_raster):
    shutil.copytree(SAMPLE, tmp_path / "here")
    result = map_into(tmp_path / "other", tmp_path / "here")
    (tmp_path / "here").rename(tmp_path / "there")
    review.result.select(result)
    viewer = review.patches.viewer
    qtbot.waitUntil(lambda: "cannot be shown" in viewer.problem.text(), timeout=PATIENCE)

    layers = [add_raster(tmp_path / "there" / f"{date}.tif") for date in DATES]
    review.patches.skip_button.click()
    qtbot.waitUntil(lambda: "project's layers" in viewer.problem.text(), timeout=PATIENCE)
    assert [pane.layers() for pane in viewer.panes] == [[layer] for layer in layers]


def test_reshapes_on_a_picture_and_draws_on_the_map(
    page, press, totals, folder, mouse, qgis_canvas
):
    patch, result = page.patch, page.review.result
    press("e")
    type(mouse)(page.viewer.panes[1]).trace(patch.shape.boundingBox().scaled(1.2))
    old, new = rows(folder)
    assert (old["verdict"], new["verdict"]) == ("rejected", "accepted")
    assert old["area"] == pytest.approx(patch.shape.area())
    assert page.heading.text().endswith("Reshaped.")
    assert totals().added > 0
    press("r")  # the new outline goes too
    assert totals().added == totals().accepted == 0
    press("uu")
    assert verdicts(folder) == []

    degrees = QgsCoordinateReferenceSystem("EPSG:4326")
    qgis_canvas.setFixedSize(600, 600)
    qgis_canvas.window().show()  # until then the canvas draws at another size
    qgis_canvas.setDestinationCrs(degrees)
    whole = reprojected(QgsGeometry.fromRect(result.extent), result.crs, degrees).boundingBox()
    qgis_canvas.setExtent(whole.scaled(4))
    tool = qgis_canvas.mapTool()
    press("d")
    west, south, step = whole.xMaximum() + whole.width() / 2, whole.yMinimum(), whole.width() / 2
    mouse.trace(QgsRectangle(west, south, west + step, south + step))
    assert "outside the area" in page.status.text()
    mouse.trace(whole.scaled(0.5))
    (drawn,) = rows(folder)
    traced = reprojected(QgsGeometry.fromRect(whole.scaled(0.5)), degrees, result.crs)
    assert drawn["area"] == pytest.approx(traced.area(), rel=0.1)
    assert totals().added > 0
    assert qgis_canvas.mapTool() is tool
    qgis_canvas.window().hide()


def test_a_review_is_there_after_reopening(review, press, project, tmp_path, qtbot, qgis_canvas):
    review.reviewer.setText("Test model")
    press("ar")
    project.write(str(tmp_path / "survey.qgz"))
    project.clear()
    assert review.result.folder() is None
    assert not review.run_button.isEnabled()
    project.read(str(tmp_path / "survey.qgz"))
    qtbot.waitUntil(lambda: review.result.folder() is not None)
    assert verdict_layer().featureCount() == 2

    again = ReviewTab(qgis_canvas)
    qtbot.addWidget(again)
    assert again.reviewer.text() == "Test model"
    assert again.patches.heading.text().startswith("Patch 3 of")
    again.patches.undo_button.click()
    assert verdicts(review.result.folder()) == ["accepted"]
    again.stop()


def test_a_rerun_in_a_new_folder_gets_the_verdicts(
    review, press, tab, finish, pair, folder, dock, project
):
    press("ar")
    tab.form.images.tick_only(pair)
    tab.run_button.click()
    finish()
    second = review.result.folder()
    assert second == tab.totals.folder == dock.report_tab.result.folder() != folder
    assert review.notice.text() == "Verdicts carried over from first: 2."
    assert tab.runner.status.text() == review.notice.text()
    assert rows(second) == rows(folder)
    assert project.layerTreeRoot().findLayers()[0].layer().featureCount() == 2

    press("u")
    review.result.select(folder)
    press("a")
    third = map_into(folder.parent / "third")
    review.result.select(third)
    assert verdicts(third) == ["accepted", "accepted"]  # neither the undone one, nor any twice
    assert verdicts(folder) == ["accepted", "rejected", "accepted"]
    review.result.select(second)
    assert verdicts(second) == ["accepted"]


def test_other_dates_or_other_ground_get_no_verdicts(review, press, folder, tmp_path):
    press("a")
    for date in DATES:
        bounds = [500_000, 4_001_000, 501_000, 4_000_000]
        gdal.Translate(
            str(tmp_path / f"{date}.tif"), str(SAMPLE / f"{date}.tif"), outputBounds=bounds
        )
    for other in (
        map_into(folder.parent / "later", dates=("2017-07-01", "2018-07-01")),
        map_into(folder.parent / "elsewhere", tmp_path),
    ):
        review.result.select(other)
        assert review.result.folder() == other
        assert not (other / "review.gpkg").exists()


def test_after_replacing_a_patch_is_reviewed_where_most_of_it_is_covered(review, page, folder):
    patch = page.patch
    box = patch.shape.boundingBox()
    strips = (
        QgsGeometry.fromRect(QgsRectangle(box.xMinimum(), box.yMinimum(), x, box.yMaximum()))
        for x in (box.xMinimum() + box.width() * n / 20 for n in range(1, 20))
    )
    parts = [patch.shape.intersection(strip) for strip in strips]
    under = [part for part in parts if part.area() < patch.shape.area() / 2][-1]
    for part, is_reviewed in ((under, False), (parts[parts.index(under) + 1], True)):
        page.review.draw(CLEARING, part, Remarks())
        map_into(folder, overwrite=True)
        review.result.select(folder)
        assert page.review.is_reviewed(patch.key) == is_reviewed
    assert verdicts(folder) == ["accepted", "accepted"]


def test_where_drawn_verdicts_overlap_the_later_one_stands(page):
    patch = page.patch
    box = QgsGeometry.fromRect(patch.shape.boundingBox().scaled(1.1))
    page.review.decide(patch, "rejected", Remarks())
    page.review.draw(CLEARING, box, Remarks(note="drawn"))
    assert page.review.verdict_on(patch).note == "drawn"
    page.review.undo()
    assert page.review.verdict_on(patch).verdict == "rejected"


def test_a_review_from_a_newer_release_is_explained(page, press, folder):
    press("a")
    with closing(sqlite3.connect(folder / "review.gpkg", isolation_level=None)) as other:
        for function in ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY"):
            other.create_function(function, 1, lambda blob: 0)  # the index's triggers name them
        other.execute("UPDATE verdicts SET format = 99")
    press("r")
    assert "later Coppice" in page.status.text()
    assert verdicts(folder) == ["accepted"]


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="lists open files as Linux does")
def test_an_open_review_holds_no_file_open(dock, folder, qtbot, pictures):
    review = dock.review_tab
    review.result.select(folder)
    dock.tabs.setCurrentWidget(review)
    review.patches.accept_button.click()
    pictures(review.patches.viewer)
    qtbot.waitUntil(lambda: bool(review.patches.totals.layers), timeout=PATIENCE)

    def none_is_open():  # once the next patch's pictures have been fetched too
        assert not WORKERS.busy
        ours = ["self", *(worker.child.process.pid for worker in WORKERS._idle["mapping"])]
        links = [link for pid in ours for link in Path(f"/proc/{pid}/fd").glob("*")]
        assert not [path for path in map(os.path.realpath, links) if path.startswith(str(folder))]

    qtbot.waitUntil(none_is_open)


def test_a_locked_file_is_explained_and_a_logged_one_is_read(page, press, folder, totals):
    press("a")
    patch = page.patch
    totals()
    with closing(sqlite3.connect(folder / "review.gpkg", isolation_level=None)) as other:
        other.execute("PRAGMA journal_mode = WAL")
        other.execute("BEGIN IMMEDIATE")
        page.remarks.note.setText("kept")
        press("r")
        assert "was not saved" in page.status.text()
        assert (page.patch, page.remarks.note.text()) == (patch, "kept")
        other.execute("ROLLBACK")
        press("r")
        assert not page.status.text()
        assert totals().rejected == pytest.approx(patch.hectares, abs=1e-5)


def test_a_file_that_cannot_be_written_or_read_is_left_alone(review, page, press, folder):
    press("a")
    path = folder / "review.gpkg"
    content = bytearray(path.read_bytes())
    content[18] = 3  # SQLite's own mark of a read-only file, which holds for root too
    path.write_bytes(content)
    press("r")
    assert "read-only" in page.status.text()
    path.write_text("not a database")
    press("r")
    assert "cannot be read" in page.status.text()
    assert path.read_text() == "not a database"


def test_labels_a_sample_blind_and_estimates(
    review, press, wait, folder, project, pictures, qgis_canvas, monkeypatch
):
    def shown():
        return [node.name() for node in project.layerTreeRoot().findLayers() if node.isVisible()]

    press("a")
    before, view, page = shown(), qgis_canvas.extent(), review.sample
    review.mode.setCurrentIndex(1)
    page.size_form.by.setCurrentIndex(1)
    page.size_form.number.setValue(20)
    page.size_form.draw_button.click()
    wait(review)
    assert before
    assert not shown()
    assert page.sample.path == folder / f"sample_{CLEARING}.gpkg"
    pictures(page.viewer)

    def labels():
        file = ogr.Open(str(page.sample.path))
        return [point["reference"] for point in file.GetLayer(0)]

    press("yncy")
    assert labels()[:5] == [1, 0, None, 1, None]
    press("u")
    page.load()
    assert (labels()[3], page.index) == (None, 3)  # "can't tell" is not asked again

    # With the map's own answers, the estimate is the map's own figure.
    mask = gdal.Open(str(folder / f"{CLEARING}.tif"))
    to_pixels, classes = gdal.InvGeoTransform(mask.GetGeoTransform()), mask.ReadAsArray()
    press("bbb")
    for index, point in enumerate(page.sample.points):
        page.index = index
        column, line = gdal.ApplyGeoTransform(to_pixels, point.location.x(), point.location.y())
        press("y" if classes[int(line), int(column)] else "n")
    wait(review)
    estimated = float(review.estimate.heading.text().splitlines()[1].split()[0])
    assert estimated == pytest.approx(page.layer.hectares, abs=0.02)
    assert "(user's accuracy): 100%" in review.estimate.details.text()
    assert "•" in review.estimate.details.text()  # that these are few points
    assert qgis_canvas.extent() == view

    labelled = labels()
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.StandardButton.Yes)
    page.size_form.draw_button.click()
    wait(review)
    kept = ogr.Open(str(folder / f"earlier_sample_{CLEARING}.gpkg"))
    assert [point["reference"] for point in kept.GetLayer(0)] == labelled
    assert set(labels()) == {None}
    page._layers[0] = replace(page.layer, hectares=page.layer.hectares + 1)  # as after a rerun
    page.load()
    assert "earlier map" in page.advice.text()
    review.mode.setCurrentIndex(0)
    assert shown() == before


def test_estimates_from_field_plots(review, wait, folder, tmp_path):
    mask = gdal.Open(str(folder / f"{CLEARING}.tif"))
    lines = ["x;y;felled"]
    for value in (0, 1):
        for line, column in list(zip(*(mask.ReadAsArray() == value).nonzero()))[:5]:
            x, y = gdal.ApplyGeoTransform(mask.GetGeoTransform(), column + 0.5, line + 0.5)
            lines.append(f"{x};{y};no")
    (tmp_path / "plots.csv").write_text("\n".join(lines))
    review.mode.setCurrentIndex(1)
    review.sample.source.setCurrentIndex(1)
    review.run_button.click()
    assert "Choose the file" in review.runner.status.text()
    form = review.sample.plots_form
    form.file.setFilePath(str(tmp_path / "plots.csv"))
    form.field.setCurrentIndex(form.field.findText("felled"))
    review.run_button.click()
    wait(review)
    assert review.estimate.heading.text().endswith("0.00 ± 0.00 ha")
    assert "(producer's accuracy): unknown" in review.estimate.details.text()


def test_one_date_has_only_a_sample_and_a_stray_folder_is_refused(review, tmp_path):
    review.result.select(tmp_path)
    assert "holds no Coppice result" in review.result.problem.text()
    review.result.select(map_into(tmp_path / "one", dates=DATES[:1]))
    assert review.result.folders()[0] == tmp_path / "one"
    assert review.page is review.sample
    assert review.sample.layer_choice.currentText() == "Vegetation 2018-07-01"


def test_learns_a_model_for_the_map_tab(
    training_tier, review, press, wait, dock, project, tmp_path
):
    project.write(str(tmp_path / "survey.qgz"))
    review.run_button.click()
    assert "Accept or reject" in review.runner.status.text()
    press("aaar")
    review.minutes = 0.1
    review.run_button.click()
    assert review.runner.bar.isVisible()
    wait(review)
    assert review.outcome.isVisible(), review.runner.status.text()
    model = Path(dock.map_tab.form.model.model())
    assert model == tmp_path / "Coppice" / "Models" / "Reviewed first.onnx"
    assert model.exists()
