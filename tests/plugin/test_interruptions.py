"""A long job is stopped in every way that it can be. Nothing may be left behind."""

import os
import signal

import numpy as np
import pytest
from osgeo import gdal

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
def written(tmp_path):
    return lambda: [path for path in (tmp_path / "results").rglob("*") if path.is_file()]


@pytest.fixture
def process(tab, qtbot, add_raster, district, written):
    """The backend's, once it has begun to write."""
    tab.form.images.tick_only([add_raster(district)])
    tab.hide()  # so that the only worker at work is the job's
    tab.run()
    qtbot.waitUntil(lambda: bool(written()), timeout=120_000)
    (worker,) = WORKERS.busy
    return worker.child.process


def test_cancel(tab, process, finish, written, run_map, pair):
    tab.runner.cancel()
    finish()
    assert tab.runner.status.text() == "Cancelled."
    assert written() == []
    assert run_map(IMAGES=pair).summary["layers"]


def test_cancel_kills_a_worker_that_does_not_answer(tab, process, finish, written):
    os.kill(process.pid, signal.SIGSTOP)
    tab.runner.cancel()
    finish()
    assert tab.runner.status.text() == "Cancelled."
    assert process.poll() == -signal.SIGKILL
    assert written() == []


def test_killed_backend(tab, process, finish, run_map, pair, tmp_path):
    process.kill()
    finish()
    assert "The backend stopped before it had finished" in tab.runner.status.text()
    assert not any((tmp_path / "results").iterdir())
    assert run_map(IMAGES=pair).summary["layers"]


def test_unloading_mid_run(tab, process, finish, written):
    tab.stop()
    WORKERS.stop()
    assert process.poll() is not None
    finish()
    assert written() == []


def test_layer_removed_mid_run(tab, process, finish, project):
    project.removeAllMapLayers()
    finish()
    assert (tab.totals.folder / "summary.json").exists()
    assert project.layerTreeRoot().findGroup("Vegetation").findLayers()
