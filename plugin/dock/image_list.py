"""The project's raster layers and any added products, each with a tick, a date and bands."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsMapLayer, QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QSize, Qt, pyqtSignal
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QAction,
    QHeaderView,
    QSizePolicy,
    QTreeWidget,
)

from ...backend.contract.jobs import Image
from ..credentials import redact
from ..layers.results import is_result
from ..sources.images import only_qgis_reads
from ..wording import tr
from .image_row import BANDS, DATE, NAME, CellEditor, Row


class ImageList(QTreeWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Images"))
        self.setHeaderLabels([tr("Image"), tr("Date"), tr("Bands")])
        self.setItemDelegate(CellEditor(self))
        self.setRootIsDecorated(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        # Else the arrow keys could not reach the date and the bands.
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        for column in (DATE, BANDS):
            self.setColumnWidth(column, 11 * self.fontMetrics().horizontalAdvance("0"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.changed.connect(self.updateGeometry)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text, ticked in ((tr("Tick all"), True), (tr("Untick all"), False)):
            action = QAction(text, self)
            action.triggered.connect(partial(self.tick_all, ticked))
            self.addAction(action)
        self._updating = False
        self.itemChanged.connect(self._edited)

        project = QgsProject.instance()
        project.layersAdded.connect(self._add_layers)
        project.layersRemoved.connect(self._remove_layers)
        project.cleared.connect(self.clear)
        self._add_layers(list(project.mapLayers().values()))

    def sizeHint(self) -> QSize:
        """As tall as its rows, within reason, since the tab scrolls as a whole."""
        row = max(self.sizeHintForRow(0), self.fontMetrics().height())
        rows = min(max(self.topLevelItemCount(), 4), 10)
        frame = self.header().sizeHint().height() + 2 * self.frameWidth()
        return QSize(super().sizeHint().width(), rows * row + frame)

    def rows(self) -> list[Row]:
        return [self.topLevelItem(index) for index in range(self.topLevelItemCount())]

    def ticked(self) -> list[Row]:
        return [row for row in self.rows() if row.ticked]

    def tick_all(self, ticked: bool, _checked: bool = False) -> None:
        self._updating = True  # one change, however long the list
        for row in self.rows():
            row.tick(ticked)
        self._updating = False
        self.changed.emit()

    def tick_only(self, layers: Sequence[QgsMapLayer]) -> None:
        for row in self.rows():
            row.tick(any(row.layer_id == layer.id() for layer in layers))

    def tick_like(self, others: Sequence[Row]) -> None:
        """Tick what these rows of another list stand for, with any dates and bands typed there."""
        by_key = {other.key: other for other in others}
        for other in others:
            if other.product:
                self.add_product(other.product)
        for row in self.rows():
            row.tick(row.key in by_key)
            for column, typed in by_key[row.key].typed.items() if row.ticked else ():
                if typed:
                    row.setText(column, typed)

    def on_top(self, canvas: QgsMapCanvas, rows: Sequence[Row]) -> Row | None:
        """Of these rows, the one whose layer the map draws uppermost in its view."""
        by_layer = {row.layer_id: row for row in rows}
        for layer in canvas.layers():
            # A single band is a mask or a terrain model, and not what the user is labelling.
            if layer.id() in by_layer and (layer.bandCount() > 1 or layer.providerType() != "gdal"):
                extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
                if extent.intersects(canvas.extent()):
                    return by_layer[layer.id()]
        return None

    def tick_shown(self, canvas: QgsMapCanvas) -> list[Row]:
        """The ticked rows. If there is none, this ticks the image that the map shows."""
        if not self.ticked():
            if (shown := self.on_top(canvas, self.rows())) is None:
                raise QgsProcessingException(tr("Add your imagery to the project, and tick it."))
            shown.tick()
        return self.ticked()

    def add_product(self, path: str) -> None:
        for row in self.rows():
            if row.product == path:
                row.tick()
                return
        self.addTopLevelItem(Row(Path(path).name, product=path))
        self.changed.emit()

    def show_inspection(self, images: Sequence[Image], results: Sequence[dict[str, Any]]) -> None:
        said = dict(zip(images, results))
        for row in self.rows():
            image = row.image()
            if image is None or image not in said:
                continue
            if row.layer_id and only_qgis_reads(said[image]):
                row.through_qgis = True
                self.changed.emit()
                continue
            self._updating = True
            row.show_inspection(said[image])
            self._updating = False

    def _edited(self, row: Row, column: int) -> None:
        if self._updating:
            return
        if column != NAME:
            text = row.text(column).strip()
            row.typed[column] = "" if text == row.detected[column] else text
            self._updating = True
            row.show_values()
            self._updating = False
        self.changed.emit()

    def _add_layers(self, layers: Sequence[QgsMapLayer]) -> None:
        for layer in layers:
            if isinstance(layer, QgsRasterLayer) and not is_result(layer):
                # Before the products, as the algorithm orders them.
                place = sum(bool(row.layer_id) for row in self.rows())
                self.insertTopLevelItem(place, Row(redact(layer.name()), layer_id=layer.id()))
                for signal in (layer.nameChanged, layer.crsChanged, layer.dataSourceChanged):
                    signal.connect(self._layer_changed)
                self.changed.emit()

    def _layer_changed(self) -> None:
        for row in self.rows():
            if (layer := row.layer()) is not None:
                row.through_qgis = False
                row.setText(NAME, redact(layer.name()))
        self.changed.emit()

    def _remove_layers(self, layer_ids: Sequence[str]) -> None:
        for row in self.rows():
            if row.layer_id in layer_ids:
                self.takeTopLevelItem(self.indexOfTopLevelItem(row))
                self.changed.emit()
