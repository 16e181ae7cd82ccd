"""The Report tab: runs the algorithms that turn a result into tables, exports and a report."""

from __future__ import annotations

import json
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Callable

from qgis.core import QgsProcessingException
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtWidgets import QHBoxLayout, QMenu, QPushButton, QWidget

from ....backend.contract.results.summary import Result
from ...layers.names import permit_parts
from ...paths import fresh_path
from ...processing.base import Parameters
from ...processing.export import FORMATS
from ...runtime.environment import backend_python
from ...wording import tr
from ..result_box import ResultBox
from ..tab import Tab
from ..widgets import Form
from .form import ReportForm
from .panels import ReportTotalsPanel, WrittenFilesPanel

_TABLE_SUFFIXES = (".gpkg", ".csv", ".xlsx")


class ReportTab(Tab):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(tr("Write report"))
        self.result = ResultBox()
        self.totals = ReportTotalsPanel()
        self.form = ReportForm()
        self.written = WrittenFilesPanel()
        self.stands_button = QPushButton(tr("Stand table"))
        self.permits_button = QPushButton(tr("Permit check"))
        self.export_button = QPushButton(tr("To the field"))
        self.export_button.setToolTip(
            tr("Export the patches that count, for a GPS unit or a phone")
        )
        self.export_button.setMenu(QMenu(self.export_button))
        for name, suffix in FORMATS.items():
            self.export_button.menu().addAction(name, partial(self.export, suffix))
        top = QWidget()
        Form(top).add(tr("Result"), self.result)
        self.lay_out(top, self.totals, self.form, self.written)
        self._add_to_footer(self.stands_button, self.permits_button, self.export_button)

        self.stands_button.clicked.connect(self.tabulate_stands)
        self.permits_button.clicked.connect(self.check_permits)
        self.result.changed.connect(self._follow_result)
        self.form.forest_changed.connect(self.refresh_soon)
        self._follow_result()

    def refresh(self) -> None:
        super().refresh()
        folder = self.result.folder()
        if folder is None:
            self.totals.clear(tr("Make a result in the Map tab, or open a result's folder."))
        elif self.isVisible() and backend_python() is not None:  # a closed panel starts no backend
            self.totals.refresh({**self.form.parameters(), "RESULT": str(folder)})

    def stop(self) -> None:
        super().stop()
        self.totals.clear()

    def tabulate_stands(self) -> None:
        self._write("coppice:stands", tr("Stands"), _TABLE_SUFFIXES, self._show_table)

    def check_permits(self) -> None:
        self._write("coppice:permits", tr("Permit check"), _TABLE_SUFFIXES, self._show_table)

    def export(self, suffix: str) -> None:
        self._write("coppice:export", tr("Patches"), (suffix,), self._show_export)

    def run(self) -> None:
        plots = self.form.plots.parameters
        self._write("coppice:report", tr("Report"), (".html", ".pdf"), self._show_report, plots)

    def _write(
        self,
        algorithm: str,
        name: str,
        suffixes: tuple[str, ...],
        then: Callable[[Parameters], None],
        extra_parameters: Callable[[], Parameters] = dict,
    ) -> None:
        """Runs the algorithm into the result's folder, under a name that no such file has yet."""

        def read() -> Parameters:
            folder = self.result.folder()
            if folder is None:
                raise QgsProcessingException(tr("Choose a result, or make one in the Map tab."))
            self.written.hide()
            if self.form.forest.layer() is not None:  # its features may have been edited
                self.refresh_soon()
            path = fresh_path(folder, f"{name} {datetime.now():%Y-%m-%d}", *suffixes)
            paths = {"RESULT": str(folder), "OUTPUT": str(path)}
            return {**self.form.parameters(), **extra_parameters(), **paths}

        self.start(algorithm, read, then)

    def _show_table(self, outputs: Parameters) -> None:
        files = {tr("Open workbook"): outputs["XLSX"], tr("Open CSV"): outputs["CSV"]}
        areas = permit_parts(json.loads(outputs.get("STATUSES", "{}")))
        self._show_written(tr("{name} is on the map, and saved."), outputs, files, areas)

    def _show_export(self, outputs: Parameters) -> None:
        patches = tr("Patches: {count}.").format(count=outputs["PATCHES"])
        self._show_written(tr("{file} is saved.") + " " + patches, outputs, {}, [])

    def _show_report(self, outputs: Parameters) -> None:
        files = {tr("Open PDF"): outputs["PDF"], tr("HTML"): outputs["OUTPUT"]}
        self._show_written(tr("{name} is saved."), outputs, files, [])

    def _show_written(
        self,
        heading: str,
        outputs: Parameters,
        files: dict[str, str],
        areas: list[tuple[str, float]],
    ) -> None:
        path = Path(outputs["OUTPUT"])
        paths = {label: Path(file) for label, file in files.items()}
        paths[tr("Folder")] = path.parent
        self.written.show_files(
            heading.format(name=path.stem, file=path.name),
            paths,
            self.runner.feedback.warnings,
            areas,
            outputs.get("LAYOUT"),
        )
        self.scroll_to(self.written)

    def _add_to_footer(self, *buttons: QPushButton) -> None:
        """Puts them above Write report, where they are always in sight."""
        row = QHBoxLayout()
        for button in buttons:
            row.addWidget(button)
            self.runner.busy_changed.connect(button.setHidden)
        self.footer.insertLayout(self.footer.count() - 1, row)

    def _follow_result(self) -> None:
        folder, summary = self.result.folder(), self.result.summary()
        self.form.plots.show_result(Result(folder, summary) if folder and summary else None)
        self.written.hide()
        self.totals.clear()
        self.refresh_soon()
