"""The hectares as the review leaves them, which the backend works out after each verdict."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.PyQt.QtWidgets import QTreeWidgetItem, QWidget

from ....backend.contract.jobs import TallyJob
from ...layers.names import by_kind, kind_names, period
from ...review.review import Review
from ...runtime.environment import backend_python
from ...wording import hectares, tr
from ..inspector import Inspector
from ..widgets import Note, Table, column, in_colour, table_row


class Tally(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.layers: list[dict[str, Any]] = []  # a TallyJob's, unless they are out of date
        self.table = Table([tr("After review"), tr("Hectares"), tr("Mapped"), tr("Reviewed")])
        self.problem = Note(self)
        column(self, self.table, self.problem)
        self._review: Review | None = None
        self._question: TallyJob | None = None
        self._inspector = Inspector(patient=True)
        self._inspector.answered.connect(self._show)
        self._inspector.failed.connect(self._show_problem)
        self.clear()

    def follow(self, review: Review) -> None:
        self._review, self.layers = review, []
        self.table.setEnabled(False)  # grey, while its figures are behind
        if backend_python() is not None:
            self._question = TallyJob(str(review.result.folder))
            self._inspector.ask([self._question])

    def clear(self) -> None:
        self._inspector.stop()
        self._review, self._question, self.layers = None, None, []
        self.table.hide()
        self.problem.say("")

    def _show(self, job: TallyJob, answer: dict[str, Any]) -> None:
        if job is not self._question or (review := self._review) is None:
            return
        self.layers = answer["layers"]
        rows = map(self.table.topLevelItem, range(self.table.topLevelItemCount()))
        unfolded = {row.text(0) for row in rows if row.isExpanded()}
        self.table.clear()
        for kind, layers in by_kind(answer).items():
            parent = in_colour(_row(kind_names()[kind], layers, review), kind)
            if len(layers) > 1:
                parent.addChildren([_row(period(layer), [layer], review) for layer in layers])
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


def _row(name: str, layers: Sequence[dict[str, Any]], review: Review) -> QTreeWidgetItem:
    parts = "hectares", "mapped", "accepted", "added", "unchecked", "rejected"
    sums = {part: hectares(sum(layer[part] for layer in layers)) for part in parts}
    names = [layer["patch_layer"] for layer in layers if layer["patch_layer"] in review.layers]
    reviewed = tr("{done} of {count}").format(
        done=sum(len(review.reviewed[name]) for name in names),
        count=sum(review.layers[name]["patches"] for name in names),
    )
    row = table_row(name, sums["hectares"], sums["mapped"], reviewed)
    detail = tr(
        "{accepted} ha accepted, {added} ha added and {unchecked} ha unchecked. "
        "{rejected} ha were rejected."
    )
    row.setToolTip(1, detail.format(**sums))
    return row
