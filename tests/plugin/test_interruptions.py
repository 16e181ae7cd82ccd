"""A long job is stopped in every way that it can be. Only its finished tiles may be left."""

import os
import signal
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsRasterRange,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent

from coppice.plugin.dock.map.tab import MapTab
from coppice.plugin.processing import base
from coppice.plugin.processing.session import SESSION
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.workers import WORKERS


@pytest.fixture(scope="module")
def district(tmp_path_factory):
    path = tmp_path_factory.mktemp("district") / "2018-07-01.tif"
    sample = gdal.Open(str(SAMPLE / "2018-07-01.tif"))
    large = gdal.GetDriverByName("GTiff").Create(str(path), 3000, 3000, 5, gdal.GDT_UInt16)
    large.SetGeoTransform(sample.GetGeoTransform())
    large.SetProjection(sample.GetProjection())
    for index in range(1, 6):
        band = sample.GetRasterBand(index)
        large.GetRasterBand(index).WriteArray(np.tile(band.ReadAsArray(), (30, 30)))
        large.GetRasterBand(index).SetDescription(band.GetDescription())
    large.FlushCache()
    return path


@pytest.fixture
def tiles(tmp_path):
    return lambda: list((tmp_path / "results").glob("*/.coppice-resume-*/*_*"))


@pytest.fixture
def litter(tmp_path):
    left = (tmp_path / "results").glob
    return lambda: [path for path in left("*/*") if not path.name.startswith(".coppice-resume-")]


@pytest.fixture
def start(tab, qtbot, tiles):
    def start(layer):
        """Gives the backend's process, once it has finished some tiles."""
        tab.form.images.tick_only([layer])
        tab.hide()  # so that the only worker at work is the job's
        tab.form.fields.numbers["THREADS"].setValue(1)
        tab.run()
        qtbot.waitUntil(lambda: len(tiles()) > 2, timeout=120_000)
        (worker,) = WORKERS.busy
        return worker.child.process

    return start


@pytest.fixture
def process(start, add_raster, district):
    return start(add_raster(district))


def test_cancel_and_go_on(tab, process, finish, tiles, litter):
    tab.runner.cancel()
    finish()
    assert tab.runner.status.text() == "Cancelled."
    assert litter() == []
    assert "Unfinished maps: 1" in tab.unfinished.note.text() and not tab.unfinished.isHidden()
    folder = tiles()[0].parents[1]

    tab.form.fields.numbers["THREADS"].setValue(2)
    tab.run()
    finish()
    assert tab.totals.folder == folder
    assert any("unfinished run" in notice for notice in tab.runner.feedback.warnings)
    assert tiles() == [] and tab.unfinished.isHidden()


def test_other_inputs_leave_the_work_until_it_is_discarded(tab, process, finish, tiles, pair):
    tab.runner.cancel()
    finish()
    kept = tiles()
    tab.form.images.tick_only(pair)
    tab.run()
    finish()
    assert tiles() == kept and not tab.unfinished.isHidden()
    tab.unfinished.discard()
    assert list(tab.totals.folder.parent.iterdir()) == [tab.totals.folder]
    assert tab.unfinished.isHidden()


def test_cancel_kills_a_worker_that_does_not_answer(tab, process, finish, litter):
    os.kill(process.pid, signal.SIGSTOP)
    tab.runner.cancel()
    finish()
    assert tab.runner.status.text() == "Cancelled."
    assert process.poll() == -signal.SIGKILL
    assert litter() == []


def test_a_killed_run_goes_on_in_a_new_panel_and_project(
    tab, process, finish, wait, tiles, litter, project, add_raster, district, qgis_canvas, qtbot
):
    process.kill()
    finish()
    assert "The backend stopped before it had finished" in tab.runner.status.text()
    assert litter() == []
    folder = tiles()[0].parents[1]

    project.clear()
    qtbot.addWidget(again := MapTab(qgis_canvas))
    again.form.output.setFilePath(str(folder.parent))
    again.form.images.tick_only([add_raster(district)])
    again.run()
    wait(again)
    again.stop()
    assert again.totals.folder == folder
    assert any("unfinished run" in notice for notice in again.runner.feedback.warnings)


def test_tiles_of_a_copy_are_not_kept(tab, start, finish, add_raster, district, tmp_path):
    layer = add_raster(district)
    layer.dataProvider().setUserNoDataValue(1, [QgsRasterRange(65000, 65535)])  # so it is copied
    start(layer)
    tab.runner.cancel()
    finish()
    assert not any((tmp_path / "results").iterdir())


