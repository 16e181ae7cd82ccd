"""The account of vegetation, as the Map and Report tabs show it."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtWidgets import QTreeWidgetItem, QWidget

from ...backend.contract.results.account import ADJUSTMENTS, line_names, lines
from ...backend.contract.results.analysis import Statement, Statements
from ..layers.names import period
from ..wording import hectares, language, tr
from .widgets import Note, NumberTable, column, table_row


class AccountPanel(QWidget):
    """The whole span, unfolded. In a series each period follows, folded."""

    def __init__(self) -> None:
        super().__init__()
        self.table = NumberTable([_words("account"), tr("Hectares")])
        self.note = Note(self)
        column(self, self.table, self.note)
        self.hide()

    def show_account(self, account: Statements | None) -> None:
        """Hidden where there is none, or none of the ground was assessed."""
        self.table.clear()
        if account is None or not account.whole.assessed:
            self.hide()
            return
        names, is_series = line_names(account), len(account.periods) > 1
        for statement in (account.whole, *(account.periods if is_series else ())):
            row = _statement_row(statement, names)
            self.table.addTopLevelItem(row)
        self.table.topLevelItem(0).setExpanded(True)
        _embolden(self.table.topLevelItem(0))
        self.table.fit()

        whole = account.whole
        sentences = [_words("account_assessed", hectares=hectares(whole.assessed))]
        if whole.green_up:
            sentences.append(_words("account_green_up", hectares=hectares(whole.green_up)))
        if set(names) & set(ADJUSTMENTS):
            sentences.append(_words("account_adjusted"))
        self.note.say(" ".join(sentences))
        self.show()


def _statement_row(statement: Statement, names: Sequence[str]) -> QTreeWidgetItem:
    """The period and its net change, over the lines that add up to its close."""
    if not statement.assessed:
        return table_row(period(statement), tr("Not assessed"))
    net = round(statement.closing - statement.opening, 8)
    row = table_row(period(statement), "+" * (net > 0) + hectares(net))
    row.setToolTip(1, tr("The net change in vegetation"))
    for line in lines(statement, names):
        row.addChild(table_row(_words(f"account_{line.name}"), hectares(line.hectares)))
    _embolden(row.child(row.childCount() - 1))
    return row


def _embolden(row: QTreeWidgetItem) -> None:
    font = row.font(0)
    font.setBold(True)
    for index in range(row.columnCount()):
        row.setFont(index, font)


def _words(message: str, **arguments: str) -> str:
    return language().say(message, arguments)
