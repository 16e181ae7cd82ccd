"""Every test here talks to the real backend, in the Python that COPPICE_PYTHON names.

Those that need the training tier use the one that COPPICE_TRAINING_PYTHON names.
"""

import json
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsSettings,
)
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest

from coppice.backend.contract.jobs import OTHER, VEGETATION, MapJob
from coppice.plugin.dock.dock import CoppiceDock
from coppice.plugin.dock.map.unfinished import UNFINISHED_SETTING
from coppice.plugin.layers.training import MODELS_SETTING
from coppice.plugin.main import CoppicePlugin
from coppice.plugin.processing.scheduler import SCHEDULER_SETTING
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.workers import WORKERS

gdal.UseExceptions()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call():
    """A worker is replaced when the environment changes, and each would load torch again."""
    os.environ.pop("PYTEST_CURRENT_TEST", None)


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup():
    """The same, for fixtures that use a worker."""
    os.environ.pop("PYTEST_CURRENT_TEST", None)


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.errors, self.warnings = [], []

    def reportError(self, error, fatalError=False):
        self.errors.append(error)

    def pushWarning(self, warning):
        self.warnings.append(warning)


@dataclass
class Run:
    outputs: dict
    log: Log

    @property
    def summary(self):
        assert not self.log.errors
        return json.loads(Path(self.outputs["SUMMARY"]).read_text(encoding="utf-8"))

    @property
    def error(self):
        (error,) = self.log.errors
        assert "Traceback" not in error
        return error


@pytest.fixture(scope="session", autouse=True)
def plugin(qgis_app, qgis_canvas):
    plugin = CoppicePlugin()
    plugin.initProcessing()
    yield plugin
    plugin.unload()
    QTest.qWait(100)  # a redraw that the last test asked for must not start after QGIS has gone
    qgis_canvas.waitWhileRendering()


@pytest.fixture(autouse=True)
def project(qgis_app):
    yield QgsProject.instance()
    QgsProject.instance().clear()
    # Else QGIS 3.22 closes the last test's vector files after GDAL has gone, and crashes.
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def qtbot(qtbot):
    """Its own five seconds are too few on a busy machine."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=120_000)
    return qtbot


@pytest.fixture
def add_raster(project):
    def add(source, name=None, provider="gdal"):
        layer = QgsRasterLayer(str(source), name or Path(source).stem, provider)
        assert layer.isValid()
        return project.addMapLayer(layer)

    return add


@pytest.fixture
def pair(add_raster):
    return [add_raster(SAMPLE / f"{year}-07-01.tif") for year in (2018, 2019)]


@pytest.fixture
def run_algorithm(project):
    def run(name, parameters, log=None):
        context, log = QgsProcessingContext(), log or Log()
        context.setProject(project)
        algorithm = QgsApplication.processingRegistry().algorithmById(name)
        outputs, _ = algorithm.run(parameters, context, log)
        return Run(outputs, log)

    return run


@pytest.fixture
def run_map(run_algorithm, tmp_path_factory):
    def run(log=None, **parameters):
        defaults = {"OUTPUT": str(tmp_path_factory.mktemp("out")), "LOAD": False}
        return run_algorithm("coppice:map", {**defaults, **parameters}, log)

    return run


@pytest.fixture
def log():
    return Log()


@pytest.fixture
def training_tier(monkeypatch):
    monkeypatch.setenv("COPPICE_PYTHON", os.environ["COPPICE_TRAINING_PYTHON"])


@pytest.fixture(autouse=True)
def no_settings():
    for name in (MODELS_SETTING, SCHEDULER_SETTING, UNFINISHED_SETTING):
        QgsSettings().remove(name)


@pytest.fixture
def sent_maps(monkeypatch):
    """The map jobs that the backend was sent. It runs them here, whatever scheduler they name."""
    sent, run = [], WORKERS.run

    def note(job, *arguments, **named):
        if isinstance(job, MapJob):
            sent.append(job)
            job = replace(job, scheduler=None)
        return run(job, *arguments, **named)

    monkeypatch.setattr(WORKERS, "run", note)
    return sent


@pytest.fixture
def dock(qgis_iface, qtbot):
    dock = CoppiceDock(qgis_iface)
    dock.setParent(None)
    qtbot.addWidget(dock)
    dock.show()
    yield dock
    dock.stop()
    runners = [dock.tabs.widget(index).runner for index in range(dock.tabs.count())]
    qtbot.waitUntil(lambda: all(runner.task is None for runner in runners))


@pytest.fixture
def tab(dock, tmp_path):
    dock.map_tab.form.output.setFilePath(str(tmp_path / "results"))
    return dock.map_tab


@pytest.fixture
def train_tab(dock, training_tier, project, tmp_path, qgis_canvas):
    """With the sample's 2018 on the map, in a project that is saved."""
    project.write(str(tmp_path / "survey.qgz"))
    image = project.addMapLayer(QgsRasterLayer(str(SAMPLE / "2018-07-01.tif"), "2018"))
    qgis_canvas.setFixedSize(600, 600)
    qgis_canvas.window().show()  # until then the canvas draws at another size
    qgis_canvas.setDestinationCrs(image.crs())
    qgis_canvas.setLayers([image])
    qgis_canvas.setExtent(image.extent())
    dock.tabs.setCurrentWidget(dock.train_tab)
    yield dock.train_tab
    qgis_canvas.window().hide()


@pytest.fixture(scope="session")
def patches():
    """Squares on the sample's 2018, model-labelled by their brightness in red."""
    sample = gdal.Open(str(SAMPLE / "2018-07-01.tif"))
    west, size, _, north, _, _ = sample.GetGeoTransform()
    red = sample.GetRasterBand(3).ReadAsArray().reshape(25, 4, 25, 4).mean((1, 3))
    darkest_first = np.argsort(red, axis=None)
    squares = {}
    for kind, cells in ((VEGETATION, darkest_first[:300:25]), (OTHER, darkest_first[-12:])):
        corners = [(west + 4 * size * (c % 25), north - 4 * size * (c // 25)) for c in cells]
        squares[kind] = [QgsRectangle(x, y - 4 * size, x + 4 * size, y) for x, y in corners]
    return squares


class Mouse:
    """Sends the map real mouse events, at places in its CRS."""

    def __init__(self, canvas):
        self.canvas = canvas

    def click(self, x, y, button=Qt.MouseButton.LeftButton):
        self._send(QEvent.Type.MouseButtonPress, x, y, button)
        self._send(QEvent.Type.MouseButtonRelease, x, y, button)

    def drag(self, *points):
        self._send(QEvent.Type.MouseButtonPress, *points[0], Qt.MouseButton.LeftButton)
        for point in points[1:]:
            self._send(QEvent.Type.MouseMove, *point, Qt.MouseButton.NoButton)
        self._send(QEvent.Type.MouseButtonRelease, *points[-1], Qt.MouseButton.LeftButton)

    def trace(self, box):
        west, south, east, north = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        self.drag((west, south), (east, south), (east, north), (west, north))

    def _send(self, kind, x, y, button):
        pixel = self.canvas.getCoordinateTransform().transform(x, y).toQPointF()
        event = QMouseEvent(kind, pixel, button, button, Qt.KeyboardModifier.NoModifier)
        QgsApplication.sendEvent(self.canvas.viewport(), event)


@pytest.fixture
def mouse(qgis_canvas):
    return Mouse(qgis_canvas)


@pytest.fixture
def wait(qtbot):
    return lambda tab: qtbot.waitUntil(lambda: tab.runner.task is None, timeout=300_000)


@pytest.fixture
def finish(tab, wait):
    return lambda: wait(tab)
