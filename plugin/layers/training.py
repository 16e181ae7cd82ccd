"""What training leaves in QGIS: the user's models, tiles worth labelling, and feature maps."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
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
from .styles import style_outline

MODELS_SETTING = "coppice/models"
_TILE_COLOUR = "#f0e442"


def remember_model(path: str) -> None:
    """Lists a model last among those that the user has trained, in QGIS's settings."""
    others = [other for other in _remembered() if other != path]
    QgsSettings().setValue(MODELS_SETTING, json.dumps([*others, path]))


def trained_models() -> list[str]:
    """The remembered models that exist. One on an unplugged drive is left out, not forgotten."""
    return [path for path in _remembered() if os.path.isfile(path)]  # noqa: PTH113 (Path's may raise)


def score_lines(scores: Mapping[str, float]) -> list[str]:
    """A line for each of a model card's scores, in the user's language."""
    return [language().format("{!t}: {:.2f}", name, score) for name, score in scores.items()]


def add_suggestions(project: QgsProject, path: Path, placed: bool) -> QgsVectorLayer:
    """Adds the tiles worth labelling, with their ranks. `placed` is whether they have a CRS."""
    layer = vector_layer(path, tr("Where to label"))
    if not placed:
        layer.setCrs(QgsCoordinateReferenceSystem())
    style_outline(layer, _TILE_COLOUR, width=0.6)
    layer.setLabeling(_rank_labels())
    layer.setLabelsEnabled(True)
    add_on_top(project, layer)
    return layer


def add_feature_maps(project: QgsProject, path: Path) -> None:
    layer = raster_layer(path, tr("Feature maps"))
    layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), 1, 2, 3))
    add_on_top(project, layer)


def _remembered() -> list[str]:
    return json.loads(QgsSettings().value(MODELS_SETTING, "[]"))


def _rank_labels() -> QgsVectorLayerSimpleLabeling:
    text = QgsTextFormat()
    text.setColor(QColor(_TILE_COLOUR))
    text.setSize(14)
    text.buffer().setEnabled(True)
    text.buffer().setColor(QColor("black"))
    settings = QgsPalLayerSettings()
    settings.fieldName = "rank"
    settings.setFormat(text)
    return QgsVectorLayerSimpleLabeling(settings)
