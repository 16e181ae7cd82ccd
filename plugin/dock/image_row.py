"""One image in a list: its tick, and its date and bands as detected or typed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qgis.core import QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QModelIndex, QRect, Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidgetItem,
    QWidget,
)

from ...backend.contract.jobs import Image
from ..processing.base import Parameters
from ..processing.imagery import BANDS_SEPARATOR, DATE_SEPARATOR
from ..sources.layers import direct_image
from ..wording import say, tr
from .widgets import tooltip

NAME, DATE, BANDS = range(3)


class Row(QTreeWidgetItem):
    """A layer, by its id, or a product, by its path."""

    def __init__(self, name: str, layer_id: str = "", product: str = "") -> None:
        super().__init__([name])
        self.layer_id = layer_id
        self.product = product
        self.key = layer_id or product
        self.typed = {DATE: "", BANDS: ""}  # only these reach the job
        self.detected = {DATE: "", BANDS: ""}
        self.through_qgis = False
        self.setFlags(self.flags() | Qt.ItemFlag.ItemIsEditable)
        self.tick(bool(product))

    @property
    def ticked(self) -> bool:
        return self.checkState(NAME) == Qt.CheckState.Checked

    def tick(self, ticked: bool = True) -> None:
        self.setCheckState(NAME, Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def layer(self) -> QgsRasterLayer | None:
        return QgsProject.instance().mapLayer(self.layer_id)

    def image(self) -> Image | None:
        """None for a layer that only QGIS can read."""
        layer = self.layer()
        image = Image(self.product) if self.product else None
        if layer is not None and layer.isValid() and not self.through_qgis:
            image = direct_image(layer)
        if image is None:
            return None
        return replace(image, date=self.typed[DATE] or None, bands=self.typed[BANDS] or None)

    def show_inspection(self, inspected: dict[str, Any]) -> None:
        for column, key in ((DATE, "date"), (BANDS, "bands")):
            if not self.typed[column]:
                self.detected[column] = inspected[key] or ""
        self.show_values()
        problem = say(inspected["problem"]) if inspected["problem"] else ""
        warning = self.treeWidget().style().standardIcon(QStyle.StandardPixmap.SP_MessageBoxWarning)
        self.setIcon(NAME, warning if problem else QIcon())
        self.setToolTip(NAME, tooltip(problem or self.text(NAME)))
        self.setToolTip(DATE, tr("Click to type a date, as 2019-07-01 or 2019."))
        order = tr("Click to name the bands in file order, as blue,green,red,nir.")
        self.setToolTip(BANDS, tooltip(f"{self.text(BANDS)}\n{order}".strip()))

    def show_values(self) -> None:
        for column in (DATE, BANDS):
            font = self.font(column)
            font.setBold(bool(self.typed[column]))
            self.setFont(column, font)
            self.setText(column, self.typed[column] or self.detected[column])


def as_parameters(rows: Sequence[Row], prefix: str = "") -> Parameters:
    return {
        f"{prefix}IMAGES": [row.layer_id for row in rows if row.layer_id],
        f"{prefix}PRODUCTS": "\n".join(row.product for row in rows if row.product),
        f"{prefix}DATES": DATE_SEPARATOR.join(row.typed[DATE] for row in rows),
        f"{prefix}BANDS": BANDS_SEPARATOR.join(row.typed[BANDS] for row in rows),
    }


class CellEditor(QStyledItemDelegate):
    def createEditor(
        self, parent: QWidget, option: QStyleOptionViewItem, index: QModelIndex
    ) -> QWidget | None:
        return None if index.column() == NAME else super().createEditor(parent, option, index)

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: QModelIndex
    ) -> None:
        cell = QRect(option.rect)
        if index.column() == BANDS:  # a list of bands needs more room than its column has
            cell.setLeft(cell.right() // 3)
        editor.setGeometry(cell)
