"""The result layers' colours and legends. They are made here so that legends are translated."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...backend.contract.kinds import Kind, Timeline
from ..wording import tr
from .names import field_names, kind_name

_NOT_ASSESSED = QColor(150, 150, 150, 170)
_CLEAR = QColor(0, 0, 0, 0)
_Class = QgsPalettedRasterRenderer.Class


def style_mask(layer: QgsRasterLayer, kind: Kind) -> None:
    """Colours a mask. It leaves the layer's provider alone, so it is safe off the main thread."""
    colour = QColor(kind.colour)
    colour.setAlpha(kind.opacity)
    classes = [_Class(1, colour, kind_name(kind.name))]
    if kind.is_change:
        # Changes are drawn over each other, so grey for "not assessed" would hide the one below.
        renderer = QgsPalettedRasterRenderer(None, 1, classes)
    else:
        classes.append(_Class(0, _CLEAR, tr("Open ground")))
        classes.append(_Class(kind.nodata, _NOT_ASSESSED, tr("Not assessed")))
        renderer = QgsPalettedRasterRenderer(None, 1, classes)
        renderer.setNodataColor(_NOT_ASSESSED)
    layer.setRenderer(renderer)


def style_timeline(layer: QgsRasterLayer, timeline: Timeline, dates: Sequence[str]) -> None:
    """Colours a raster of indexes into `dates`. It, too, is safe off the main thread."""
    first, middle, last = map(QColor, timeline.ramp)
    ramp = QgsGradientColorRamp(first, last, False, [QgsGradientStop(0.5, middle)])
    classes = []
    for index in range(1, len(dates)):  # no change can be seen on the first date
        position = (index - 1) / (len(dates) - 2)
        classes.append(_Class(index, ramp.color(position), dates[index]))
    layer.setRenderer(QgsPalettedRasterRenderer(None, 1, classes))


def style_confidence(layer: QgsRasterLayer, kind: Kind) -> None:
    """Shades a raster of percentages from white to the kind's colour."""
    low, high = QColor("white"), QColor(kind.colour)
    ramp = QgsColorRampShader(0, 100, QgsGradientColorRamp(low, high))
    ramp.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(0, low, "0%"),
            QgsColorRampShader.ColorRampItem(100, high, "100%"),
        ]
    )
    shader = QgsRasterShader(0, 100)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(100)
    layer.setRenderer(renderer)


def style_patches(layer: QgsVectorLayer, kind: Kind) -> None:
    """Outlines the patches in the kind's colour, and translates their fields' names."""
    style_outline(layer, kind.colour)
    for field, name in field_names().items():
        index = layer.fields().indexOf(field)
        if index >= 0:
            layer.setFieldAlias(index, name)


def style_outline(
    layer: QgsVectorLayer, colour: str, width: float = 0.5, line: str = "solid"
) -> None:
    """Draws polygons with no fill. `width` is in millimetres."""
    properties = {
        "style": "no",
        "outline_color": colour,
        "outline_width": str(width),
        "outline_style": line,
    }
    layer.renderer().setSymbol(QgsFillSymbol.createSimple(properties))
