"""Labels a sample's points, blind to the map's answer, for an area with a confidence interval."""

from __future__ import annotations

from functools import partial
from itertools import chain
from pathlib import Path

from qgis.core import QgsGeometry, QgsProcessingException, QgsRectangle
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QWidget

from ...layers.names import by_kind, layer_name
from ...processing.base import Parameters
from ...review.geopackage import refusal
from ...review.queue import next_undone
from ...review.result import Entry, Result
from ...review.sample import Sample, sample_path
from ...wording import tr
from ..output import fresh_path
from ..widgets import Note, column, row
from .estimate import Estimate
from .main_map import MainMap
from .page import Page, evenly
from .place import Place
from .sample_forms import PlotsForm, SizeForm

_PIXELS_SHOWN = 19  # few enough that the marked one can be seen inside its outline


class SamplePage(Page):
    completed = pyqtSignal()  # every point has an answer

    def __init__(self, main_map: MainMap, reviewer: QLineEdit) -> None:
        super().__init__(reviewer)
        self._map = main_map
        self.result: Result | None = None
        self.sample: Sample | None = None
        self.at = 0
        self._entries: list[Entry] = []

        self.layers, self.source = self.choice(tr("Layer")), self.choice(tr("Points"))
        self.source.addItems([tr("Sample"), tr("Field plots")])
        self.source.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.size_form, self.plots_form = SizeForm(), PlotsForm()
        self.yes_button = self.button(tr("Yes"), "Y", partial(self._answer, 1))
        self.no_button = self.button(tr("No"), "N", partial(self._answer, 0))
        self.unsure_button = self.button(tr("Can't tell"), "C", partial(self._answer, None))
        self.back_button = self.button(tr("Back"), "B", partial(self._step, -1))
        self.next_button = self.button(tr("Next"), "S", partial(self._step, 1))
        self.advice = Note(self)
        self.estimate = Estimate(self)  # the tab lays it out, so as to scroll to it
        self._labelling = QWidget()
        column(
            self._labelling,
            self.viewer,
            self.heading,
            evenly(self.yes_button, self.no_button, self.unsure_button),
            evenly(self.back_button, self.next_button, self.undo_button),
        )
        column(
            self,
            row(self.layers, self.source),
            self.size_form,
            self.plots_form,
            self._labelling,
            self.status,
            self.advice,
        )
        for box in (self.layers, self.source):
            box.currentIndexChanged.connect(partial(self.attempt, self.load))

    @property
    def entry(self) -> Entry:
        return self._entries[self.layers.currentIndex()]

    def open(self, result: Result | None) -> None:
        self.result = result
        self.viewer.open(result)
        self._entries = list(chain(*by_kind(result.summary).values())) if result else []
        self.layers.blockSignals(True)
        self.layers.clear()
        self.layers.addItems([layer_name(entry) for entry in self._entries])
        begun = (n for n, e in enumerate(self._entries) if result and _has_sample(result, e))
        self.layers.setCurrentIndex(next(begun, 0))
        self.layers.blockSignals(False)
        self.attempt(self.load)

    def load(self) -> None:
        self.sample = None
        self.estimate.hide()
        try:
            if self.result and not self._uses_plots() and _has_sample(self.result, self.entry):
                self.sample = Sample(self.result, self.entry)
                self.at = self._next_after(-1) or 0
        finally:
            self.enter()

    def adopt(self, result: Result, entry: Entry, draft: Path) -> None:
        """Makes a newly drawn sample the layer's own. An earlier one is kept beside it."""
        path = sample_path(result, entry)
        try:
            if path.exists():
                path.rename(fresh_path(path.parent, f"earlier_{path.stem}", path.suffix))
            draft.rename(path)
        except OSError as error:
            raise refusal(path, error.strerror or "") from error
        Sample(result, entry).note_map()
        self.load()

    def enter(self) -> None:
        self.size_form.setHidden(self._uses_plots())
        self.plots_form.setVisible(self._uses_plots())
        self._labelling.setHidden(self.sample is None)
        self._advise()
        if self.result is None or self.sample is None or not self.isVisible():
            self.leave()
            return
        self._map.hide_results()
        self._describe(self.sample)
        place, index = self._place(self.result, self.sample, self.at), self._next_after(self.at)
        coming = None if index is None else self._place(self.result, self.sample, index)
        self.viewer.look(place, place.shape, coming)

    def leave(self) -> None:
        self.viewer.stop()
        self._map.show_results()

    def points(self) -> Parameters:
        """As coppice:estimate takes them."""
        if self._uses_plots():
            return self.plots_form.parameters()
        if self.sample is None:
            raise QgsProcessingException(tr("Draw a sample first, and label its points."))
        return {"POINTS": str(self.sample.path)}

    def undo(self) -> None:
        if self.sample is not None:
            self.at = self.sample.undo()
            self.estimate.hide()
            self.enter()

    def _uses_plots(self) -> bool:
        return bool(self.source.currentIndex())

    def _next_after(self, index: int) -> int | None:
        points = self.sample.points if self.sample else []
        return next_undone(index, len(points), lambda n: points[n].is_answered)

    def _answer(self, label: int | None) -> None:
        if self.sample is None:
            return
        self.sample.answer(self.at, label, self.reviewer())
        self.estimate.hide()
        index = self._next_after(self.at)
        self.at = self.at if index is None else index
        self.enter()
        if index is None:
            self.completed.emit()

    def _step(self, by: int) -> None:
        self.at += by
        self.enter()

    def _place(self, result: Result, sample: Sample, index: int) -> Place:
        # The layer's dates, since those of a patch would tell that there is one.
        box = QgsRectangle.fromCenterAndSize(sample.points[index].place, result.pixel, result.pixel)
        return Place(QgsGeometry.fromRect(box), tuple(self.entry["dates"]), _PIXELS_SHOWN)

    def _describe(self, sample: Sample) -> None:
        questions = {
            "clearing": tr("Was the marked pixel cleared of trees?"),
            "regrowth": tr("Did trees grow back on the marked pixel?"),
            "green_up": tr("Did the marked pixel green over?"),
            "vegetation": tr("Do trees or shrubs cover the marked pixel?"),
        }
        facts = tr("Point {number} of {count}, {done} answered.").format(
            number=self.at + 1,
            count=len(sample.points),
            done=sum(point.is_answered for point in sample.points),
        )
        if (point := sample.points[self.at]).is_answered:
            said: dict[int | None, str] = {1: tr("You said yes."), 0: tr("You said no.")}
            facts += " " + said.get(point.label, tr("You could not tell."))
        self.heading.say(f"{questions[self.entry['kind']]}\n{facts}")
        self.back_button.setEnabled(self.at > 0)
        self.next_button.setEnabled(self.at < len(sample.points) - 1)
        self.undo_button.setEnabled(bool(sample.earlier))

    def _advise(self) -> None:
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


def _has_sample(result: Result, entry: Entry) -> bool:
    return sample_path(result, entry).exists()
