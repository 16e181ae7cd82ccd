"""The project's raster layers and any added products, each with a tick, a date and bands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from qgis.core import QgsMapLayer, QgsProcessingException, QgsProject, QgsRasterLayer
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QModelIndex, QRect, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import (
    QAbstractItemView,
    QAction,
    QFileDialog,
    QHeaderView,
    QMenu,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from ...backend.contract.jobs import Image
from ...backend.contract.results.inspection import InspectedImage
from ..credentials import redact
from ..layers.results import is_result
from ..processing.base import Parameters
from ..processing.imagery import BANDS_SEPARATOR, DATE_SEPARATOR
from ..sources.images import only_qgis_reads
from ..sources.layers import direct_image
from ..wording import say, tr
from .widgets import tooltip

NAME, DATE, BANDS = range(3)


class ImageList(QTreeWidget):
    """Follows the project: a row for each raster layer that is not a result, then products."""

    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Images"))
        self.setHeaderLabels([tr("Image"), tr("Date"), tr("Bands")])
        self.setItemDelegate(_CellEditor(self))
        self.setRootIsDecorated(False)
        self.setEditTriggers(QAbstractItemView.EditTrigger.AllEditTriggers)
        # So that the arrow keys reach the date and the bands.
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
        self._updating = False  # while true, a changed cell is not the user's edit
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

    def rows(self) -> list[ImageRow]:
        return [self.topLevelItem(index) for index in range(self.topLevelItemCount())]

    def ticked(self) -> list[ImageRow]:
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

    def tick_like(self, others: Sequence[ImageRow]) -> None:
        """Tick what these rows of another list stand for, with any dates and bands typed there."""
        by_key = {other.key: other for other in others}
        for other in others:
            if other.product:
                self.add_product(other.product)
        for row in self.rows():
            row.tick(row.key in by_key)
            if row.ticked:
                for column, typed in by_key[row.key].typed.items():
                    if typed:
                        row.setText(column, typed)

    def on_top(self, canvas: QgsMapCanvas, rows: Sequence[ImageRow]) -> ImageRow | None:
        """Of these rows, the one whose layer the map draws uppermost in its view."""
        by_layer = {row.layer_id: row for row in rows}
        for layer in canvas.layers():
            if layer.id() not in by_layer:
                continue
            # A single band is a mask or a terrain model, and not what the user is labelling.
            if layer.providerType() == "gdal" and layer.bandCount() <= 1:
                continue
            extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
            if extent.intersects(canvas.extent()):
                return by_layer[layer.id()]
        return None

    def tick_shown(self, canvas: QgsMapCanvas) -> list[ImageRow]:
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
        self.addTopLevelItem(ImageRow(Path(path).name, product=path))
        self.changed.emit()

    def show_inspection(self, images: Sequence[Image], results: Sequence[InspectedImage]) -> None:
        """Fill in the date, bands and problem that the backend found for each of these images."""
        inspected = dict(zip(images, results))
        for row in self.rows():
            image = row.image()
            if image is None or image not in inspected:
                continue
            if row.layer_id and only_qgis_reads(inspected[image]):
                row.through_qgis = True
                self.changed.emit()
                continue
            self._updating = True
            row.show_inspection(inspected[image])
            self._updating = False

    def _edited(self, row: ImageRow, column: int) -> None:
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
                self.insertTopLevelItem(place, ImageRow(redact(layer.name()), layer_id=layer.id()))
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


class ImageRow(QTreeWidgetItem):
    """A layer, by its id, or a product, by its path."""

    def __init__(self, name: str, layer_id: str = "", product: str = "") -> None:
        super().__init__([name])
        self.layer_id = layer_id
        self.product = product
        self.key = layer_id or product
        self.typed = {DATE: "", BANDS: ""}  # only these reach the job
        self.detected = {DATE: "", BANDS: ""}
        self.through_qgis = False  # the backend has failed to open its source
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

    def show_inspection(self, inspected: InspectedImage) -> None:
        for column, found in ((DATE, inspected.date), (BANDS, inspected.bands)):
            if not self.typed[column]:
                self.detected[column] = found or ""
        self.show_values()
        problem = say(inspected.problem) if inspected.problem else ""
        warning = self.treeWidget().style().standardIcon(QStyle.StandardPixmap.SP_MessageBoxWarning)
        self.setIcon(NAME, warning if problem else QIcon())
        self.setToolTip(NAME, tooltip(problem or self.text(NAME)))
        self.setToolTip(DATE, tr("Click to type a date, as 2019-07-01 or 2019."))
        order = tr("Click to name the bands in file order, as blue,green,red,nir.")
        self.setToolTip(BANDS, tooltip(f"{self.text(BANDS)}\n{order}".strip()))

    def show_values(self) -> None:
        """What the user typed, in bold, else what was detected."""
        for column in (DATE, BANDS):
            font = self.font(column)
            font.setBold(bool(self.typed[column]))
            self.setFont(column, font)
            self.setText(column, self.typed[column] or self.detected[column])


def image_parameters(rows: Sequence[ImageRow], prefix: str = "") -> Parameters:
    """The rows as an algorithm's IMAGES, PRODUCTS, DATES and BANDS."""
    return {
        f"{prefix}IMAGES": [row.layer_id for row in rows if row.layer_id],
        f"{prefix}PRODUCTS": "\n".join(row.product for row in rows if row.product),
        f"{prefix}DATES": DATE_SEPARATOR.join(row.typed[DATE] for row in rows),
        f"{prefix}BANDS": BANDS_SEPARATOR.join(row.typed[BANDS] for row in rows),
    }


class ProductButton(QPushButton):
    """Adds products and folders of imagery, which can't be layers, to a list."""

    def __init__(self, images: ImageList) -> None:
        super().__init__(tr("Add product"))
        self._images = images
        self.setToolTip(
            tooltip(tr("Sentinel-2, Landsat or PlanetScope as downloaded, or a folder of images"))
        )
        menu = QMenu(self)
        menu.addAction(tr("Folder…"), self._add_folder)
        menu.addAction(tr("ZIP files…"), self._add_zips)
        self.setMenu(menu)

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Product folder")):
            self._images.add_product(folder)

    def _add_zips(self) -> None:
        paths, _ = QFileDialog.getOpenFileNames(self, tr("Products"), "", tr("Products (*.zip)"))
        for path in paths:
            self._images.add_product(path)


class _CellEditor(QStyledItemDelegate):
    """Lets the user type a date or bands, but not a name."""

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
