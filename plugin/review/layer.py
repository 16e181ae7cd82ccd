"""The verdicts on the main map.

The layer is a copy in memory, filled when the review is opened: one on the file itself would lock
it while the map draws, and hold up the next verdict.
"""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsProject,
    QgsRendererCategory,
    QgsVectorLayer,
)

from ...backend.contract.review import ACCEPTED, REJECTED
from ..layers.results import mark_as_result
from ..wording import tr
from .review import ReviewSession
from .verdicts import QgisVerdict, memory_layer

_COLOURS = {ACCEPTED: "#cc79a7", REJECTED: "#1c1c1c"}  # of Okabe and Ito's, two that no kind has
_VERDICTS_PROPERTY = "coppice/verdicts"
_FIELDS = ("verdict", "cause", "note", "reviewer", "time", "layer")


def verdict_names() -> dict[str, str]:
    return {ACCEPTED: tr("Accepted"), REJECTED: tr("Rejected")}


def verdict_layer() -> QgsVectorLayer | None:
    """The project's layer of verdicts, if it has one."""
    layers = QgsProject.instance().mapLayers().values()
    return next((layer for layer in layers if layer.customProperty(_VERDICTS_PROPERTY)), None)


class VerdictLayer:
    """Keeps the project's layer of verdicts in step with a review."""

    def __init__(self) -> None:
        self._feature_ids: list[int] = []  # in the verdicts' order

    def fill(self, review: ReviewSession | None) -> None:
        """Replaces every feature. The layer is only made once there is a verdict to show."""
        self._feature_ids = []
        layer = verdict_layer()
        if review is None or not review.verdicts:
            if layer is not None:
                layer.dataProvider().truncate()
                layer.triggerRepaint()
            return
        if layer is None:
            layer = _new_layer(review)
        layer.dataProvider().truncate()
        layer.setCrs(review.result.crs)
        _put_on_top(layer)
        self._add(layer, review.verdicts)

    def update(self, review: ReviewSession) -> None:
        """Adds or removes only the last features, after verdicts were recorded or undone."""
        layer = verdict_layer()
        if layer is None or not self._feature_ids:
            self.fill(review)
            return
        count = len(review.verdicts)
        layer.dataProvider().deleteFeatures(self._feature_ids[count:])
        del self._feature_ids[count:]
        self._add(layer, review.verdicts[len(self._feature_ids) :])

    def _add(self, layer: QgsVectorLayer, verdicts: Sequence[QgisVerdict]) -> None:
        fields = layer.fields()
        features = []
        for verdict in verdicts:
            shape = QgsGeometry(verdict.shape)
            shape.convertToMultiType()
            feature = QgsFeature(fields)
            feature.setGeometry(shape)
            feature.setAttributes([getattr(verdict, name) for name in _FIELDS])
            features.append(feature)
        _, added = layer.dataProvider().addFeatures(features)
        self._feature_ids += [feature.id() for feature in added]
        layer.updateExtents()
        layer.triggerRepaint()


def _new_layer(review: ReviewSession) -> QgsVectorLayer:
    layer = memory_layer(review.result.crs, *_FIELDS)
    layer.setName(tr("Review verdicts"))
    layer.setReadOnly(True)
    layer.setCustomProperty(_VERDICTS_PROPERTY, True)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)  # closing QGIS loses nothing
    mark_as_result(layer)
    categories = []
    for verdict, name in verdict_names().items():
        symbol = QgsFillSymbol.createSimple({"color": _COLOURS[verdict], "outline_color": "white"})
        categories.append(QgsRendererCategory(verdict, symbol, name))
    layer.setRenderer(QgsCategorizedSymbolRenderer("verdict", categories))
    layer.setOpacity(0.8)  # of the whole, so that a later verdict hides the one that it overrules
    return QgsProject.instance().addMapLayer(layer, False)


def _put_on_top(layer: QgsVectorLayer) -> None:
    """Keeps it above a newer result's group, unless the user has put it in a group."""
    root = QgsProject.instance().layerTreeRoot()
    node = root.findLayer(layer)
    if node is None:
        root.insertLayer(0, layer)
    elif node.parent() is root and root.children()[0] is not node:
        root.insertChildNode(0, node.clone())
        root.removeChildNode(node)
