"""coppice:features"""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateTransform,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterPoint,
    QgsProject,
    QgsRectangle,
    QgsReferencedPointXY,
    QgsReferencedRectangle,
    QgsUnitTypes,
)

from ...backend.contract.jobs import FeaturesJob, Image
from ..layers.training import add_feature_maps
from ..sources.images import crs_of
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .imagery import Imagery, declare_imagery
from .parameters import declare_load, declare_model, declare_resolution
from .relay import run_job
from .scratch import scratch_folder

_COPY_METRES = 600  # of a layer that only QGIS reads: more than a tile of aerial imagery


class FeaturesAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "features"

    def displayName(self) -> str:
        return tr("Show a model's feature maps")

    def tags(self) -> list[str]:
        return tr("model,features,activations,explain").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Shows what a model sees in one tile of one image. Ground that the model finds alike "
            "has a like colour.\n"
            "Bands 1 to 3 are the principal components of the model's feature maps. The other "
            "bands are the maps themselves: choose one in the layer's style."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_imagery(self, tr("One raster layer, or else one product."))
        declare_model(self)
        self.add(
            QgsProcessingParameterPoint("CENTRE", tr("Centre of the tile"), optional=True),
            tr("If not set, the middle of the image. A product always gives its middle."),
        )
        declare_resolution(self)
        declare_load(self)
        self.add(
            QgsProcessingParameterFileDestination(
                "OUTPUT", tr("Feature maps"), tr("GeoTIFFs (*.tif)")
            ),
            tr("An 8-bit raster that lies over the tile."),
        )

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._imagery = Imagery.read(self, parameters, context)
        if len(self._imagery) > 1:
            raise QgsProcessingException(tr("Feature maps are of one image. Choose only one."))
        self._centre = None
        if is_set(parameters, "CENTRE") and self._imagery.layers:
            crs = self._imagery.layers[0].crs
            point = self.parameterAsPoint(parameters, "CENTRE", context, crs)
            self._centre = QgsReferencedPointXY(point, crs)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        model = self.parameterAsString(parameters, "MODEL", context)
        with scratch_folder() as folder:
            images = self._imagery.images(self._bounds(), folder, context, feedback, model)
            job = FeaturesJob(
                images=images,
                out=self.output_path(parameters, context),
                model=model,
                centre=self._centre_in(images[0], context),
                resolution=self.optional_number(parameters, "RESOLUTION", context),
            )
            return {"OUTPUT": run_job(job, feedback)["path"]}

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        add_feature_maps(project, Path(self.results["OUTPUT"]))

    def _bounds(self) -> QgsReferencedRectangle | None:
        if self._centre is None:
            return None
        crs, metres = self._centre.crs(), QgsUnitTypes.DistanceUnit.DistanceMeters
        side = _COPY_METRES * QgsUnitTypes.fromUnitToUnitFactor(metres, crs.mapUnits())
        return QgsReferencedRectangle(QgsRectangle.fromCenterAndSize(self._centre, side, side), crs)

    def _centre_in(self, image: Image, context: QgsProcessingContext) -> tuple[float, ...] | None:
        if self._centre is None:
            return None
        crs = crs_of(image, self._imagery.layers[0])
        transform = QgsCoordinateTransform(self._centre.crs(), crs, context.transformContext())
        point = transform.transform(self._centre)
        return point.x(), point.y()
