"""Every test here talks to the real backend, in the Python that COPPICE_PYTHON names."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from osgeo import gdal
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsRasterLayer,
)

from coppice.plugin.dock.dock import CoppiceDock
from coppice.plugin.main import CoppicePlugin
from coppice.plugin.resources import SAMPLE

gdal.UseExceptions()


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
def plugin(qgis_app):
    plugin = CoppicePlugin()
    plugin.initProcessing()
    yield plugin
    plugin.unload()


@pytest.fixture(autouse=True)
def project(qgis_app):
    yield QgsProject.instance()
    QgsProject.instance().clear()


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
def tab(qgis_iface, qtbot, tmp_path):
    dock = CoppiceDock(qgis_iface)
    dock.setParent(None)
    qtbot.addWidget(dock)
    dock.show()
    dock.map_tab.form.output.setFilePath(str(tmp_path / "results"))
    yield dock.map_tab
    dock.stop()
    qtbot.waitUntil(lambda: dock.map_tab.runner.task is None, timeout=60_000)


@pytest.fixture
def finish(tab, qtbot):
    return lambda: qtbot.waitUntil(lambda: tab.runner.task is None, timeout=300_000)
