"""The page that labels a sample's points, blind to the map, for an area with an interval."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsGeometry, QgsProcessingException, QgsRectangle
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QWidget

from ....backend.contract.results.summary import Layer
from ...layers.names import by_kind, layer_name, sample_question
from ...paths import fresh_path
from ...processing.base import Parameters
from ...review.geopackage import explaining_errors
from ...review.result import LocatedResult
from ...review.sample import SampleFile, SamplePoint, sample_path
from ...wording import tr
from ..widgets import Note, column, row
from .canvas import MainMap
from .page import ReviewPage, even_row
from .sample_panels import EstimatePanel, PlotsFileForm, SampleSizeForm
from .viewer import ViewTarget

_PIXELS_SHOWN = 19  # few enough that the marked one can be seen inside its outline


class SamplePage(ReviewPage):
    completed = pyqtSignal()  # every point has an answer

    def __init__(self, main_map: MainMap, reviewer: QLineEdit) -> None:
        super().__init__(reviewer)
        self.result: LocatedResult | None = None
        self.sample: SampleFile | None = None
        self.index = 0  # of the point in view
        self._main_map = main_map
        self._layers: list[Layer] = []  # as `layer_choice` lists them

        self.layer_choice = self.choice(tr("Layer"))
        self.source = self.choice(tr("Points"))
        self.source.addItems([tr("Sample"), tr("Field plots")])
        self.source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.size_form = SampleSizeForm()
        self.plots_form = PlotsFileForm()
        self.yes_button = self.button(tr("Yes"), "Y", partial(self._answer, 1))
        self.no_button = self.button(tr("No"), "N", partial(self._answer, 0))
        self.unsure_button = self.button(tr("Can't tell"), "C", partial(self._answer, None))
        self.back_button = self.button(tr("Back"), "B", partial(self._step, -1))
        self.next_button = self.button(tr("Next"), "S", partial(self._step, 1))
        self.advice = Note(self)
        self.estimate = EstimatePanel(self)  # the tab lays it out, so that it can scroll to it
        self._labelling = QWidget()
        column(
            self._labelling,
            self.viewer,
            self.heading,
            even_row(self.yes_button, self.no_button, self.unsure_button),
            even_row(self.back_button, self.next_button, self.undo_button),
        )
        column(
            self,
            row(self.layer_choice, self.source),
            self.size_form,
            self.plots_form,
            self._labelling,
            self.status,
            self.advice,
        )
        for box in (self.layer_choice, self.source):
            box.currentIndexChanged.connect(partial(self.attempt, self.load))

    @property
    def layer(self) -> Layer:
        return self._layers[self.layer_choice.currentIndex()]

    def open(self, result: LocatedResult | None) -> None:
        """Starts on the first layer that has a sample."""
        self.result = result
        self.viewer.open(result)
        kinds = by_kind(result.summary.layers) if result else {}
        self._layers = [layer for layers in kinds.values() for layer in layers]
        sampled = [index for index, layer in enumerate(self._layers) if self._has_sample(layer)]
        self.layer_choice.blockSignals(True)
        self.layer_choice.clear()
        self.layer_choice.addItems([layer_name(layer) for layer in self._layers])
        self.layer_choice.setCurrentIndex(sampled[0] if sampled else 0)
        self.layer_choice.blockSignals(False)
        self.attempt(self.load)

    def load(self) -> None:
        """Reads the chosen layer's sample, and goes to its first point that has no answer."""
        self.sample = None
        self.estimate.hide()
        try:
            if self.result and not self._uses_plots() and self._has_sample(self.layer):
                self.sample = SampleFile(self.result.folder, self.layer)
                self.index = self.sample.next_unanswered(-1) or 0
        finally:
            self.enter()

    def replace_sample(self, folder: Path, layer: Layer, draft: Path) -> None:
        """Makes a newly drawn sample the layer's own. An earlier one is kept beside it."""
        path = sample_path(folder, layer)
        with explaining_errors(path, write=True):
            if path.exists():
                path.rename(fresh_path(folder, f"earlier_{path.stem}", path.suffix))
            draft.rename(path)
        SampleFile(folder, layer).record_map()
        self.load()

    def enter(self) -> None:
        self.size_form.setHidden(self._uses_plots())
        self.plots_form.setVisible(self._uses_plots())
        self._labelling.setHidden(self.sample is None)
        self._show_advice()
        if self.result is None or self.sample is None or not self.isVisible():
            self.leave()
            return
        self._main_map.hide_results()
        self._show_progress(self.sample)
        self._show_imagery(self.sample, self.result)

    def leave(self) -> None:
        self.viewer.stop()
        self._main_map.show_results()

    def point_parameters(self) -> Parameters:
        """The sample or the field plots, as coppice:estimate takes them."""
        if self._uses_plots():
            return self.plots_form.parameters()
        if self.sample is None:
            raise QgsProcessingException(tr("Draw a sample first, and label its points."))
        return {"POINTS": str(self.sample.path)}

    def undo(self) -> None:
        if self.sample is not None:
            self.index = self.sample.undo()
            self.estimate.hide()
            self.enter()

    def _uses_plots(self) -> bool:
        return bool(self.source.currentIndex())

    def _has_sample(self, layer: Layer) -> bool:
        return self.result is not None and sample_path(self.result.folder, layer).exists()

    def _answer(self, label: int | None) -> None:
        if self.sample is None:
            return
        self.sample.answer(self.index, label, self.reviewer())
        self.estimate.hide()
        upcoming = self.sample.next_unanswered(self.index)
        if upcoming is not None:
            self.index = upcoming
        self.enter()
        if upcoming is None:
            self.completed.emit()

    def _step(self, by: int) -> None:
        self.index += by
        self.enter()

    def _show_imagery(self, sample: SampleFile, result: LocatedResult) -> None:
        # The layer's scenes, since a patch's own would give away that one is mapped here.
        dates, pixel_size = result.scenes.clearest(self.layer.dates), result.pixel_size

        def target(index: int) -> ViewTarget:
            location = sample.points[index].location
            pixel = QgsRectangle.fromCenterAndSize(location, pixel_size, pixel_size)
            return ViewTarget(QgsGeometry.fromRect(pixel), dates, _PIXELS_SHOWN)

        upcoming = sample.next_unanswered(self.index)
        self.viewer.show_target(target(self.index), None if upcoming is None else target(upcoming))

    def _show_progress(self, sample: SampleFile) -> None:
        progress = tr("Point {number} of {count}, {done} answered.").format(
            number=self.index + 1,
            count=len(sample.points),
            done=sum(point.is_answered for point in sample.points),
        )
        point = sample.points[self.index]
        if point.is_answered:
            progress += " " + _describe_answer(point)
        self.heading.say(f"{sample_question(self.layer.kind)}\n{progress}")
        self.back_button.setEnabled(self.index > 0)
        self.next_button.setEnabled(self.index < len(sample.points) - 1)
        self.undo_button.setEnabled(sample.can_undo())

    def _show_advice(self) -> None:
        if self.sample is None:
            why = tr("Label random points, and get this layer's hectares with a 95% interval.")
            self.advice.say("" if self._uses_plots() else why)
        elif self.sample.is_for_another_map:
            stale = tr(
                "This sample was drawn for an earlier map in this folder, which biases the "
                "estimate. Draw a new one."
            )
            self.advice.say(stale, problem=True)
        else:
            self.advice.say(tr("The results are hidden on the main map while you label."))


def _describe_answer(point: SamplePoint) -> str:
    if point.label == 1:
        return tr("You said yes.")
    if point.label == 0:
        return tr("You said no.")
    return tr("You could not tell.")
