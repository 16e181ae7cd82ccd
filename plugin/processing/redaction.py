"""Parameters that keep credentials out of Processing's log and history.

Processing writes each layer there by its source, passwords and all. These write the layer's id
instead, with which the history still reruns in the same project.
"""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingUtils,
    QgsProject,
)

from ..credentials import redact


def by_id(value: Any) -> Any:
    """With any project layer whose source holds a secret given by its id."""
    if isinstance(value, list):
        return [by_id(item) for item in value]
    if isinstance(value, str) and redact(value) != value:
        layers = QgsProject.instance().mapLayers().values()
        return next((layer.id() for layer in layers if layer.source() == value), value)
    return value


def _stand_in(value: Any, context: QgsProcessingContext) -> Any:
    """What to write for a value that holds a secret, else None."""
    if isinstance(value, list):
        stand_ins = [_stand_in(item, context) for item in value]
        if not any(stand_ins):
            return None
        plain = [item.source() if isinstance(item, QgsMapLayer) else item for item in value]
        return [stand_in or item for stand_in, item in zip(stand_ins, plain)]
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source.staticValue()
    if isinstance(value, str):
        value = QgsProcessingUtils.mapLayerFromString(value, context, False) or value
    if isinstance(value, QgsMapLayer):
        return value.id() if redact(value.source()) != value.source() else None
    return redact(value) if isinstance(value, str) and redact(value) != value else None


def _redacted(base: Any) -> Any:
    """A subclass of one of QGIS's parameters, which writes no secret."""

    class Redacted(base):
        def clone(self) -> QgsProcessingParameterDefinition:
            return type(self)(self)

        def valueAsPythonString(self, value: Any, context: QgsProcessingContext) -> str:
            safe = _stand_in(value, context)
            return repr(safe) if safe else super().valueAsPythonString(value, context)

        # QGIS calls the rest from 3.24.
        def valueAsJsonObject(self, value: Any, context: QgsProcessingContext) -> Any:
            return _stand_in(value, context) or super().valueAsJsonObject(value, context)

        def valueAsString(self, value: Any, context: QgsProcessingContext) -> tuple[str, bool]:
            if safe := _stand_in(value, context):
                return (safe, True) if isinstance(safe, str) else ("", False)
            return super().valueAsString(value, context)

        def valueAsStringList(self, value: Any, context: QgsProcessingContext) -> tuple[Any, bool]:
            if safe := _stand_in(value, context):
                return ([safe] if isinstance(safe, str) else safe), True
            return super().valueAsStringList(value, context)

    return Redacted


LayersParameter = _redacted(QgsProcessingParameterMultipleLayers)
FeaturesParameter = _redacted(QgsProcessingParameterFeatureSource)
RasterParameter = _redacted(QgsProcessingParameterRasterLayer)
AnyLayerParameter = _redacted(QgsProcessingParameterMapLayer)
PathsParameter = _redacted(QgsProcessingParameterString)
