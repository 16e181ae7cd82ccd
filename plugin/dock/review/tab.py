"""The Review tab: opens a result on its two pages, and runs the algorithms that they need."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

from qgis.core import QgsProcessingException, QgsSettings
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QLineEdit, QTabBar, QWidget

from ....backend.contract.jobs import LearnJob
from ...layers.names import layer_name
from ...processing.base import Parameters
from ...review.carry import carry_over
from ...review.result import Entry, Result
from ...review.review import Review
from ...review.sample import sample_path
from ...runtime.pins import TRAINING
from ...wording import tr
from ..output import fresh_model, fresh_path
from ..result_box import ResultBox
from ..tab import Tab
from ..train.outcome import Outcome
from ..widgets import Note, agrees, row
from .main_map import MainMap
from .patch_page import PatchPage
from .sample_page import SamplePage

REVIEWER_SETTING = "coppice/reviewer"


class ReviewTab(Tab):
    trained = pyqtSignal(str)  # the model's path
    carried = pyqtSignal(str)  # what was carried over from earlier results

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__("")
        self.minutes = LearnJob.minutes
        self.result = ResultBox()
        self.reviewer = QLineEdit(QgsSettings().value(REVIEWER_SETTING, "", str))
        self.reviewer.setAccessibleName(tr("Your name"))
        self.reviewer.setPlaceholderText(tr("Your name"))
        self.reviewer.setToolTip(tr("It is saved with each verdict, and shown in the report."))
        self.mode = QTabBar()
        self.mode.setAccessibleName(tr("What to review"))
        self.mode.addTab(tr("Patches"))
        self.mode.addTab(tr("Sample"))
        top = QWidget()
        top.setLayout(row(self.result, self.reviewer))
        top.layout().setAlignment(self.reviewer, Qt.AlignmentFlag.AlignTop)
        self.notice, self.outcome = Note(self), Outcome(self)
        self.outcome.features_button.hide()
        self._map = main_map = MainMap(canvas)
        self.patches = PatchPage(main_map, self.reviewer)
        self.sample = SamplePage(main_map, self.reviewer)
        self._pages, self.estimate = (self.patches, self.sample), self.sample.estimate
        self.lay_out(top, self.notice, self.mode, *self._pages, self.estimate, self.outcome)

        self.result.changed.connect(self._open)
        self.mode.currentChanged.connect(self._show_page)
        self.reviewer.textChanged.connect(_remember_reviewer)
        self.reviewer.returnPressed.connect(self._hand_over_keys)
        self.sample.size_form.draw_button.clicked.connect(self.draw_sample)
        self.sample.completed.connect(self._estimate)
        self.runner.busy_changed.connect(self.sample.setDisabled)
        self._open()

    @property
    def page(self) -> PatchPage | SamplePage:
        return self._pages[self.mode.currentIndex()]

    def run(self) -> None:
        if self.page is self.patches:
            self.start("coppice:learn", self._learn_parameters, self._show_model, TRAINING)
        else:
            self._estimate()

    def draw_sample(self) -> None:
        if (result := self.sample.result) is None:
            return
        entry = self.sample.entry
        path = sample_path(result, entry)
        question = tr(
            "This layer has a sample already. Draw a new one? The old one is kept beside it, "
            "under another name."
        )
        if path.exists() and not agrees(self, question):
            return
        draft = fresh_path(path.parent, f"new_{path.stem}", path.suffix)
        parameters = {"MAP": str(result.folder / entry["path"]), "OUTPUT": str(draft)}
        self.start(
            "coppice:sample",
            lambda: parameters | self.sample.size_form.parameters(),
            partial(self.sample.attempt, partial(self._take_sample, result, entry, draft)),
        )

    def refresh(self) -> None:
        was_offered = not self.offer.isHidden()
        super().refresh()
        if was_offered and self.offer.isHidden():  # the backend has just been installed
            self._show_page()

    def stop(self) -> None:
        self.result.blockSignals(True)
        for page in self._pages:
            page.leave()
        super().stop()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_page()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        # Only for another tab: not as QGIS is minimised, nor as it closes and can't draw.
        if not event.spontaneous() and (tabs := self.parentWidget()) and tabs.isVisible():
            self._map.restore_view()
        for page in self._pages:
            page.leave()

    def _open(self) -> None:
        folder, summary = self.result.folder(), self.result.summary()
        result = review = None
        self.outcome.hide()
        self.notice.say("")
        try:
            if folder is None or summary is None:
                self.notice.say(tr("Run the Map tab first, or open the folder of a result."))
            else:
                result = Result.of(folder, summary)
                self._carry_over(result)
                review = Review(result) if result.changes() else None
        except QgsProcessingException as error:
            self.notice.say(str(error), problem=True)
        self.patches.open(review)
        self.sample.open(result)
        if result is not None and not result.changes():
            self.mode.setCurrentIndex(1)
        self.mode.setTabEnabled(0, result is None or bool(result.changes()))
        self.mode.setHidden(result is None)
        self._show_page()

    def _carry_over(self, result: Result) -> None:
        try:
            said = carry_over(result, self.result.folders())
            self.notice.say(said)
        except QgsProcessingException as error:
            said = tr("Earlier verdicts could not be carried over. {reason}").format(reason=error)
            self.notice.say(said, problem=True)
        if said:
            self.carried.emit(said)

    def _show_page(self) -> None:
        is_patches = self.page is self.patches
        if is_patches:
            self.estimate.hide()
        is_open = (self.patches.review if is_patches else self.sample.result) is not None
        for page in self._pages:
            page.leave()
            page.setVisible(is_open and page is self.page)
        learn, estimate = tr("Learn from the review"), tr("Estimate the hectares")
        self.run_button.setText(learn if is_patches else estimate)
        self.run_button.setEnabled(is_open)
        if self.page.isVisible():
            self.page.attempt(self.page.enter)

    def _hand_over_keys(self) -> None:
        self.page.take_keys()

    def _learn_parameters(self) -> Parameters:
        review = self.patches.review
        if review is None or not review.verdicts:
            raise QgsProcessingException(tr("Accept or reject some patches first."))
        self.outcome.hide()
        name = tr("Reviewed {result}").format(result=review.result.folder.name)
        model = fresh_model(name)
        return {"RESULT": str(review.result.folder), "MINUTES": self.minutes, "OUTPUT": str(model)}

    def _show_model(self, outputs: Parameters) -> None:
        self.outcome.show_model(outputs, self.runner.feedback.warnings)
        self.scroll_to(self.outcome)
        self.trained.emit(outputs["OUTPUT"])

    def _take_sample(self, result: Result, entry: Entry, draft: Path) -> None:
        self.sample.adopt(result, entry, draft)
        self.sample.status.say("\n".join(self.runner.feedback.warnings))

    def _estimate(self) -> None:
        if (result := self.sample.result) is not None and self.runner.task is None:
            entry = self.sample.entry
            self.start(
                "coppice:estimate",
                lambda: {"MAP": str(result.folder / entry["path"]), **self.sample.points()},
                partial(self._show_estimate, result, entry),
            )

    def _show_estimate(self, result: Result, entry: Entry, outputs: Parameters) -> None:
        if result is self.sample.result:
            estimate, notices = json.loads(outputs["ESTIMATE"]), self.runner.feedback.warnings
            self.estimate.show_estimate(layer_name(entry), estimate, notices)
            self.scroll_to(self.estimate)
            self.sample.take_keys()


def _remember_reviewer(name: str) -> None:
    QgsSettings().setValue(REVIEWER_SETTING, name)
