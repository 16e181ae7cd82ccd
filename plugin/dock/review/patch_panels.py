"""The patch page's two panels: a verdict's cause and note, and the hectares after review."""

from __future__ import annotations

import json
from collections.abc import Sequence

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QComboBox, QLineEdit, QTreeWidgetItem, QWidget

from ....backend.contract.codec import Json, decode
from ....backend.contract.jobs import TotalsJob
from ....backend.contract.results.analysis import LayerTotals, TotalsResult
from ...layers.names import by_kind, kind_name, period
from ...review.review import Remarks, ReviewSession
from ...review.verdicts import QgisVerdict
from ...runtime.environment import backend_python
from ...wording import hectares, tr
from ..inspector import Inspector
from ..widgets import Note, NumberTable, column, in_colour, table_row
from .page import even_row

CAUSES_SETTING = "coppice/causes"
_MOST_CAUSES = 20  # of the user's own, so that a mistyped one drops out in time


class RemarksForm(QWidget):
    """The cause and the note that go with a verdict."""

    finished = pyqtSignal()  # the user has stopped typing or choosing

    def __init__(self) -> None:
        super().__init__()
        self.cause = QComboBox()
        self.cause.setAccessibleName(tr("Cause"))
        self.cause.setEditable(True)
        self.cause.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.cause.lineEdit().setPlaceholderText(tr("Cause"))
        self.cause.setToolTip(tr("Choose a cause, or type your own to add it to the list."))
        self.cause.addItems([*_own_causes(), *_usual_causes()])
        self.note = QLineEdit()
        self.note.setAccessibleName(tr("Note"))
        self.note.setPlaceholderText(tr("Note"))
        self.note.setToolTip(tr("Type a note and press Enter. Then accept or reject the patch."))
        self.setLayout(even_row(self.cause, self.note))
        self.layout().setContentsMargins(0, 0, 0, 0)
        self.cause.activated.connect(self.finished)
        self.cause.lineEdit().returnPressed.connect(self.finished)
        self.note.returnPressed.connect(self.finished)

    def show_verdict(self, verdict: QgisVerdict | None) -> None:
        self.cause.setCurrentIndex(-1)
        self.cause.setEditText(verdict.cause if verdict else "")
        self.note.setText(verdict.note if verdict else "")

    def submit(self, reviewer: str) -> Remarks:
        """What is typed. A new cause joins the list, and is kept in QGIS's settings."""
        cause = self.cause.currentText().strip()
        if cause and self.cause.findText(cause) < 0:
            self.cause.insertItem(0, cause)
            self.cause.setEditText(cause)
            causes = [cause, *_own_causes()]
            QgsSettings().setValue(CAUSES_SETTING, json.dumps(causes[:_MOST_CAUSES]))
        return Remarks(cause, self.note.text().strip(), reviewer)


class ReviewTotalsPanel(QWidget):
    """The hectares as the review leaves them, which the backend works out after each verdict."""

    def __init__(self) -> None:
        super().__init__()
        self.layers: tuple[LayerTotals, ...] = ()  # empty while they are out of date
        self.table = NumberTable([tr("After review"), tr("Hectares"), tr("Mapped"), tr("Reviewed")])
        self.problem = Note(self)
        column(self, self.table, self.problem)
        self._review: ReviewSession | None = None
        self._job: TotalsJob | None = None
        self._inspector = Inspector(patient=True)
        self._inspector.answered.connect(self._show_totals)
        self._inspector.failed.connect(self._show_problem)
        self.clear()

    def refresh(self, review: ReviewSession) -> None:
        """Asks the backend. The table is grey until it answers."""
        self._review, self.layers = review, ()
        self.table.setEnabled(False)
        if backend_python() is not None:
            self._job = TotalsJob(str(review.result.folder))
            self._inspector.ask([self._job])

    def clear(self) -> None:
        self._inspector.stop()
        self._review, self._job, self.layers = None, None, ()
        self.table.hide()
        self.problem.say("")

    def _show_totals(self, job: TotalsJob, answer: Json) -> None:
        review = self._review
        if job is not self._job or review is None:  # a later verdict has made it out of date
            return
        self.layers = decode(TotalsResult, answer).layers
        rows = map(self.table.topLevelItem, range(self.table.topLevelItemCount()))
        unfolded = {row.text(0) for row in rows if row.isExpanded()}
        self.table.clear()
        for kind, layers in by_kind(self.layers).items():
            parent = in_colour(_totals_row(kind_name(kind), layers, review), kind)
            if len(layers) > 1:
                for layer in layers:
                    parent.addChild(_totals_row(period(layer), [layer], review))
            self.table.addTopLevelItem(parent)
            parent.setExpanded(parent.text(0) in unfolded)
        self.table.setRootIsDecorated(len(self.layers) > self.table.topLevelItemCount())
        self.table.setEnabled(True)
        self.table.show()
        self.table.fit()
        self.problem.say("")

    def _show_problem(self, problem: str) -> None:
        self.table.hide()
        self.problem.say(problem, problem=True)


def _totals_row(name: str, layers: Sequence[LayerTotals], review: ReviewSession) -> QTreeWidgetItem:
    changes = review.result.changes
    tables = [layer.patch_layer for layer in layers if layer.patch_layer in changes]
    progress = tr("{done} of {count}").format(
        done=review.count_reviewed(tables), count=sum(changes[table].patches for table in tables)
    )
    counted = hectares(sum(layer.hectares for layer in layers))
    mapped = hectares(sum(layer.mapped for layer in layers))
    row = table_row(name, counted, mapped, progress)
    detail = tr(
        "{accepted} ha accepted, {added} ha added and {unchecked} ha unchecked. "
        "{rejected} ha were rejected."
    ).format(
        accepted=hectares(sum(layer.accepted for layer in layers)),
        added=hectares(sum(layer.added for layer in layers)),
        unchecked=hectares(sum(layer.unchecked for layer in layers)),
        rejected=hectares(sum(layer.rejected for layer in layers)),
    )
    row.setToolTip(1, detail)
    return row


def _own_causes() -> list[str]:
    return json.loads(QgsSettings().value(CAUSES_SETTING, "[]"))


def _usual_causes() -> list[str]:
    return [
        tr("Felling"),
        tr("Thinning"),
        tr("Windthrow"),
        tr("Fire"),
        tr("Pests or disease"),
        tr("Road or building"),
        tr("Farming"),
        tr("Planting"),
        tr("Natural regrowth"),
        tr("Cloud or shadow"),
        tr("Leaf fall"),
        tr("Crop"),
        tr("Images out of line"),
    ]
