"""Algorithms that help with a model: its card, its feature maps, and where to label for it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsCoordinateTransform,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingParameterExtent,
    QgsProcessingParameterPoint,
    QgsProject,
    QgsRectangle,
    QgsReferencedPointXY,
    QgsReferencedRectangle,
    QgsUnitTypes,
)

from ...backend.contract.codec import decode
from ...backend.contract.jobs import CardJob, FeaturesJob, Image, SuggestJob
from ...backend.contract.results.inspection import FeatureMaps
from ...backend.contract.results.training import CardResult, SuggestResult
from ..layers.training import add_feature_maps, add_suggestions, remember_model
from ..runtime.environment import require
from ..runtime.pins import TRAINING
from ..sources.images import crs_of
from ..wording import tr
from .base import Parameters, is_set
from .feedback import run_job
from .imagery import Imagery, declare_imagery
from .options import JobAlgorithm, Request

_COPY_METRES = 600  # of a layer that only QGIS reads: more than a tile of aerial imagery
_LEAST_TILE = 32  # pixels; the backend checks a tile against the model's graph


class CardAlgorithm(JobAlgorithm[CardJob]):
    job_type = CardJob

    def name(self) -> str:
        return "card"

    def displayName(self) -> str:
        return tr("Fill in a model's card")

    def tags(self) -> list[str]:
        return tr("onnx,model,import,segmentation,own").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Makes an ONNX segmenter from elsewhere into a model that Coppice maps with. Its "
            "author's notes say what it was trained on.\n"
            "It writes a new file, which the Map tab then offers, and never alters yours. A "
            "Deepness segmentation model needs no card."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_options(
            "model", "bands", "units", "resolution", "mean", "std", "classes", "licence"
        )
        self.add_other_options()
        self.add_options("overwrite", "out")
        # The dialog would otherwise start at the least pixel size.
        self.parameterDefinition("RESOLUTION").setGuiDefaultValueOverride(0.5)
        self.parameterDefinition("TILE").setMinimum(_LEAST_TILE)

    def execute(self, request: Request) -> Parameters:
        saved = decode(CardResult, run_job(self.read_job(request), request.feedback))
        return {"OUTPUT": saved.path}

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        remember_model(self.results["OUTPUT"])
        return self.results


class FeaturesAlgorithm(JobAlgorithm[FeaturesJob]):
    job_type = FeaturesJob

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
        self.add_options("model")
        self.add(
            QgsProcessingParameterPoint("CENTRE", tr("Centre of the tile"), optional=True),
            tr("If not set, the middle of the image. A product always gives its middle."),
        )
        self.add_other_options()
        self.add_load()
        self.add_options("out")

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._imagery = Imagery.read(self, parameters, context)
        if len(self._imagery) > 1:
            raise QgsProcessingException(tr("Feature maps are of one image. Choose only one."))
        self._centre = None
        if is_set(parameters, "CENTRE") and self._imagery.layers:
            crs = self._imagery.layers[0].crs
            point = self.parameterAsPoint(parameters, "CENTRE", context, crs)
            self._centre = QgsReferencedPointXY(point, crs)

    def execute(self, request: Request) -> Parameters:
        context, feedback = request.context, request.feedback
        job = self.read_job(request, images=())
        images = self._imagery.images(self._bounds(), request.folder, context, feedback, job.model)
        job = replace(job, images=images, centre=self._centre_in(images[0], context))
        return {"OUTPUT": decode(FeatureMaps, run_job(job, feedback)).path}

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


class SuggestAlgorithm(JobAlgorithm[SuggestJob]):
    job_type = SuggestJob

    def name(self) -> str:
        return "suggest"

    def displayName(self) -> str:
        return tr("Suggest where to label")

    def tags(self) -> list[str]:
        return tr("labels,training,cluster,k-means,t-sne").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Groups the imagery's tiles by how they look, and picks a typical one from each "
            "group, so that a few labels cover every kind of ground.\n"
            "Each tile has its rank, its cluster, and the share of the imagery that is like it. "
            "A t-SNE picture of the groups is saved beside them.\n"
            "It needs the backend's training tier."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_imagery(self, tr("The raster layers that you mean to label."))
        self.add_options("count")
        self.add(
            QgsProcessingParameterExtent("EXTENT", tr("Extent of web layers"), optional=True),
            tr("How much to copy of a layer that only QGIS can read. Files are read whole."),
            advanced=True,
        )
        self.add_other_options()
        self.add_load()
        self.add_options("out")
        self.addOutput(QgsProcessingOutputFile("PICTURE", tr("t-SNE picture")))
        self.addOutput(QgsProcessingOutputNumber("TILES", tr("Number of tiles")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._imagery = Imagery.read(self, parameters, context)
        self._bounds = None
        if is_set(parameters, "EXTENT"):
            self._bounds = QgsReferencedRectangle(
                self.parameterAsExtent(parameters, "EXTENT", context),
                self.parameterAsExtentCrs(parameters, "EXTENT", context),
            )

    def execute(self, request: Request) -> Parameters:
        require(TRAINING)
        images = self._imagery.images(
            self._bounds, request.folder, request.context, request.feedback
        )
        job = self.read_job(request, images=images)
        tiles = decode(SuggestResult, run_job(job, request.feedback))
        return {"OUTPUT": tiles.path, "PICTURE": tiles.picture, "TILES": tiles.count}

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        placed = all(layer.crs.isValid() for layer in self._imagery.layers)
        add_suggestions(project, Path(self.results["OUTPUT"]), placed)
