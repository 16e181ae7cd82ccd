"""The page that walks through a result's patches, and takes a verdict on each."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPushButton

from ....backend.contract.results.summary import Layer
from ....backend.contract.review import ACCEPTED, REJECTED
from ...layers.names import by_kind, kind_name, layer_name
from ...review.layer import VerdictLayer, verdict_names
from ...review.queue import PatchQueue
from ...review.result import LARGEST_FIRST, LEAST_CERTAIN_FIRST, MappedPatch, reprojected
from ...review.review import ReviewSession
from ...wording import hectares, percent, tr
from ..widgets import column, row
from .canvas import Digitiser, MainMap
from .page import ReviewPage, even_row
from .patch_panels import RemarksForm, ReviewTotalsPanel
from .viewer import ViewTarget

_OVERVIEW_SCALE = 0.6  # with the viewer's own margin, this much of a result shows all of it


class PatchPage(ReviewPage):
    def __init__(self, main_map: MainMap, reviewer: QLineEdit) -> None:
        super().__init__(reviewer)
        self._main_map = main_map
        self._verdict_layer = VerdictLayer()
        self._queue: PatchQueue | None = None

        self.layer_choice = self.choice(tr("Layer"))
        self.order = self.choice(tr("Order"))
        self.order.addItem(tr("Largest first"), LARGEST_FIRST)
        self.order.addItem(tr("Least certain first"), LEAST_CERTAIN_FIRST)
        self.order.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.accept_button = self.button(tr("Accept"), "A", partial(self._decide, ACCEPTED))
        self.reject_button = self.button(tr("Reject"), "R", partial(self._decide, REJECTED))
        self.skip_button = self.button(tr("Skip"), "S", self._skip)
        self.back_button = self.button(tr("Back"), "B", self._go_back)
        self.reshape_button = self.button(tr("Reshape"), "E", self._toggle_reshaping)
        self.draw_button = self.button(tr("Draw missed"), "D", self._toggle_drawing)
        self.reshape_button.setCheckable(True)
        self.draw_button.setCheckable(True)
        self.remarks = RemarksForm()
        self.totals = ReviewTotalsPanel()
        self.follow = QCheckBox(tr("The main map follows the patch"))
        self.follow.setChecked(True)
        column(
            self,
            row(self.layer_choice, self.order),
            self.viewer,
            self.heading,
            self.remarks,
            even_row(self.accept_button, self.reject_button, self.skip_button, self.back_button),
            even_row(self.reshape_button, self.draw_button, self.undo_button),
            self.status,
            self.totals,
            self.follow,
        )

        self._digitiser = Digitiser([*self.viewer.panes, main_map.canvas])
        self._digitiser.drawn.connect(self._receive_shape)
        self._digitiser.escaped.connect(self._stop_drawing)
        self.remarks.finished.connect(self.take_keys)
        self.follow.toggled.connect(partial(self.attempt, self._show_imagery))
        for box in (self.layer_choice, self.order):
            box.currentIndexChanged.connect(partial(self.attempt, self._fill_queue))

    @property
    def review(self) -> ReviewSession | None:
        return self._queue.review if self._queue else None

    @property
    def patch(self) -> MappedPatch | None:
        return self._queue.patch if self._queue else None

    def open(self, review: ReviewSession | None) -> None:
        """Starts on the first layer that has any patches."""
        self.leave()
        self._queue = PatchQueue(review) if review else None
        self.viewer.open(review.result if review else None)
        self._verdict_layer.fill(review)

        choices = _layer_choices(review.result.summary.changes) if review else []
        with_patches = [index for index, choice in enumerate(choices) if choice.patches]
        self.layer_choice.blockSignals(True)
        self.layer_choice.clear()
        for choice in choices:
            tables = [layer.patch_layer for layer in choice.layers]
            self.layer_choice.addItem(f"{choice.name} ({choice.patches})", tables)
        self.layer_choice.setCurrentIndex(with_patches[0] if with_patches else 0)
        self.layer_choice.blockSignals(False)
        self.attempt(self._fill_queue)

    def enter(self) -> None:
        if self.review is not None:
            self._reload_if_changed(self.review)
            self.totals.refresh(self.review)
            self._show_progress()
            self._show_imagery()

    def leave(self) -> None:
        self._stop_drawing()
        self._main_map.highlight.clear()
        self.viewer.stop()
        self.totals.clear()

    def undo(self) -> None:
        if self._queue is None:
            return
        review = self._queue.review
        self._reload_if_changed(review)
        if not review.verdicts:
            return
        undone, patch_key = review.undo()
        self._show_verdicts(review)
        self._queue.return_to(patch_key)
        self._show_patch()
        last = undone[-1]
        self.remarks.show_verdict(last)
        self.status.say(
            tr("Undone: {verdict}, in {layer}.").format(
                verdict=verdict_names()[last.verdict],
                layer=layer_name(review.result.changes[last.layer]),
            )
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._stop_drawing()
            self.take_keys()
        else:
            super().keyPressEvent(event)

    # Moving through the queue

    def _fill_queue(self) -> None:
        if self._queue is not None:
            self._queue.fill(self.layer_choice.currentData(), self.order.currentData())
            self._show_patch()

    def _skip(self) -> None:
        if self._queue is not None:
            self._queue.advance(1)
            self._show_patch()

    def _go_back(self) -> None:
        if self._queue is not None:
            self._queue.go_back()
            self._show_patch()

    def _decide(self, verdict: str) -> None:
        if self._queue is None or self._queue.patch is None:
            return
        review = self._queue.review
        self._reload_if_changed(review)
        review.decide(self._queue.patch, verdict, self.remarks.submit(self.reviewer()))
        self._show_verdicts(review)
        self._queue.advance(0)  # the last patch to be decided stays in view
        self._show_patch()

    def _reload_if_changed(self, review: ReviewSession) -> None:
        if review.reload_if_changed():
            self._verdict_layer.fill(review)

    # Drawing

    def _toggle_reshaping(self) -> None:
        self._toggle(self.reshape_button, tr("Draw the patch's true outline."))

    def _toggle_drawing(self) -> None:
        if self.review is not None:
            name = layer_name(self._current_layer(self.review))
            self._toggle(self.draw_button, tr("Draw what was missed: {layer}.").format(layer=name))

    def _toggle(self, button: QPushButton, task: str) -> None:
        is_wanted = button.isChecked()
        self._stop_drawing()  # which releases both buttons
        if is_wanted:
            button.setChecked(True)
            self._digitiser.start()
            how = tr(
                "On either picture or the main map, drag around it, or click its corners and "
                "right-click. Esc stops."
            )
            self.status.say(f"{task} {how}")

    def _stop_drawing(self) -> None:
        if self.reshape_button.isChecked() or self.draw_button.isChecked():
            self.status.say("")
        self._digitiser.stop()
        self.reshape_button.setChecked(False)
        self.draw_button.setChecked(False)

    def _receive_shape(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        if self.review is not None:
            shape = reprojected(shape, crs, self.review.result.crs)
            self.attempt(partial(self._save_shape, self.review, shape))

    def _save_shape(self, review: ReviewSession, shape: QgsGeometry) -> None:
        self._reload_if_changed(review)
        remarks = self.remarks.submit(self.reviewer())
        if self.patch and self.reshape_button.isChecked():
            review.reshape(self.patch, shape, remarks)
            self._show_patch()
            self.status.say(tr("Saved with its new outline. Skip to go on."))
        else:
            (drawn,) = review.draw(self._current_layer(review).patch_layer, shape, remarks)
            self._stop_drawing()
            self._show_remarks()
            self._show_progress()
            for pane in self.viewer.panes:
                pane.highlight.add(drawn.shape)
            self.status.say(tr("The patch that you drew is saved."))
        self._show_verdicts(review)

    def _current_layer(self, review: ReviewSession) -> Layer:
        """The patch's layer or, with no patch, the first of those chosen."""
        table = self.patch.layer if self.patch else self.layer_choice.currentData()[0]
        return review.result.changes[table]

    # Showing the state

    def _show_patch(self) -> None:
        self._stop_drawing()
        self._show_remarks()
        self._show_progress()
        self._show_imagery()

    def _show_verdicts(self, review: ReviewSession) -> None:
        self._verdict_layer.update(review)
        self.totals.refresh(review)

    def _show_remarks(self) -> None:
        review, patch = self.review, self.patch
        self.remarks.show_verdict(review.verdict_on(patch) if review and patch else None)

    def _show_progress(self) -> None:
        queue = self._queue
        if queue is None:
            return
        for button in (self.accept_button, self.reject_button, self.reshape_button):
            button.setEnabled(queue.patch is not None)
        self.skip_button.setEnabled(len(queue.keys) > 1)
        self.back_button.setEnabled(queue.can_go_back())
        self.undo_button.setEnabled(bool(queue.review.verdicts))
        self.heading.say(_describe(queue, self.layer_choice.currentData()))

    def _show_imagery(self) -> None:
        if self._queue is None or not self.isVisible():
            return
        review = self._queue.review
        result = review.result
        self._main_map.highlight.clear()
        if self.patch is None:
            overview = QgsGeometry.fromRect(result.extent.scaled(_OVERVIEW_SCALE))
            dates = result.scenes.clearest(self._current_layer(review).dates)
            self.viewer.show_target(ViewTarget(overview, dates), outlined=False)
            return
        target = _view_target(review, self.patch)
        upcoming = self._queue.upcoming()
        self.viewer.show_target(target, _view_target(review, upcoming) if upcoming else None)
        if self.follow.isChecked():
            self._main_map.follow(target.shape, target.extent(result.pixel_size), result.crs)


