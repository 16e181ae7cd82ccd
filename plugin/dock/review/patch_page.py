"""Walks through a result's patches, and takes a verdict on each."""

from __future__ import annotations

from functools import partial
from typing import Callable

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPushButton

from ....backend.contract.jobs import ACCEPTED, REJECTED
from ...layers.names import layer_name
from ...review.layer import VerdictLayer, verdict_names
from ...review.patches import LARGEST, LEAST_CERTAIN, Patch
from ...review.queue import PatchQueue
from ...review.result import moved
from ...review.review import Review, Said
from ...wording import tr
from ..widgets import column, row
from .drawing import Drawing
from .main_map import MainMap
from .page import Page, evenly
from .patch_words import describe_patch, layer_choices
from .place import Place
from .remarks import Remarks
from .tally import Tally


class PatchPage(Page):
    def __init__(self, main_map: MainMap, reviewer: QLineEdit) -> None:
        super().__init__(reviewer)
        self._map, self._on_map = main_map, VerdictLayer()
        self._queue: PatchQueue | None = None

        self.layers, self.order = self.choice(tr("Layer")), self.choice(tr("Order"))
        self.order.addItem(tr("Largest first"), LARGEST)
        self.order.addItem(tr("Least certain first"), LEAST_CERTAIN)
        self.order.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.accept_button = self.button(tr("Accept"), "A", partial(self._decide, ACCEPTED))
        self.reject_button = self.button(tr("Reject"), "R", partial(self._decide, REJECTED))
        self.skip_button = self.button(tr("Skip"), "S", partial(self._move, PatchQueue.go_on, 1))
        self.back_button = self.button(tr("Back"), "B", partial(self._move, PatchQueue.go_back))
        self.reshape_button = self.button(tr("Reshape"), "E", self._toggle_reshaping)
        self.draw_button = self.button(tr("Draw missed"), "D", self._toggle_drawing)
        self.reshape_button.setCheckable(True)
        self.draw_button.setCheckable(True)
        self.remarks, self.tally = Remarks(), Tally()
        self.follow = QCheckBox(tr("The main map follows the patch"))
        self.follow.setChecked(True)
        column(
            self,
            row(self.layers, self.order),
            self.viewer,
            self.heading,
            self.remarks,
            evenly(self.accept_button, self.reject_button, self.skip_button, self.back_button),
            evenly(self.reshape_button, self.draw_button, self.undo_button),
            self.status,
            self.tally,
            self.follow,
        )

        self._drawing = Drawing([*self.viewer.panes, main_map.canvas])
        self._drawing.drawn.connect(self._take_shape)
        self._drawing.escaped.connect(self._stop_drawing)
        self.remarks.finished.connect(self.take_keys)
        self.follow.toggled.connect(partial(self.attempt, self._look))
        for box in (self.layers, self.order):
            box.currentIndexChanged.connect(partial(self.attempt, self._line_up))

    @property
    def review(self) -> Review | None:
        return self._queue.review if self._queue else None

    @property
    def patch(self) -> Patch | None:
        return self._queue.patch if self._queue else None

    def open(self, review: Review | None) -> None:
        self.leave()
        self._queue = PatchQueue(review) if review else None
        self.viewer.open(review.result if review else None)
        self._on_map.fill(review)
        self.layers.blockSignals(True)
        self.layers.clear()
        choices = layer_choices(review) if review else []
        for name, layers, count in choices:
            self.layers.addItem(f"{name} ({count})", layers)
        self.layers.setCurrentIndex(next((n for n, c in enumerate(choices) if c[2]), 0))
        self.layers.blockSignals(False)
        self.attempt(self._line_up)

    def enter(self) -> None:
        """When the page comes into sight: until then it asks the backend nothing."""
        if self.review is not None:
            self._catch_up(self.review)
            self.tally.follow(self.review)
            self._describe()
            self._look()

    def leave(self) -> None:
        self._stop_drawing()
        self._map.outline.clear()
        self.viewer.stop()
        self.tally.clear()

    def undo(self) -> None:
        if (review := self.review) is None:
            return
        self._catch_up(review)
        if not review.verdicts:
            return
        undone, about = review.undo()
        self._show_change(review)
        self._move(PatchQueue.return_to, about)
        self.remarks.show_verdict(undone[-1])
        self.status.say(
            tr("Undone: {verdict}, in {layer}.").format(
                verdict=verdict_names()[undone[-1].verdict],
                layer=layer_name(review.layers[undone[-1].layer]),
            )
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._stop_drawing()
            self.take_keys()
        else:
            super().keyPressEvent(event)

    def _line_up(self) -> None:
        self._move(PatchQueue.line_up, self.layers.currentData(), self.order.currentData())

    def _move(self, how: Callable[..., None], *arguments: object) -> None:
        if self._queue is not None:
            how(self._queue, *arguments)
            self._arrive()

    def _arrive(self) -> None:
        self._stop_drawing()
        self._show_remarks()
        self._describe()
        self._look()

    def _decide(self, verdict: str) -> None:
        if self.review and self.patch:
            self._catch_up(self.review)
            self.review.decide(self.patch, verdict, self._said())
            self._show_change(self.review)
            self._move(PatchQueue.go_on, 0)

    def _toggle_reshaping(self) -> None:
        self._toggle(self.reshape_button, tr("Draw the patch's true outline."))

    def _toggle_drawing(self) -> None:
        if self.review is not None:
            layer = layer_name(self.review.layers[self._layer()])
            self._toggle(self.draw_button, tr("Draw what was missed: {layer}.").format(layer=layer))

    def _toggle(self, button: QPushButton, task: str) -> None:
        is_wanted = button.isChecked()
        self._stop_drawing()
        if is_wanted:
            button.setChecked(True)
            self._drawing.start()
            how = tr(
                "On either picture or the main map, drag around it, or click its corners and "
                "right-click. Esc stops."
            )
            self.status.say(f"{task} {how}")

    def _stop_drawing(self) -> None:
        if self.reshape_button.isChecked() or self.draw_button.isChecked():
            self.status.say("")
        self._drawing.stop()
        self.reshape_button.setChecked(False)
        self.draw_button.setChecked(False)

    def _take_shape(self, shape: QgsGeometry, crs: QgsCoordinateReferenceSystem) -> None:
        if (review := self.review) is not None:
            self.attempt(partial(self._save_shape, review, moved(shape, crs, review.result.crs)))

    def _save_shape(self, review: Review, shape: QgsGeometry) -> None:
        self._catch_up(review)
        if self.patch and self.reshape_button.isChecked():
            review.reshape(self.patch, shape, self._said())
            self._arrive()
            self.status.say(tr("Saved with its new outline. Skip to go on."))
        else:
            (drawn,) = review.draw(self._layer(), shape, self._said())
            self._stop_drawing()
            self._show_remarks()
            self._describe()
            for pane in self.viewer.panes:
                pane.outline.show(QgsGeometry.collectGeometry([pane.outline.shape, drawn.shape]))
            self.status.say(tr("The patch that you drew is saved."))
        self._show_change(review)

    def _layer(self) -> str:
        return self.patch.key[0] if self.patch else self.layers.currentData()[0]

    def _said(self) -> Said:
        return (*self.remarks.take(), self.reviewer())

    def _catch_up(self, review: Review) -> None:
        if review.catch_up():
            self._on_map.fill(review)

    def _show_change(self, review: Review) -> None:
        self._on_map.follow(review)
        self.tally.follow(review)

    def _show_remarks(self) -> None:
        review, patch = self.review, self.patch
        self.remarks.show_verdict(review.verdict_on(patch) if review and patch else None)

    def _describe(self) -> None:
        if (queue := self._queue) is None:
            return
        for button in (self.accept_button, self.reject_button, self.reshape_button):
            button.setEnabled(queue.patch is not None)
        self.skip_button.setEnabled(len(queue.keys) > 1)
        self.back_button.setEnabled(queue.can_go_back())
        self.undo_button.setEnabled(bool(queue.review.verdicts))
        self.heading.say(describe_patch(queue, self.layers.currentData()))

    def _look(self) -> None:
        if self._queue is None or not self.isVisible():
            return
        review = self._queue.review
        self._map.outline.clear()
        if (patch := self.patch) is None:
            dates = tuple(review.layers[self._layer()]["dates"])
            whole = QgsGeometry.fromRect(review.result.extent.scaled(0.6))
            self.viewer.look(Place(whole, dates), QgsGeometry())
            return
        place, coming = _place(review, patch), self._queue.coming()
        self.viewer.look(place, place.shape, _place(review, coming) if coming else None)
        if self.follow.isChecked():
            self._map.follow(review.result, place, place.shape)


def _place(review: Review, patch: Patch) -> Place:
    return Place((review.reshaped(patch) or patch).shape, patch.dates)
