"""The Map tab: keeps the form informed, and runs coppice:map on it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProject
from qgis.gui import QgsMapCanvas, QgsScrollArea
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QFrame, QPushButton, QVBoxLayout, QWidget

from ...backend.jobs import InspectJob
from ..processing.base import Parameters
from ..processing.map import tier_for
from ..runtime.environment import backend_python
from ..wording import say, tr
from .image_list import DATE, Row
from .inspector import Inspector
from .install_offer import InstallOffer
from .map_form import MapForm
from .model_box import describe
from .runner import Runner
from .totals import Totals

_PAUSE_MILLISECONDS = 200  # a burst of changes asks the backend once
_WIDTH_IN_DIGITS = 46  # room for a name, a date and bands


class MapTab(QWidget):
    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__()
        self.offer = InstallOffer()
        self.form = MapForm(canvas)
        self.totals = Totals()
        self.runner = Runner()
        self.run_button = QPushButton(tr("Run"))
        self._lay_out()

        self._question: InspectJob | None = None
        self._inspector = Inspector()
        self._inspector.answered.connect(self._show_inspection)
        self._inspector.failed.connect(self._show_problem)
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.setInterval(_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._refresh)
        self.form.changed.connect(self._pause.start)

        self.run_button.clicked.connect(self.run)
        self.offer.accepted.connect(self._install)
        self.runner.busy_changed.connect(self.run_button.setHidden)
        self.runner.busy_changed.connect(self.offer.setDisabled)
        QgsProject.instance().cleared.connect(self._forget_project)

    def run(self) -> None:
        try:
            parameters = self.form.parameters()
        except QgsProcessingException as error:
            self.runner.status.say(str(error), problem=True)
            return
        self.offer.want(self._tier())
        if backend_python(self._tier()) is not None:
            self.totals.hide()
            self.runner.start("coppice:map", parameters, self._show_result)
        elif self.offer.confirm():
            self._install("", then_run=True)

    def stop(self) -> None:
        self._pause.stop()
        self._inspector.stop()
        self.runner.cancel()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._pause.start()

    def _lay_out(self) -> None:
        page = QWidget()
        column = QVBoxLayout(page)
        for widget in (self.offer, self.form, self.totals):
            column.addWidget(widget)
        column.addStretch()
        self.offer.want(self._tier())
        self.totals.hide()
        self._scroll = QgsScrollArea()
        self._scroll.setWidget(page)
        self._scroll.setWidgetResizable(True)
        self._scroll.setMinimumWidth(_WIDTH_IN_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        footer = QVBoxLayout()  # outside the scroll area, so always in sight
        footer.setContentsMargins(column.contentsMargins())
        footer.addWidget(self.runner)
        footer.addWidget(self.run_button)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._scroll, 1)
        layout.addLayout(footer)

    def _tier(self) -> str:
        return tier_for(self.form.fields.parameters()["CLOUDS"])

    def _install(self, pack: str, then_run: bool = False) -> None:
        def installed(outputs: Parameters) -> None:
            self.runner.status.say(tr("The backend is installed."))
            self._refresh()
            if then_run:
                self.run()

        self.runner.start("coppice:install", {"TIER": self._tier(), "PACK": pack}, installed)

    def _refresh(self) -> None:
        self.offer.want(self._tier())
        self._advise(inspected=False)
        # A closed panel, or an empty project, starts no backend.
        rows = self.form.images.rows()
        if not self.isVisible() or not rows or backend_python() is None:
            self.form.reason.say("")
            return
        self._question = self._inspect_job([row for row in rows if row.ticked])
        others = self._inspect_job([row for row in rows if not row.ticked])
        self._inspector.ask([self._question, others] if others.images else [self._question])

    def _inspect_job(self, rows: list[Row]) -> InspectJob:
        images = tuple(filter(None, (row.image() for row in rows)))
        resolution = self.form.fields.parameters().get("RESOLUTION")
        return InspectJob(images, self.form.model.model(), resolution)

    def _show_inspection(self, job: InspectJob, result: dict[str, Any]) -> None:
        self.form.images.show_inspection(job.images, result["images"])
        if job is not self._question:
            return
        for card in result["models"]:
            self.form.model.offer(card["name"], card["name"])
        self.form.card.say(describe(result["model"]) if result["model"] else "")
        self.form.reason.say(say(result["reason"]) if result["reason"] else "")
        self._advise(inspected=True)
        problems = [*(image["problem"] for image in result["images"]), result["problem"]]
        if job.images and any(problems):
            self._show_problem(say(next(filter(None, problems))))

    def _advise(self, inspected: bool) -> None:
        ticked = self.form.images.ticked()
        advice = []
        if not self.form.images.rows():
            advice.append(tr("Add imagery to the project, add a product, or load the sample."))
        elif not ticked:
            advice.append(tr("Tick one date for vegetation, or more for clearing and regrowth."))
        if any(row.image() is None for row in ticked):
            advice.append(tr("Web layers and some formats are copied through QGIS: set an area."))
        if inspected and len(ticked) > 1 and not all(row.text(DATE) for row in ticked):
            advice.append(
                tr("Without dates, the top image counts as the earliest. Click a date to type it.")
            )
        self.form.advice.say("\n".join(advice))

    def _show_problem(self, problem: str) -> None:
        self.form.advice.say(problem, problem=True)

    def _show_result(self, outputs: Parameters) -> None:
        summary = json.loads(Path(outputs["SUMMARY"]).read_text(encoding="utf-8"))
        shown_above = self.form.reason.text()
        notices = [notice for notice in self.runner.feedback.warnings if notice != shown_above]
        self.totals.show_summary(Path(outputs["OUTPUT"]), summary, notices)
        QTimer.singleShot(_PAUSE_MILLISECONDS, self._scroll_to_totals)  # once it is laid out

    def _scroll_to_totals(self) -> None:
        self._scroll.ensureWidgetVisible(self.totals.table, 0, 0)

    def _forget_project(self) -> None:
        self.totals.hide()
        self._pause.start()
