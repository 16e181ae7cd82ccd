"""The adjusted hectares of one layer, and the map's accuracy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.PyQt.QtWidgets import QWidget

from ...wording import hectares, tr
from ..widgets import Note, bullets, column, heading


class Estimate(QWidget):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.heading, self.details = heading(self), Note(self)
        column(self, self.heading, self.details)
        self.hide()

    def show_estimate(self, layer: str, estimate: dict[str, Any], notices: Sequence[str]) -> None:
        found = next(row for row in estimate["classes"] if row["value"] == 1)
        areas = {name: hectares(found[name]) for name in ("hectares", "ci95", "mapped_hectares")}
        self.heading.say(layer + "\n" + tr("{hectares} ± {ci95} ha").format(**areas))
        basis = tr("A 95% interval, from {count} points. The map has {mapped_hectares} ha.")
        lines = [
            basis.format(count=estimate["points"], **areas),
            tr("Mapped, and real (user's accuracy): {0}").format(_accuracy(found, "users")),
            tr("Real, and mapped (producer's accuracy): {0}").format(_accuracy(found, "producers")),
            bullets(notices),
        ]
        self.details.say("\n".join(lines).strip())
        self.show()


def _accuracy(found: dict[str, Any], whose: str) -> str:
    share, interval = found[f"{whose}_accuracy"], found[f"{whose}_ci95"]
    if share is None:
        return tr("unknown")
    return tr("{0:.0f}% ± {1:.0f}%").format(100 * share, 100 * (interval or 0))
