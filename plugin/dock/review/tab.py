"""The Review tab: opens a result on its two pages, and runs the algorithms that they need."""

from __future__ import annotations

import json
from functools import partial

from qgis.core import QgsProcessingException, QgsSettings
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import QLineEdit, QTabBar, QWidget

from ....backend.contract.codec import decode
from ....backend.contract.jobs import LearnJob
from ....backend.contract.results.estimation import AreaEstimate
from ....backend.contract.results.summary import Layer
from ...layers.names import layer_name
from ...paths import fresh_model, fresh_path
from ...processing.base import Parameters
from ...review.result import LocatedResult
from ...review.review import ReviewSession
from ...review.sample import sample_path
from ...review.verdicts import carry_over
from ...runtime.pins import TRAINING
from ...wording import tr
from ..result_box import ResultBox
from ..tab import Tab
from ..train.outcome import TrainedModelBox
from ..widgets import Note, agrees, row
from .canvas import MainMap
from .page import ReviewPage
from .patch_page import PatchPage
from .sample_page import SamplePage

REVIEWER_SETTING = "coppice/reviewer"
_PATCH_MODE, _SAMPLE_MODE = 0, 1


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
        self.notice = Note(self)
        self.outcome = TrainedModelBox(self)
        self.outcome.features_button.hide()
        self._main_map = MainMap(canvas)
        self.patches = PatchPage(self._main_map, self.reviewer)
        self.sample = SamplePage(self._main_map, self.reviewer)
        self.estimate = self.sample.estimate
        self._pages: tuple[ReviewPage, ...] = (self.patches, self.sample)
        self.lay_out(top, self.notice, self.mode, *self._pages, self.estimate, self.outcome)

        self.result.changed.connect(self._open)
        self.mode.currentChanged.connect(self._show_page)
        self.reviewer.textChanged.connect(_remember_reviewer)
        self.reviewer.returnPressed.connect(self._focus_page)
        self.sample.size_form.draw_button.clicked.connect(self.draw_sample)
        self.sample.completed.connect(self._estimate)
        self.runner.busy_changed.connect(self.sample.setDisabled)
        self._open()

    @property
    def page(self) -> ReviewPage:
        return self._pages[self.mode.currentIndex()]

    def run(self) -> None:
        if self.page is self.patches:
            self.start("coppice:learn", self._learn_parameters, self._show_model, TRAINING)
        else:
            self._estimate()

    def draw_sample(self) -> None:
        """Draws it under another name, so that a run which fails leaves the earlier sample."""
        result = self.sample.result
        if result is None:
            return
        layer = self.sample.layer
        path = sample_path(result.folder, layer)
        question = tr(
            "This layer has a sample already. Draw a new one? The old one is kept beside it, "
            "under another name."
        )
        if path.exists() and not agrees(self, question):
            return
        draft = fresh_path(path.parent, f"new_{path.stem}", path.suffix)

        def parameters() -> Parameters:
            size = self.sample.size_form.parameters()
            return {"MAP": str(result.path_of(layer)), "OUTPUT": str(draft), **size}

        def use_draft() -> None:
            self.sample.replace_sample(result.folder, layer, draft)
            self.sample.status.say("\n".join(self.runner.feedback.warnings))

        self.start("coppice:sample", parameters, lambda outputs: self.sample.attempt(use_draft))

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
        # Only when another tab is chosen: not as QGIS is minimised, nor as it closes.
        tabs = self.parentWidget()
        if not event.spontaneous() and tabs and tabs.isVisible():
            self._main_map.restore_view()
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
                result = LocatedResult.of(folder, summary)
                self._carry_over(result)
                review = ReviewSession(result) if result.changes else None
        except QgsProcessingException as error:
            self.notice.say(str(error), problem=True)
        self.patches.open(review)
        self.sample.open(result)
        has_one_date = result is not None and not result.changes
        if has_one_date:
            self.mode.setCurrentIndex(_SAMPLE_MODE)
        self.mode.setTabEnabled(_PATCH_MODE, not has_one_date)
        self.mode.setHidden(result is None)
        self._show_page()

    def _carry_over(self, result: LocatedResult) -> None:
        try:
            outcome = carry_over(result, self.result.folders())
            self.notice.say(outcome)
        except QgsProcessingException as error:
            outcome = tr("Earlier verdicts could not be carried over. {reason}").format(
                reason=error
            )
            self.notice.say(outcome, problem=True)
        if outcome:
            self.carried.emit(outcome)

    def _show_page(self) -> None:
        if self.page is self.patches:
            self.estimate.hide()
            is_open = self.patches.review is not None
            self.run_button.setText(tr("Learn from the review"))
        else:
            is_open = self.sample.result is not None
            self.run_button.setText(tr("Estimate the hectares"))
        for page in self._pages:
            page.leave()
            page.setVisible(is_open and page is self.page)
        self.run_button.setEnabled(is_open)
        if self.page.isVisible():
            self.page.attempt(self.page.enter)

    def _focus_page(self) -> None:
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

    def _estimate(self) -> None:
        result = self.sample.result
        if result is None or self.runner.task is not None:
            return
        layer = self.sample.layer

        def parameters() -> Parameters:
            return {"MAP": str(result.path_of(layer)), **self.sample.point_parameters()}

        self.start("coppice:estimate", parameters, partial(self._show_estimate, result, layer))

    def _show_estimate(self, result: LocatedResult, layer: Layer, outputs: Parameters) -> None:
        if result is not self.sample.result:  # another was opened meanwhile
            return
        estimate = decode(AreaEstimate, json.loads(outputs["ESTIMATE"]))
        self.estimate.show_estimate(layer_name(layer), estimate, self.runner.feedback.warnings)
        self.scroll_to(self.estimate)
        self.sample.take_keys()


def _remember_reviewer(name: str) -> None:
    QgsSettings().setValue(REVIEWER_SETTING, name)
