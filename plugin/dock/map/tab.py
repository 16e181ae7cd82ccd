"""The Map tab: shows what the backend finds in the ticked images, and maps or previews them."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.core import QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import QPushButton

from ....backend.contract.codec import Json, decode
from ....backend.contract.jobs import AUTO, InspectJob
from ....backend.contract.messages import Message
from ....backend.contract.results.inspection import Inspection
from ....backend.contract.results.summary import Summary
from ...layers.preview import Preview
from ...processing.base import Parameters
from ...runtime.environment import backend_python, tier_for_clouds
from ...wording import say, tr
from ..image_list import DATE, ImageRow
from ..tab import Tab
from .form import MapForm
from .model import describe_card, feature_parameters
from .totals import MapTotals
from .unfinished import UnfinishedMaps

_MANY_DATES = 12


class MapTab(Tab):
    mapped = pyqtSignal(str)  # the result's folder

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(tr("Run"))
        self._canvas = canvas
        self.form = MapForm(canvas)
        self.totals = MapTotals()
        self.unfinished = UnfinishedMaps()
        self.preview = Preview(self)
        self.preview_button = QPushButton(tr("Preview"))
        self.preview_button.setToolTip(tr("Try these settings on the view. Nothing is kept."))
        self.lay_out(self.unfinished, self.form, self.totals)
        self.run_row.insertWidget(0, self.preview_button, 1)
        self.totals.hide()

        self._inspecting: InspectJob | None = None  # the latest job for the ticked images
        self._preview_status = ""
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
        if not self.isVisible() or backend_python() is None:
            self.form.reason.say("")
            return
        ticked = self._inspect_job(self.form.images.ticked())
        if ticked != self._inspecting:  # a folder of many scenes takes a while
            self.form.reason.say(tr("Looking at the images…") if ticked.images else "")
        self._inspecting = ticked
        # The unticked rows come second, for their dates and bands.
        others = self._inspect_job([row for row in self.form.images.rows() if not row.ticked])
        self.inspector.ask([ticked, others] if others.images else [ticked])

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

    def _inspect_job(self, rows: list[ImageRow]) -> InspectJob:
        images = tuple(filter(None, (row.image() for row in rows)))
        resolution = self.form.fields.resolution()
        model = self.form.model
        return InspectJob(images, model.model(), resolution, model.classes.chosen())

    def _show_inspection(self, job: InspectJob, result: Json) -> None:
        inspection = decode(Inspection, result)
        form = self.form
        form.images.show_inspection(job.images, inspection.images)
        if job is not self._inspecting:
            return
        for card in inspection.models:
            form.model.offer(card.name, card.name)
        if job.model == form.model.model():
            form.model.classes.offer(inspection.classes)
        form.card.say(describe_card(inspection.model) if inspection.model else "")
        form.reason.say(say(inspection.reason) if inspection.reason else "")
        self._advise(inspected=True)
        form.years.suggest(row.text(DATE) for row in form.images.ticked())
        problems = [image.problem for image in inspection.images if image.problem]
        problem = problems[0] if problems else inspection.problem
        if job.images and problem:
            self._show_problem(say(problem))

    def _advise(self, inspected: bool) -> None:
        """Say what to do next. Dates are known to be missing only once they are `inspected`."""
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
        is_long = len(ticked) > _MANY_DATES or any(row.product for row in undated)
        if is_long and not by_year and self.form.fields.parameters()["EVERY"] == AUTO:
            advice.append(
                tr(
                    "Every scene is used where it is clear. Over 12 dates are reported by year: "
                    "Advanced has other periods."
                )
            )
        if not by_year and len(ticked) > 1 and undated:
            advice.append(
                tr("Without dates, the top image counts as the earliest. Click a date to type it.")
            )
        self.form.advice.say("\n".join(advice))

    def _show_problem(self, problem: str) -> None:
        self.form.advice.say(problem, problem=True)

    def _show_result(self, outputs: Parameters) -> None:
        summary = Summary.read(Path(outputs["OUTPUT"]))
        shown_above = self.form.reason.text()
        notices = [notice for notice in self.runner.feedback.warnings if notice != shown_above]
        self.totals.show_summary(Path(outputs["OUTPUT"]), summary, notices)
        self.scroll_to(self.totals)
        self.mapped.emit(outputs["OUTPUT"])

    def _show_preview(self, outputs: Parameters) -> None:
        summary = decode(Summary, json.loads(outputs["SUMMARY"]))
        self.preview.show(Path(outputs["OUTPUT"]), summary, outputs["OUTLINE"])
        whole = tr("A preview of the view. Run gives the hectares.")
        part = tr("A preview of the middle of the view, inside the dashes. Zoom in for all of it.")
        self._preview_status = part if outputs["IS_PART"] else whole
        if not any(layer.assessed_hectares for layer in summary.layers):
            self._preview_status += " " + say(Message("nothing_assessed"))
        self.runner.status.say(self._preview_status)

    def _forget_preview(self) -> None:
        if self.runner.status.text() == self._preview_status:
            self.runner.status.say("")

    def _forget_project(self) -> None:
        if self._previewing:  # a map goes on, as its files are kept
            self.runner.cancel()
        self.totals.hide()
        self.refresh_soon()
