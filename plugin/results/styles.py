"""The result layers' colours and legends. They are made here so that legends are translated."""

from __future__ import annotations

from qgis.core import (
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsPalettedRasterRenderer,
    QgsRasterLayer,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ..wording import tr
from .names import kind_names

# From Okabe and Ito's palette, whose colours stay distinct under colour blindness.
COLOURS = {
    "clearing": "#d55e00",
    "regrowth": "#56b4e9",
    "green_up": "#f0e442",
    "vegetation": "#009e73",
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
