"""The range of years for each of which the backend picks one clear scene."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QLabel, QSpinBox, QWidget

from ..processing.base import Parameters
from ..wording import tr
from .widgets import row, tooltip

_YEARS_OFFERED = 15  # where the images' dates aren't known, as for a folder of many


class YearsBox(QWidget):
    toggled = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._typed = False
        self.switch = QCheckBox(tr("Best scene a year"))
        self.setToolTip(
            tooltip(
                tr(
                    "Of the ticked images or folder, Coppice maps one a year: those that are "
                    "clear over your area, and from the same season."
                )
            )
        )
        self.first, self.last, to = QSpinBox(), QSpinBox(), QLabel(tr("to"))
        self.first.setAccessibleName(tr("First year"))
        self.last.setAccessibleName(tr("Last year"))
        for box in (self.first, self.last):
            box.setRange(1900, 2200)
            box.valueChanged.connect(self._note_typing)
        for widget in (self.first, to, self.last):
            widget.setEnabled(False)
            self.switch.toggled.connect(widget.setEnabled)
        self.setLayout(row(self.switch, self.first, to, self.last))
        self.switch.toggled.connect(self.toggled)
        self.suggest([])

    def suggest(self, dates: Iterable[str]) -> None:
        """The span of the ticked images' dates, until the user sets a year."""
        if self._typed:
            return
        years = [text[:4] for text in dates]
        if years and all(year.isdecimal() for year in years):
            span = min(map(int, years)), max(map(int, years))
        else:
            span = date.today().year - _YEARS_OFFERED, date.today().year
        for box, year in zip((self.first, self.last), span):
            box.setValue(year)
        self._typed = False

    def parameters(self) -> Parameters:
        first, last = sorted((self.first.value(), self.last.value()))
        years = str(first) if first == last else f"{first}-{last}"
        return {"YEARS": years} if self.switch.isChecked() else {}

    def _note_typing(self) -> None:
        self._typed = True
