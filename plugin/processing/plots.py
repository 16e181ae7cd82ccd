"""The parameters of an estimate: MAP, and the labelled POINTS with their FIELD and CRS."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeedback,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterCrs,
    QgsProcessingParameterString,
    QgsProviderRegistry,
)

from ...backend.contract.jobs import EstimateJob
from ..sources.features import FeatureCopy
from ..sources.labels import mask_labels
from ..sources.layers import wkt
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .discreet import FeaturesParameter, RasterParameter

PLOT_FILES = (".csv", ".tsv", ".txt", ".gpx")  # the backend reads more forms of these than QGIS


def _is_plot_file(value: Any) -> bool:
    return isinstance(value, str) and value.lower().endswith(PLOT_FILES) and os.path.isfile(value)  # noqa: PTH113 (Path's may raise)


class _PointsParameter(FeaturesParameter):
    def checkValueIsAcceptable(
        self, value: Any, context: QgsProcessingContext | None = None
    ) -> bool:
        return _is_plot_file(value) or super().checkValueIsAcceptable(value, context)


def declare_map(algorithm: CoppiceAlgorithm, label: str, optional: bool = False) -> None:
    algorithm.add(
        RasterParameter("MAP", label, optional=optional),
        tr("One of a result's masks, or any raster of classes."),
    )


def declare_points(algorithm: CoppiceAlgorithm, label: str, optional: bool = False) -> None:
    kinds = [QgsProcessing.SourceType.TypeVectorPoint, QgsProcessing.SourceType.TypeVector]
    algorithm.add(
        _PointsParameter("POINTS", label, kinds, optional=optional),
        tr("A layer of points, or a CSV or GPX file. They must have been placed at random."),
    )
    algorithm.add(
        QgsProcessingParameterString("FIELD", tr("Class field"), EstimateJob.field),
        tr("Holds what is really at each point. For a mask, 1 or 0, or yes or no."),
    )
    algorithm.add(
        QgsProcessingParameterCrs("CRS", tr("CRS of the points"), optional=True),
        tr("For points that state none, as in a CSV file."),
        rare=True,
    )


def read_map(
    algorithm: CoppiceAlgorithm, parameters: Parameters, context: QgsProcessingContext
) -> str:
    """Call on the main thread."""
    if (layer := algorithm.parameterAsRasterLayer(parameters, "MAP", context)) is None:
        raise QgsProcessingException(
            tr("Choose the map that the points are to check: a raster that QGIS can open.")
        )
    return mask_labels(layer, None).source


@dataclass(frozen=True)
class Plots:
    map: str
    points: FeatureCopy | str
    field: str
    crs: str | None

    @classmethod
    def read(
        cls, algorithm: CoppiceAlgorithm, parameters: Parameters, context: QgsProcessingContext
    ) -> Plots:
        """Call on the main thread."""
        points = _plot_file(algorithm, parameters, context) or algorithm.features(
            parameters, "POINTS", context
        )
        if points is None:
            raise QgsProcessingException(tr("Choose the labelled points."))
        crs = algorithm.parameterAsCrs(parameters, "CRS", context)
        if is_set(parameters, "CRS") and isinstance(parameters["CRS"], str) and not crs.isValid():
            raise QgsProcessingException(tr("Give the points' CRS as a code such as EPSG:32635."))
        return cls(
            read_map(algorithm, parameters, context),
            points,
            algorithm.parameterAsString(parameters, "FIELD", context),
            wkt(crs) if crs.isValid() else None,
        )

    def job(self, folder: Path, feedback: QgsFeedback) -> EstimateJob:
        path = self.points if isinstance(self.points, str) else self.points.write(folder, feedback)
        return EstimateJob(self.map, path, self.field, self.crs)


def _plot_file(
    algorithm: CoppiceAlgorithm, parameters: Parameters, context: QgsProcessingContext
) -> str | None:
    """Also where the file is in the project as a table, with no points that QGIS knows of."""
    given = parameters.get("POINTS")
    if not _is_plot_file(given):
        layer = algorithm.vector_layer(parameters, "POINTS", context)
        if layer is None or layer.isSpatial():
            return None
        given = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
        given = given.get("path")
    return str(Path(str(given)).absolute()) if _is_plot_file(given) else None
