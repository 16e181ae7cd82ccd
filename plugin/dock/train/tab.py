"""The Train tab: trains on one of its two forms, and runs the algorithms that help with labels."""

from __future__ import annotations

import os
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProject
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QWidget

from ....backend.contract.codec import Json, decode
from ....backend.contract.events import Curve
from ....backend.contract.jobs import InspectJob
from ....backend.contract.results.inspection import Inspection
from ...layers.training import add_suggestions
from ...processing.base import Parameters
from ...runtime.environment import backend_python
from ...runtime.pins import TRAINING
from ...wording import say, tr
from ..map.model import feature_parameters
from ..tab import Tab
from ..widgets import Form, agrees, narrow
from .forms import ClearingForm, TrainForm, VegetationForm
from .outcome import TrainedModelBox, TrainingCurves


class TrainTab(Tab):
    trained = pyqtSignal(str)  # the model's path

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(tr("Train"))
        self._canvas = canvas
        self.vegetation, self.clearing = VegetationForm(canvas), ClearingForm(canvas)
        self._forms = (self.vegetation, self.clearing)
        self.teach = narrow(QComboBox())
        self.teach.addItem(tr("Vegetation, on one date"))
        self.teach.addItem(tr("Clearing, between two dates"))
        question = QWidget()
        Form(question).add(tr("Teach it"), self.teach)
        self.curves = TrainingCurves(self)
        self.outcome = TrainedModelBox(self)
        self.lay_out(question, *self._forms, self.curves, self.outcome)
        self.clearing.hide()

        self.inspector.answered.connect(self._show_inspection)
        self.inspector.failed.connect(self._show_problem)
        self.teach.currentIndexChanged.connect(self._show_form)
        for form in self._forms:
            form.changed.connect(self.refresh_soon)
            form.bar.outline.clicked.connect(self._offer_outlines)
        self.vegetation.suggest_button.clicked.connect(self.suggest)
        self.vegetation.compare_button.clicked.connect(self.compare)
        self.outcome.features_button.clicked.connect(self.show_features)
        self.runner.learned.connect(self._show_curve)
        for widget in (self.teach, self.vegetation.suggest_button, self.outcome.features_button):
            self.runner.busy_changed.connect(widget.setDisabled)
        QgsProject.instance().cleared.connect(self._forget_model)
        QgsProject.instance().homePathChanged.connect(self.refresh_soon)

    @property
    def form(self) -> TrainForm:
        return self._forms[self.teach.currentIndex()]

    def tier(self) -> str:
        return TRAINING

    def run(self) -> None:
        self.start(self.form.algorithm, self._train_parameters, self._show_model, TRAINING)

    def suggest(self) -> None:
        read = self.vegetation.suggest_parameters
        self.start("coppice:suggest", read, self._show_tiles, TRAINING)

    def compare(self) -> None:
        import processing  # a script that loads the plugin may not have it on its path

        try:
            parameters = self.vegetation.compare_parameters()
        except QgsProcessingException as error:
            self.runner.status.say(str(error), problem=True)
            return
        self.with_tier(
            TRAINING, lambda: processing.execAlgorithmDialog("coppice:compare", parameters)
        )

    def show_features(self) -> None:
        resolution, model = self.form.fields.resolution(), str(self.outcome.path)
        self.start(
            "coppice:features",
            lambda: feature_parameters(self._canvas, self.form.images, model, resolution),
        )

    def refresh(self) -> None:
        super().refresh()
        self.form.show_default_name()
        rows = self.form.images.rows()
        self.form.advice.say("" if rows else tr("Add your imagery to the project."))
        # A closed panel, or an empty project, starts no backend.
        if self.isVisible() and rows and backend_python() is not None:
            images = dict.fromkeys(row.image() for row in rows + self.form.others.rows())
            resolution = self.form.fields.resolution()
            self.inspector.ask([InspectJob(tuple(filter(None, images)), resolution=resolution)])

    def stop(self) -> None:
        for form in self._forms:
            form.bar.stop()
        super().stop()

    def _show_form(self) -> None:
        for form in self._forms:
            form.setVisible(form is self.form)
        self._forget_model()  # it came from the other form, and the Map tab still lists it
        self.runner.status.say("")
        self.refresh_soon()

    def _train_parameters(self) -> Parameters:
        parameters = self.form.parameters()
        if os.path.exists(parameters["OUTPUT"]):  # noqa: PTH110 (Path's raises if it is forbidden)
            name = Path(parameters["OUTPUT"]).stem
            question = tr("There is already a model called {name}. Replace it?").format(name=name)
            if not agrees(self, question):
                raise QgsProcessingException(
                    tr("That model was kept. Give the new one another name.")
                )
            parameters["OVERWRITE"] = True
        self._forget_model()
        return parameters

    def _offer_outlines(self, wanted: bool) -> None:
        if wanted and backend_python(TRAINING) is None:
            self.form.bar.outline.setChecked(False)
            self.with_tier(TRAINING, lambda: self.form.bar.outline.setChecked(True))

    def _show_inspection(self, job: InspectJob, result: Json) -> None:
        inspected = decode(Inspection, result).images
        problems = {image: found.problem for image, found in zip(job.images, inspected)}
        for images in (self.form.others, self.form.images):
            images.show_inspection(job.images, inspected)
            for row in images.ticked():
                image = row.image()
                problem = problems.get(image) if image else None
                if problem is None:
                    continue
                text = say(problem)
                if problem.id == "no_resolution":
                    text += " " + tr("It is under Advanced.")
                self._show_problem(text)

    def _show_problem(self, problem: str) -> None:
        self.form.advice.say(problem, problem=True)

    def _show_tiles(self, outputs: Parameters) -> None:
        layers = [row.layer() for row in self.vegetation.images.ticked()]
        has_crs = all(layer is None or layer.crs().isValid() for layer in layers)
        tiles = add_suggestions(QgsProject.instance(), Path(outputs["OUTPUT"]), has_crs)
        self.vegetation.suggestions.show_tiles(tiles, outputs["PICTURE"])

    def _show_curve(self, point: Curve) -> None:
        if len(self.curves.points) == 1:  # the curves appear with their second point
            self.scroll_to(self.curves)
        self.curves.add(point)

    def _show_model(self, outputs: Parameters) -> None:
        self.outcome.show_model(outputs, self.runner.feedback.warnings)
        self.form.show_default_name()
        self.scroll_to(self.outcome)
        self.trained.emit(outputs["OUTPUT"])

    def _forget_model(self) -> None:
        self.curves.clear()
        self.outcome.hide()
