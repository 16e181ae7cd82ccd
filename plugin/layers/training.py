"""Adds training's aids to the project: the tiles worth labelling, and a model's feature maps."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFillSymbol,
    QgsMultiBandColorRenderer,
    QgsPalLayerSettings,
    QgsProject,
    QgsSettings,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ..wording import language, tr
from .results import add_on_top, raster_layer, vector_layer

# MERGED The models that the user has trained, which QGIS's settings keep between session

MODELS_SETTING = "coppice/models"


def remember(path: str) -> None:
    others = [other for other in _listed() if other != path]
    QgsSettings().setValue(MODELS_SETTING, json.dumps([*others, path]))


def trained_models() -> list[str]:
    """A model on a drive that is unplugged is left out, but not forgotten."""
    return [path for path in _listed() if os.path.isfile(path)]  # noqa: PTH113 (Path's may raise)


def score_lines(card: dict[str, Any]) -> list[str]:
    return [language().format("{!t}: {:.2f}", *score) for score in card["scores"].items()]


def _listed() -> list[str]:
    return json.loads(QgsSettings().value(MODELS_SETTING, "[]"))


# MERGED Adds training's aids to the project: the tiles worth labelling, and a model's fe

_TILE_COLOUR = "#f0e442"


def add_suggestions(project: QgsProject, path: Path, placed: bool) -> QgsVectorLayer:
    """`placed` is whether the imagery has a CRS."""
    layer = vector_layer(path, tr("Where to label"))
    if not placed:
        layer.setCrs(QgsCoordinateReferenceSystem())
    outline = {"style": "no", "outline_color": _TILE_COLOUR, "outline_width": "0.6"}
    layer.renderer().setSymbol(QgsFillSymbol.createSimple(outline))
    text = QgsTextFormat()
    text.setColor(QColor(_TILE_COLOUR))
    text.setSize(14)
    text.buffer().setEnabled(True)
    text.buffer().setColor(QColor("black"))
    ranks = QgsPalLayerSettings()
    ranks.fieldName = "rank"
    ranks.setFormat(text)
    layer.setLabeling(QgsVectorLayerSimpleLabeling(ranks))
    layer.setLabelsEnabled(True)
    add_on_top(project, layer)
    return layer


def add_feature_maps(project: QgsProject, path: Path) -> None:
    layer = raster_layer(path, tr("Feature maps"))
    layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), 1, 2, 3))
    add_on_top(project, layer)
