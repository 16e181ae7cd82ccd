"""Walks through a result's patches, and takes a verdict on each."""

from __future__ import annotations

from functools import partial
from itertools import chain

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPushButton

from ....backend.jobs import ACCEPTED, REJECTED
from ...results.names import by_kind, kind_names, layer_name
from ...review.layer import VerdictLayer, verdict_names
from ...review.patches import LARGEST, LEAST_CERTAIN, Key, Patch, in_order, read_patch
from ...review.result import moved
from ...review.review import Review, Said
from ...wording import hectares, percent, tr
from ..layouts import column, row
from .drawing import Drawing
from .main_map import MainMap
from .page import Page, evenly
from .remarks import Remarks
from .tally import Tally
from .viewer import Place


class PatchPage(Page):
    def __init__(self, main_map: MainMap, reviewer: QLineEdit) -> None:
        super().__init__(reviewer)
        self._map, self._on_map = main_map, VerdictLayer()
        self.review: Review | None = None
        self.patch: Patch | None = None
        self._queue: list[Key] = []
        self._at = 0
        self._trail: list[int] = []  # the places in the queue that Back returns to

        self.layers, self.order = self.choice(), self.choice()
        self.order.addItem(tr("Largest first"), LARGEST)
        self.order.addItem(tr("Least certain first"), LEAST_CERTAIN)
        self.order.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.accept_button = self.button(tr("Accept"), "A", partial(self._decide, ACCEPTED))
        self.reject_button = self.button(tr("Reject"), "R", partial(self._decide, REJECTED))
        self.skip_button = self.button(tr("Skip"), "S", partial(self._go_on, 1))
        self.back_button = self.button(tr("Back"), "B", self._go_back)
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

    def open(self, review: Review | None) -> None:
        self.leave()
        self.review, self.patch, self._queue = review, None, []
        self.viewer.open(review.result if review else None)
        self._on_map.fill(review)
        self.layers.blockSignals(True)
        self.layers.clear()
        choices = _choices(review) if review else []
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
            self._show()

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
        self._go_to(self._queue.index(about) if about in self._queue else self._at)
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
        if self.review is None:
            return
        self._queue, self._trail, self.patch = [], [], None
        layers = self.layers.currentData()
        self._queue = in_order(self.review.result, layers, self.order.currentData())
        self._go_to(self._next_after(-1) or 0)

    def _next_after(self, index: int) -> int | None:
        """The next that has no verdict. After the last, those that were skipped come again."""
        review, queue = self.review, self._queue
        later = chain(range(index + 1, len(queue)), range(index))
        return next((n for n in later if review and not review.is_reviewed(queue[n])), None)

    def _go_on(self, step: int) -> None:
        """To the next that has no verdict. With none left, by this step."""
        index = self._next_after(self._at)
        if index is None:
            index = min(self._at + step, len(self._queue) - 1)
        if index != self._at:
            self._trail.append(self._at)
        self._go_to(index)

    def _go_back(self) -> None:
        self._go_to(self._trail.pop() if self._trail else self._at - 1)

    def _go_to(self, index: int) -> None:
        self._stop_drawing()
        if self.review is not None and self._queue:
            self.patch, self._at = read_patch(self.review.result, self._queue[index]), index
        if self._trail[-1:] == [index]:
            self._trail.pop()
        verdict = self.review.verdict_on(self.patch) if self.review and self.patch else None
        self.remarks.show_verdict(verdict)
        self._show()

    def _decide(self, verdict: str) -> None:
        if self.review and self.patch:
            self._catch_up(self.review)
            self.review.decide(self.patch, verdict, self._said())
            self._show_change(self.review)
            self._go_on(0)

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
            self._go_to(self._at)
            self.status.say(tr("Saved with its new outline. Skip to go on."))
        else:
            (drawn,) = review.draw(self._layer(), shape, self._said())
            self._stop_drawing()
            self.remarks.show_verdict(review.verdict_on(self.patch) if self.patch else None)
            self._describe(review)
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

    def _show(self) -> None:
        if self.review is not None:
            self._describe(self.review)
            self._look()

    def _describe(self, review: Review) -> None:
        patch = self.patch
        for button in (self.accept_button, self.reject_button, self.reshape_button):
            button.setEnabled(patch is not None)
        self.skip_button.setEnabled(len(self._queue) > 1)
        self.back_button.setEnabled(patch is not None and bool(self._trail or self._at))
        self.undo_button.setEnabled(bool(review.verdicts))
        if patch is None:
            self.heading.say(tr("No patches were mapped here. You can draw any that were missed."))
            return
        facts = tr("Patch {number} of {count}: {hectares} ha, {confidence} sure.").format(
            number=self._at + 1,
            count=len(self._queue),
            hectares=hectares(patch.hectares),
            confidence=percent(patch.confidence),
        )
        if verdict := review.verdict_on(patch):
            is_reshaped = verdict.verdict == ACCEPTED and review.reshaped(patch)
            facts += f" {tr('Reshaped') if is_reshaped else verdict_names()[verdict.verdict]}."
        if sum(len(review.reviewed[n]) for n in self.layers.currentData()) == len(self._queue):
            facts += " " + tr("All are reviewed.")
        self.heading.say(facts)

    def _look(self) -> None:
        if (review := self.review) is None or not self.isVisible():
            return
        self._map.outline.clear()
        if (patch := self.patch) is None:
            dates = tuple(review.layers[self._layer()]["dates"])
            whole = QgsGeometry.fromRect(review.result.extent.scaled(0.6))
            self.viewer.look(Place(whole, dates), QgsGeometry())
            return
        place, index = _place(review, patch), self._next_after(self._at)
        coming = None if index is None else read_patch(review.result, self._queue[index])
        self.viewer.look(place, place.shape, _place(review, coming) if coming else None)
        if self.follow.isChecked():
            self._map.follow(review.result, place, place.shape)


def _place(review: Review, patch: Patch) -> Place:
    return Place((review.reshaped(patch) or patch).shape, patch.dates)


def _choices(review: Review) -> list[tuple[str, list[str], int]]:
    """The name, layers and number of patches of each kind, and of each of its periods."""
    groups = []
    for kind, entries in by_kind({"layers": list(review.layers.values())}).items():
        if len(entries) > 1:
            groups.append((tr("{kind}, all dates").format(kind=kind_names()[kind]), entries))
        groups += [(layer_name(entry), [entry]) for entry in entries]
    return [
        (name, [entry["patch_layer"] for entry in own], sum(entry["patches"] for entry in own))
        for name, own in groups
    ]
