"""Time each feature in the panel, in Processing and as a command.

    PYTHONPATH=$PWD/.env/path COPPICE_PYTHON=$PWD/.env/mapping/bin/python \\
        QT_QPA_PLATFORM=offscreen bash tools/within.sh .env/qgis python benchmarks/interfaces.py

The small input is the sample, and the large one is two of its dates repeated. The baseline is a
bare script that reads the result's patches.
"""

from __future__ import annotations

import json
import os
import subprocess  # nosec B404
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis import core
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEvent

from coppice.backend.contract.kinds import CLEARING
from coppice.backend.contract.results.summary import Summary
from coppice.plugin.dock.map.tab import MapTab
from coppice.plugin.dock.report.tab import ReportTab
from coppice.plugin.dock.review.tab import ReviewTab
from coppice.plugin.layers.results import add_map_result
from coppice.plugin.main import CoppicePlugin
from coppice.plugin.resources import SAMPLE
from coppice.plugin.runtime.environment import child_variables

Step = Callable[[], object]
_BASELINE = """import sys, pyogrio, rasterio, shapely
for name, _ in pyogrio.list_layers(sys.argv[1]):
    shapely.from_wkb(pyogrio.raw.read(sys.argv[1], name)[2])"""
_NAMES = count()


def python(*arguments: object) -> None:
    command = [os.environ["COPPICE_PYTHON"], *map(str, arguments)]
    variables = {**child_variables(), "PYTHONPATH": os.environ["PYTHONPATH"].split(os.pathsep)[-1]}
    subprocess.run(command, env=variables, check=True, capture_output=True)  # nosec B603


def process(name: str, **parameters: object) -> None:
    context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
    context.setProject(core.QgsProject.instance())
    algorithm = core.QgsApplication.processingRegistry().algorithmById(f"coppice:{name}")
    if not algorithm.run({"LOAD": False, **parameters}, context, feedback)[1]:
        sys.exit(feedback.textLog())


def click(tab: Any, action: Step, is_done: Step = lambda: True) -> None:
    action()
    while tab.runner.task is not None or not is_done():
        core.QgsApplication.processEvents()
        time.sleep(0.002)
    if tab.runner.feedback.errors:
        sys.exit(tab.runner.feedback.errors[0])


def repeated(source: Path, times: int, folder: Path) -> Path:
    small = gdal.Open(str(source))
    window, path = (
        [0, 0, times * small.RasterXSize, times * small.RasterYSize],
        folder / source.name,
    )
    with gdal.quiet_errors():  # that the window is larger than its source
        large = gdal.Translate(str(path), small, srcWin=window, creationOptions=["TILED=YES"])
    large.WriteArray(np.tile(small.ReadAsArray(), (times, times)))
    return path


def squares(image: core.QgsRasterLayer, across: int, path: Path) -> str:
    box, crs = image.extent(), {"type": "name", "properties": {"name": image.crs().authid()}}
    side = box.width() / across
    cells = (
        core.QgsRectangle(x, y, x + side, y + side)
        for x in box.xMinimum() + side * np.arange(across)
        for y in box.yMinimum() + side * np.arange(across)
    )
    shapes = (json.loads(core.QgsGeometry.fromRect(cell).asJson()) for cell in cells)
    features = [{"type": "Feature", "geometry": shape, "properties": {}} for shape in shapes]
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return str(path)


