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

from ...backend.contract.jobs import ACCEPTED, REJECTED
from ..layers.results import mark_as_result
from ..wording import tr
from .review import Review
from .verdicts import Verdict, blank_layer

COLOURS = {ACCEPTED: "#cc79a7", REJECTED: "#1c1c1c"}  # of Okabe and Ito's, those that no kind has
_MARK = "coppice/verdicts"
_FIELDS = ("verdict", "cause", "note", "reviewer", "time", "layer")


def verdict_names() -> dict[str, str]:
    return {ACCEPTED: tr("Accepted"), REJECTED: tr("Rejected")}


def verdict_layer() -> QgsVectorLayer | None:
    layers = QgsProject.instance().mapLayers().values()
    return next((layer for layer in layers if layer.customProperty(_MARK)), None)


class VerdictLayer:
    def __init__(self) -> None:
        self._ids: list[int] = []  # of the features, in the verdicts' order

    def fill(self, review: Review | None) -> None:
        self._ids = []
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

    def follow(self, review: Review) -> None:
        """After verdicts were added or undone."""
        layer, count = verdict_layer(), len(review.verdicts)
        if layer is None or not self._ids:
            self.fill(review)
            return
        layer.dataProvider().deleteFeatures(self._ids[count:])
        del self._ids[count:]
        self._add(layer, review.verdicts[len(self._ids) :])

    def _add(self, layer: QgsVectorLayer, verdicts: Sequence[Verdict]) -> None:
        features, fields = [], layer.fields()
        for verdict in verdicts:
            feature, shape = QgsFeature(fields), QgsGeometry(verdict.shape)
            shape.convertToMultiType()
            feature.setGeometry(shape)
            feature.setAttributes([getattr(verdict, name) for name in _FIELDS])
            features.append(feature)
        self._ids += [feature.id() for feature in layer.dataProvider().addFeatures(features)[1]]
        layer.updateExtents()
        layer.triggerRepaint()


def _new_layer(review: Review) -> QgsVectorLayer:
    layer = blank_layer(review.result.crs, *_FIELDS)
    layer.setName(tr("Review verdicts"))
    layer.setReadOnly(True)
    layer.setCustomProperty(_MARK, True)
    layer.setCustomProperty("skipMemoryLayersCheck", 1)  # nothing is lost with it
    mark_as_result(layer)
    categories = []
    for verdict, name in verdict_names().items():
        symbol = QgsFillSymbol.createSimple({"color": COLOURS[verdict], "outline_color": "white"})
        categories.append(QgsRendererCategory(verdict, symbol, name))
    layer.setRenderer(QgsCategorizedSymbolRenderer("verdict", categories))
    layer.setOpacity(0.8)  # of the whole, so that a later verdict hides the one that it overrules
    return QgsProject.instance().addMapLayer(layer, False)


def _put_on_top(layer: QgsVectorLayer) -> None:
    """A new result's group would cover it."""
    root = QgsProject.instance().layerTreeRoot()
    node = root.findLayer(layer)
    if node is None:
        root.insertLayer(0, layer)
    elif node.parent() is root and root.children()[0] is not node:
        root.insertChildNode(0, node.clone())
        root.removeChildNode(node)
