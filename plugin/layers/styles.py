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

from ..wording import tr
from .names import field_names, kind_names

# From Okabe and Ito's palette, whose colours stay distinct under colour blindness.
COLOURS = {
    "clearing": "#d55e00",
    "regrowth": "#56b4e9",
    "green_up": "#f0e442",
    "vegetation": "#009e73",
}
# From ColorBrewer's OrRd and Blues. Later is darker, which any colour vision can tell.
_RAMPS = {
    "clearing": ("#fdd49e", "#fc8d59", "#b30000"),
    "regrowth": ("#c6dbef", "#6baed6", "#08519c"),
}
_VEGETATION_ALPHA = 110  # the imagery shows through
_NOT_ASSESSED = QColor(150, 150, 150, 170)


def style_mask(layer: QgsRasterLayer, kind: str) -> None:
    """This runs off the main thread too, so it leaves the layer's provider alone."""
    colour = QColor(COLOURS[kind])
    entry = QgsPalettedRasterRenderer.Class
    if kind == "vegetation":
        colour.setAlpha(_VEGETATION_ALPHA)
        classes = [
            entry(1, colour, kind_names()[kind]),
            entry(0, QColor(0, 0, 0, 0), tr("Open ground")),
            entry(255, _NOT_ASSESSED, tr("Not assessed")),
        ]
        renderer = QgsPalettedRasterRenderer(None, 1, classes)
        renderer.setNodataColor(_NOT_ASSESSED)
    else:  # changes are drawn over each other, so their grey would hide the one below
        classes = [entry(1, colour, kind_names()[kind])]
        renderer = QgsPalettedRasterRenderer(None, 1, classes)
    layer.setRenderer(renderer)


def style_when(layer: QgsRasterLayer, kind: str, dates: Sequence[str]) -> None:
    """A value is an index into the dates. As `style_mask`, this leaves the provider alone."""
    first, middle, last = map(QColor, _RAMPS[kind])
    ramp = QgsGradientColorRamp(first, last, False, [QgsGradientStop(0.5, middle)])
    classes = [
        QgsPalettedRasterRenderer.Class(value, ramp.color((value - 1) / (len(dates) - 2)), date)
        for value, date in enumerate(dates[1:], 1)
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(None, 1, classes))


def style_confidence(layer: QgsRasterLayer, kind: str) -> None:
    ramp = QgsColorRampShader(0, 100, QgsGradientColorRamp(QColor("white"), QColor(COLOURS[kind])))
    ramp.setColorRampItemList(
        [
            QgsColorRampShader.ColorRampItem(0, QColor("white"), "0%"),
            QgsColorRampShader.ColorRampItem(100, QColor(COLOURS[kind]), "100%"),
        ]
    )
    shader = QgsRasterShader(0, 100)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(0)
    renderer.setClassificationMax(100)
    layer.setRenderer(renderer)


def style_patches(layer: QgsVectorLayer, kind: str) -> None:
    outline = {"style": "no", "outline_color": COLOURS[kind], "outline_width": "0.5"}
    layer.renderer().setSymbol(QgsFillSymbol.createSimple(outline))
    for field, name in field_names().items():
        if (index := layer.fields().indexOf(field)) >= 0:
            layer.setFieldAlias(index, name)