def seconds(step: Step) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def measure(images: list[Path], across: int, folder: Path, canvas: QgsMapCanvas) -> None:
    def new(suffix: str = "") -> str:
        return str(folder / f"{next(_NAMES)}{suffix}")

    def command(*arguments: object) -> Step:
        return partial(python, "-m", "coppice.backend.cli", *arguments)

    def has_chosen_model() -> bool:
        return maps.form.reason.text().startswith("Model")

    project, maps = core.QgsProject.instance(), MapTab(canvas)
    layers = [project.addMapLayer(core.QgsRasterLayer(str(p), p.stem)) for p in images]
    canvas.setDestinationCrs(layers[0].crs())
    canvas.setExtent(layers[0].extent())
    maps.form.output.setFilePath(str(folder))
    maps.form.fields.numbers["MIN_AREA"].setValue(0)
    maps.form.images.tick_only(layers)
    click(maps, maps.show, has_chosen_model)
    mapping = seconds(partial(click, maps, maps.run))
    result = str(maps.totals.folder)
    summary = Summary.read(Path(result))
    mask = str(Path(result, summary.of_kind(CLEARING)[0].path))
    stands, points = squares(layers[0], across, folder / "stands.geojson"), new(".gpkg")
    process("sample", MAP=mask, COUNT=200, OUTPUT=points)
    labelling = "UPDATE sample SET reference = point % 2"
    gdal.OpenEx(points, gdal.OF_UPDATE).ExecuteSQL(labelling)
    review, report = ReviewTab(canvas), ReportTab(canvas)
    click(report, report.show, report.totals.table.isVisible)
    own = project.addMapLayer(core.QgsVectorLayer(stands))
    report.form.stands.choice.setLayer(own)
    report.form.permits.choice.setLayer(own)
    given, viewer = {"RESULT": result, "STANDS": stands, "PERMITS": stands}, review.patches.viewer

    def three(action: Step, name: str, suffix: str, *arguments: str) -> list[Step | None]:
        return [
            partial(click, report, action),
            partial(process, name, **given, OUTPUT=new(suffix)),
            command(name, result, *arguments, "--out", new(suffix)),
        ]

    def inspect() -> None:
        maps.form.reason.say("")
        click(maps, maps.refresh, has_chosen_model)

    def open_review() -> None:
        click(review, lambda: (review.result.changed.emit(), review.show()), viewer.is_ready)

    both = "--stands", stands, "--permits", stands
    features: dict[str, list[Step | None]] = {
        "Inspect": [inspect, None, command("inspect", *images)],
        "Preview": [partial(click, maps, maps.run_preview), None, None],
        "Load the result": [partial(add_map_result, project, Path(result), summary), None, None],
        "Open the review": [open_review, None, None],
        "Accept, and show the next": [
            partial(click, review, review.patches.accept_button.click, viewer.is_ready),
            None,
            None,
        ],
        "Totals": [
            partial(click, report, report.refresh, report.totals.table.isEnabled),
            partial(process, "totals", **given),
            command("totals", result),
        ],
        "Stands": three(report.tabulate_stands, "stands", ".gpkg", stands),
        "Permits": three(report.check_permits, "permits", ".gpkg", stands),
        "Export as GPX": three(partial(report.export, ".gpx"), "export", ".gpx"),
        "Sample": [
            partial(click, review, review.draw_sample),
            partial(process, "sample", MAP=mask, OUTPUT=new(".gpkg")),
            command("sample", mask, "--out", new(".gpkg")),
        ],
        "Estimate": [
            None,
            partial(process, "estimate", MAP=mask, POINTS=points),
            command("estimate", mask, points),
        ],
        "Report, with a PDF in QGIS": three(report.run, "report", ".html", *both),
    }
    baseline = seconds(partial(python, "-c", _BASELINE, f"{result}/patches.gpkg"))
    patches = sum(layer.patches for layer in summary.changes)
    print(f"\n{patches:,} patches of change, {across**2:,} stands. Baseline {baseline:.2f} s.\n")
    print("| Seconds (times the baseline) | Panel | Processing | Command |\n|---|---|---|---|")
    print(f"| Run, to styled layers | {mapping:.2f} ({mapping / baseline:.1f}) | | |")
    for name, steps in features.items():
        times = [step and seconds(step) for step in steps]
        cells = [f"{taken:.2f} ({taken / baseline:.1f})" if taken else "" for taken in times]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for tab in (maps, review, report):
        tab.stop()
        tab.deleteLater()
    core.QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    project.clear()


def main() -> None:
    gdal.UseExceptions()
    with tempfile.TemporaryDirectory() as scratch:
        application = core.QgsApplication([], True, scratch)
        application.initQgis()
        (plugin := CoppicePlugin()).initProcessing()
        canvas, sample = QgsMapCanvas(), sorted(SAMPLE.glob("*.tif"))
        measure(sample, 3, Path(scratch), canvas)
        large = [repeated(path, 40, Path(scratch)) for path in sample[1:3]]
        measure(large, 50, Path(scratch), canvas)
        plugin.unload()


if __name__ == "__main__":
    main()