class _LayerChoice(NamedTuple):
    name: str
    layers: list[Layer]

    @property
    def patches(self) -> int:
        return sum(layer.patches for layer in self.layers)


def _layer_choices(changes: Sequence[Layer]) -> list[_LayerChoice]:
    """Each kind over all its dates, where it has several periods, and then each period."""
    choices = []
    for kind, layers in by_kind(changes).items():
        if len(layers) > 1:
            name = tr("{kind}, all dates").format(kind=kind_name(kind))
            choices.append(_LayerChoice(name, layers))
        choices += [_LayerChoice(layer_name(layer), [layer]) for layer in layers]
    return choices


def _describe(queue: PatchQueue, layers: Sequence[str]) -> str:
    review, patch = queue.review, queue.patch
    if patch is None:
        return tr("No patches were mapped here. You can draw any that were missed.")
    sentences = [
        tr("Patch {number} of {count}: {hectares} ha, {confidence} sure.").format(
            number=queue.index + 1,
            count=len(queue.keys),
            hectares=hectares(patch.hectares),
            confidence=percent(patch.confidence),
        )
    ]
    if verdict := review.verdict_on(patch):
        if verdict.verdict != ACCEPTED:
            sentences.append(tr("Rejected."))
        elif review.reshaped(patch):
            sentences.append(tr("Reshaped."))
        else:
            sentences.append(tr("Accepted."))
    if review.count_reviewed(layers) == len(queue.keys):
        sentences.append(tr("All are reviewed."))
    return " ".join(sentences)


def _view_target(review: ReviewSession, patch: MappedPatch) -> ViewTarget:
    reshaped = review.reshaped(patch)
    return ViewTarget(reshaped.shape if reshaped else patch.shape, patch.dates)
