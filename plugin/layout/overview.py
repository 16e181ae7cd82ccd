"""The report's map: a map item on the backend's picture, with its scale bar, north and legend."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemScaleBar,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayer,
    QgsMultiBandColorRenderer,
    QgsRasterLayer,
    QgsRectangle,
    QgsRendererCategory,
    QgsUnitTypes,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt

from ...backend.contract.results.report import LegendItem, MapBlock, NorthArrow, ScaleBar
from ..layers.results import raster_layer
from ..wording import tr
from .fonts import INK
from .pages import WIDTH, Box, Pages

_MOST_HEIGHT = 135.0
_BAR_HEIGHT = 8.5
_LEGEND_ROW_HEIGHT = 7.5
_LEGEND_COLUMNS = 3
_ARROW = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 20 28">'
    '<path d="M10 0 18 28 10 21 2 28Z"/></svg>'
)


def add_map(pages: Pages, block: MapBlock, caption_height: float) -> list[QgsMapLayer]:
    """Returns the layers that the map and its legend need."""
    extent = QgsRectangle(*block.extent)
    picture = _picture_layer(block)
    legend_layer = _legend_layer(block.legend)
    width = min(WIDTH, _MOST_HEIGHT * extent.width() / extent.height())
    height = width * extent.height() / extent.width()
    legend_rows = math.ceil(len(block.legend) / _LEGEND_COLUMNS)
    legend_height = _LEGEND_ROW_HEIGHT * legend_rows + 2
    top = pages.reserve(height + _BAR_HEIGHT + legend_height, caption_height)

    item = QgsLayoutItemMap(pages.layout)
    item.setId(tr("Map"))
    pages.place(item, Box(0, top, width, height))
    item.setCrs(picture.crs())
    item.setLayers([picture])
    item.setKeepLayerSet(True)
    item.setDrawAnnotations(False)
    item.zoomToExtent(extent)
    item.setFrameEnabled(True)
    pages.layout.setReferenceMap(item)

    bottom = top + height
    _add_scale_bar(pages, item, block.scale_bar, Box(0, bottom + 0.5, width, _BAR_HEIGHT))
    if block.north:
        _add_north(pages, block.north, Path(block.file).parent, width - 10, top + 2)
    if block.legend:
        _add_legend(pages, item, legend_layer, Box(0, bottom + _BAR_HEIGHT, WIDTH, legend_height))
    return [picture, legend_layer]


def _picture_layer(block: MapBlock) -> QgsRasterLayer:
    """Opens the picture as a raster, placed by a world file that is written beside it."""
    west, south, east, north = block.extent
    pixel_width = (east - west) / block.width
    pixel_height = (south - north) / block.height
    world = (pixel_width, 0, 0, pixel_height, west + pixel_width / 2, north + pixel_height / 2)
    Path(block.file).with_suffix(".wld").write_text("\n".join(map(repr, world)), "ascii")
    layer = raster_layer(block.file, tr("Report's map"))
    layer.setCrs(QgsCoordinateReferenceSystem.fromWkt(block.crs or ""))
    layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), 1, 2, 3))  # with no stretch
    return layer


def _legend_layer(items: Sequence[LegendItem]) -> QgsVectorLayer:
    """A layer with symbols and no features, since a legend can only list a layer's symbols."""
    options = QgsVectorLayer.LayerOptions()
    options.skipCrsValidation = True
    layer = QgsVectorLayer("Polygon?field=key:integer", tr("Report's legend"), "memory", options)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)  # closing QGIS loses nothing
    categories = [
        QgsRendererCategory(index, _swatch(item), item.label) for index, item in enumerate(items)
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("key", categories))
    return layer


def _swatch(item: LegendItem) -> QgsFillSymbol:
    if item.filled:
        return QgsFillSymbol.createSimple({"color": item.colour, "outline_color": "#777777"})
    # Over a dark edge, as on the map, since the line may be white.
    edge = _outline_symbol(INK, "1.2")
    line = _outline_symbol(item.colour, "0.45")
    edge.appendSymbolLayer(line.symbolLayer(0).clone())
    return edge


def _outline_symbol(colour: str, width: str) -> QgsFillSymbol:
    return QgsFillSymbol.createSimple(
        {"style": "no", "outline_color": colour, "outline_width": width, "joinstyle": "miter"}
    )


def _add_scale_bar(pages: Pages, item: QgsLayoutItemMap, scale: ScaleBar, box: Box) -> None:
    """Set from the backend's measure of the ground, which holds in any CRS, and with none."""
    span = scale.share * item.extent().width()
    bar = QgsLayoutItemScaleBar(pages.layout)
    bar.setLinkedMap(item)
    bar.setUnits(QgsUnitTypes.DistanceUnit.DistanceUnknownUnit)  # the map's own
    bar.setMapUnitsPerScaleBarUnit(span / scale.length)
    bar.setUnitLabel(scale.unit)
    bar.setNumberOfSegmentsLeft(0)
    bar.setNumberOfSegments(2)
    bar.setUnitsPerSegment(span / 2)
    bar.setTextFormat(pages.fonts.cell.format)
    bar.setHeight(1.8)
    bar.setLabelBarSpace(1)
    pages.place(bar, box)
    bar.resizeToMinimumWidth()


def _add_north(pages: Pages, north: NorthArrow, folder: Path, left: float, top: float) -> None:
    label = pages.label(north.label, pages.fonts.strong, Box(left, top, 8, 14))
    label.setHAlign(Qt.AlignmentFlag.AlignHCenter)
    label.setBackgroundEnabled(True)
    path = folder / "north.svg"
    path.write_text(_ARROW, "ascii")
    arrow = pages.picture(str(path), Box(left + 1, top + 5, 6, 8))
    arrow.setPictureAnchor(arrow.ReferencePoint.Middle)
    arrow.setPictureRotation(north.degrees)


def _add_legend(pages: Pages, item: QgsLayoutItemMap, layer: QgsVectorLayer, box: Box) -> None:
    legend = QgsLayoutItemLegend(pages.layout)
    legend.setLinkedMap(item)
    legend.setAutoUpdateModel(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    QgsLegendRenderer.setNodeLegendStyle(root.addLayer(layer), QgsLegendStyle.Style.Hidden)
    style = legend.rstyle(QgsLegendStyle.Style.SymbolLabel)
    if hasattr(style, "setTextFormat"):
        style.setTextFormat(pages.fonts.cell.format)
    else:  # before QGIS 3.30
        style.setFont(pages.fonts.cell.format.toQFont())
    legend.setSplitLayer(True)
    legend.setColumnCount(_LEGEND_COLUMNS)
    legend.setColumnSpace(6)
    legend.setBoxSpace(0.5)
    legend.setBackgroundEnabled(False)
    pages.place(legend, box)