def test_unloading_mid_run(tab, process, finish, litter):
    tab.stop()
    WORKERS.stop()
    assert process.poll() is not None
    finish()
    assert litter() == []


def test_layer_removed_mid_run(tab, process, finish, project):
    project.removeAllMapLayers()
    finish()
    assert (tab.totals.folder / "summary.json").exists()
    assert project.layerTreeRoot().findGroup("Vegetation").findLayers()


def test_a_second_job_runs_beside_it_but_not_into_its_folder(
    tab, process, finish, tiles, run_map, pair
):
    process.send_signal(signal.SIGSTOP)  # so that it is still at work
    try:
        same = run_map(IMAGES=pair, OUTPUT=str(tiles()[0].parents[1]), OVERWRITE=True)
        other = run_map(IMAGES=pair)
    finally:
        process.send_signal(signal.SIGCONT)
    assert "Another job is writing" in same.error and other.summary["layers"]
    finish()
    assert (tab.totals.folder / "summary.json").exists()


def test_a_result_stays_out_of_the_next_project(tab, pair, finish, project):
    tab.form.images.tick_only(pair)
    tab.run()
    SESSION.watch_project()
    project.clear()
    SESSION.leave_project()
    finish()
    assert not project.mapLayers()
    assert str(tab.totals.folder) in tab.runner.feedback.warnings[-1]
    assert (tab.totals.folder / "summary.json").exists()


def test_a_preview_ends_with_its_project(tab, pair, finish, project, qgis_canvas):
    qgis_canvas.setDestinationCrs(pair[0].crs())
    qgis_canvas.setExtent(pair[0].extent())
    tab.form.images.tick_only(pair)
    tab.run_preview()
    project.clear()
    finish()
    assert tab.runner.status.text() == "Cancelled." and not project.mapLayers()


def test_unloading_stops_the_toolbox_too(plugin, district, tiles, litter, tmp_path, log, qtbot):
    algorithm = QgsApplication.processingRegistry().algorithmById("coppice:map")
    parameters = {"PRODUCTS": str(district), "OUTPUT": str(tmp_path / "results/a"), "THREADS": 1}
    context = QgsProcessingContext()
    task = QgsProcessingAlgRunnerTask(algorithm, parameters, context, log)
    with qtbot.waitSignal(task.executed, timeout=120_000) as ended:
        QgsApplication.taskManager().addTask(task)
        qtbot.waitUntil(lambda: len(tiles()) > 0, timeout=120_000)
        (worker,) = WORKERS.busy
        plugin.unload()
        plugin.initProcessing()
        assert not worker.alive and not WORKERS.busy
    assert not ended.args[0] and litter() == []


def test_unloading_after_processing_leaves_nothing(
    plugin, qgis_iface, qgis_canvas, project, pair, monkeypatch
):
    """That is the order in which QGIS unloads them as it quits."""
    iface = MagicMock(mainWindow=qgis_iface.mainWindow, mapCanvas=qgis_iface.mapCanvas)
    monkeypatch.setattr(plugin, "iface", iface)
    with monkeypatch.context() as loaded:
        loaded.setitem(sys.modules, "processing.core.ProcessingConfig", options := MagicMock())
        plugin.initGui()
    dock, closed = plugin.dock, SESSION.projects_closed
    plugin.unload()
    plugin.initProcessing()
    options.ProcessingConfig.removeSetting.assert_called_once()
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    # A slot that outlived the panel would raise, which fails the test.
    pair[0].setName("renamed")
    qgis_canvas.setLayers(pair)
    project.clear()
    assert sip.isdeleted(dock) and SESSION.projects_closed == closed


def test_a_worker_leaves_when_qgis_is_killed(tab, process, finish, litter):
    process.stdin.close()  # as the system does for a program that dies
    process.wait(60)
    finish()
    assert litter() == []


def test_windows_lets_go_of_a_result_before_replacing_it(
    run_map, pair, project, tmp_path, monkeypatch
):
    run_map(IMAGES=pair, OUTPUT=str(tmp_path), LOAD=True)
    monkeypatch.setattr(base, "sys", SimpleNamespace(platform="win32"))
    assert run_map(IMAGES=pair, OUTPUT=str(tmp_path), OVERWRITE=True).summary["layers"]
    assert set(project.mapLayers().values()) == set(pair)
