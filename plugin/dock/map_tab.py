"""The Map tab: keeps the form informed, and runs coppice:map on it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QPushButton

from ...backend.contract.jobs import InspectJob
from ...backend.contract.messages import Message
from ..layers.preview import Preview
from ..processing.base import Parameters
from ..runtime.environment import backend_python
from ..runtime.tiers import tier_for_clouds
from ..wording import say, tr
from .feature_maps import feature_parameters
from .image_row import DATE, Row
from .map_form import MapForm
from .model_box import describe
from .tab import Tab
from .totals import Totals
from .unfinished import Unfinished

_MANY_DATES = 12


class MapTab(Tab):
    mapped = pyqtSignal(str)  # the result's folder

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(tr("Run"))
        self._canvas = canvas
        self.form = MapForm(canvas)
        self.totals = Totals()
        self.unfinished = Unfinished()
        self.preview = Preview(self)
        self.preview_button = QPushButton(tr("Preview"))
        self.preview_button.setToolTip(tr("Try these settings on the view. Nothing is kept."))
        self.lay_out(self.unfinished, self.form, self.totals)
        self.run_row.insertWidget(0, self.preview_button, 1)
        self.totals.hide()

        self._question: InspectJob | None = None
        self._on_preview = ""
        self._previewing = False
        self.inspector.answered.connect(self._show_inspection)
        self.inspector.failed.connect(self._show_problem)
        self.inspector.failed.connect(lambda: self.form.reason.say(""))
        self.form.changed.connect(self.refresh_soon)
        self.form.features_button.clicked.connect(self.show_features)
        self.runner.busy_changed.connect(self.form.features_button.setDisabled)
        self.preview_button.clicked.connect(self.run_preview)
        self.preview.removed.connect(self._forget_preview)
        self.runner.busy_changed.connect(self._follow_runner)
        self.unfinished.grew.connect(lambda: self.scroll_to(self.unfinished))
        QgsProject.instance().cleared.connect(self._forget_project)

    def tier(self) -> str:
        return tier_for_clouds(self.form.fields.parameters()["CLOUDS"])

    def run(self) -> None:
        self._previewing = False
        self.start("coppice:map", self._map_parameters, self._show_result, self.tier())

    def run_preview(self) -> None:
        self._previewing = True
        self.start("coppice:preview", self.form.preview_parameters, self._show_preview, self.tier())

    def stop(self) -> None:
        super().stop()
        self.preview.remove()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_runner(self.runner.task is not None)

    def show_features(self) -> None:
        resolution, model = self.form.fields.resolution(), self.form.model.model()
        self.start(
            "coppice:features",
            lambda: feature_parameters(self._canvas, self.form.images, model, resolution),
        )

    def refresh(self) -> None:
        super().refresh()
        self._advise(inspected=False)
        # A closed panel starts no backend. An open one does, ready for the first click.
        rows = self.form.images.rows()
        if not self.isVisible() or backend_python() is None:
            self.form.reason.say("")
            return
        before, self._question = self._question, self._inspect_job(self.form.images.ticked())
        if self._question != before:  # a folder of many scenes takes a while
            self.form.reason.say(tr("Looking at the images…") if self._question.images else "")
        others = self._inspect_job([row for row in rows if not row.ticked])
        self.inspector.ask([self._question, others] if others.images else [self._question])

    def _map_parameters(self) -> Parameters:
        parameters = self.form.parameters()
        self.totals.hide()
        self.preview.remove()
        return {**parameters, "OUTPUT": self.unfinished.folder_for(parameters)}

    def _follow_runner(self, busy: bool) -> None:
        self.preview_button.setHidden(busy)
        self.unfinished.setDisabled(busy)
        if not busy:
            self.unfinished.refresh()

    def _inspect_job(self, rows: list[Row]) -> InspectJob:
        images = tuple(filter(None, (row.image() for row in rows)))
        resolution = self.form.fields.resolution()
        model = self.form.model
        return InspectJob(images, model.model(), resolution, model.classes.chosen())

    def _show_inspection(self, job: InspectJob, result: dict[str, Any]) -> None:
        self.form.images.show_inspection(job.images, result["images"])
        if job is not self._question:
            return
        for card in result["models"]:
            self.form.model.offer(card["name"], card["name"])
        if job.model == self.form.model.model():
            self.form.model.classes.offer(result["classes"])
        self.form.card.say(describe(result["model"]) if result["model"] else "")
        self.form.reason.say(say(result["reason"]) if result["reason"] else "")
        self._advise(inspected=True)
        self.form.years.suggest(row.text(DATE) for row in self.form.images.ticked())
        problems = [*(image["problem"] for image in result["images"]), result["problem"]]
        if job.images and any(problems):
            self._show_problem(say(next(filter(None, problems))))

    def _advise(self, inspected: bool) -> None:
        ticked = self.form.images.ticked()
        by_year = bool(self.form.years.parameters())
        advice = []
        if by_year and not ticked:
            advice.append(
                tr("Add a folder of scenes with Add product, or right-click to tick all.")
            )
        elif not self.form.images.rows():
            advice.append(tr("Add your imagery to the project, or click Load sample to try it."))
        elif not ticked:
            advice.append(tr("Tick one date for vegetation, or more for clearing and regrowth."))
        if any(row.image() is None for row in ticked):
            advice.append(tr("Web layers and some formats are copied through QGIS: set an area."))
        undated = [row for row in ticked if inspected and not row.text(DATE)]
        if not by_year and (len(ticked) > _MANY_DATES or any(row.product for row in undated)):
            advice.append(tr("Every date is mapped, unless you tick Best scene a year."))
        if not by_year and len(ticked) > 1 and undated:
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
        self.scroll_to(self.totals)
        self.mapped.emit(outputs["OUTPUT"])

    def _show_preview(self, outputs: Parameters) -> None:
        summary = json.loads(outputs["SUMMARY"])
        self.preview.show(Path(outputs["OUTPUT"]), summary, outputs["OUTLINE"])
        whole = tr("A preview of the view. Run gives the hectares.")
        part = tr("A preview of the middle of the view, inside the dashes. Zoom in for all of it.")
        self._on_preview = part if outputs["IS_PART"] else whole
        if not any(entry["assessed_hectares"] for entry in summary["layers"]):
            self._on_preview += " " + say(Message("nothing_assessed"))
        self.runner.status.say(self._on_preview)

    def _forget_preview(self) -> None:
        if self.runner.status.text() == self._on_preview:
            self.runner.status.say("")

    def _forget_project(self) -> None:
        if self._previewing:  # a map goes on, as its files are kept
            self.runner.cancel()
        self.totals.hide()
        self.refresh_soon()
