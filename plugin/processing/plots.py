"""The parameters of an estimate: MAP, and the labelled POINTS with their FIELD and CRS."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsFeedback,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterCrs,
    QgsProviderRegistry,
)

from ...backend.contract.jobs import EstimateJob
from ...backend.contract.options import options_of
from ..sources.labels import mask_labels
from ..sources.layers import wkt
from ..sources.vectors import FeatureCopy
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .options import add_option, label_of
from .redaction import FeaturesParameter, RasterParameter

PLOT_FILES = (".csv", ".tsv", ".txt", ".gpx")  # the backend reads more forms of these than QGIS
_OPTIONS = options_of(EstimateJob)


def _is_plot_file(value: object) -> bool:
    if not isinstance(value, str) or not value.lower().endswith(PLOT_FILES):
        return False
    return os.path.isfile(value)  # noqa: PTH113 (Path's may raise)


class _PointsParameter(FeaturesParameter):
    def checkValueIsAcceptable(
        self, value: object, context: QgsProcessingContext | None = None
    ) -> bool:
        return _is_plot_file(value) or super().checkValueIsAcceptable(value, context)


def declare_optional_map(algorithm: CoppiceAlgorithm, label: str) -> None:
    add_option(algorithm, _OPTIONS["map"], RasterParameter("MAP", label, optional=True))


def declare_points(algorithm: CoppiceAlgorithm, label: str, optional: bool = False) -> None:
    types = [QgsProcessing.SourceType.TypeVectorPoint, QgsProcessing.SourceType.TypeVector]
    points = _PointsParameter("POINTS", label, types, optional=optional)
    add_option(algorithm, _OPTIONS["points"], points)
    add_option(algorithm, _OPTIONS["field"])
    crs = QgsProcessingParameterCrs("CRS", label_of(_OPTIONS["crs"]), optional=True)
    add_option(algorithm, _OPTIONS["crs"], crs)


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
        points: FeatureCopy | str | None = _plot_file(algorithm, parameters, context)
        if points is None:
            points = algorithm.features(parameters, "POINTS", context)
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

    def write(self, folder: Path, feedback: QgsFeedback) -> str:
        """The path of the points. A layer is first copied into the folder."""
        if isinstance(self.points, str):
            return self.points
        return self.points.write(folder, feedback)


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
