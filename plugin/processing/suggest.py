"""coppice:suggest"""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFileDestination,
    QgsProject,
    QgsReferencedRectangle,
)

from ...backend.contract.jobs import SuggestJob
from ..layers.training import add_suggestions
from ..runtime.pins import TRAINING
from ..runtime.tiers import require
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .imagery import Imagery, declare_imagery
from .parameters import declare_load, declare_resolution, declare_seed, whole_number
from .relay import run_job
from .scratch import scratch_folder


class SuggestAlgorithm(CoppiceAlgorithm):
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
        self.add(
            whole_number("COUNT", tr("Tiles to suggest"), SuggestJob.count, 1),
            tr("Small imagery may give fewer."),
        )
        self.add(
            QgsProcessingParameterExtent("EXTENT", tr("Extent of web layers"), optional=True),
            tr("How much to copy of a layer that only QGIS can read. Files are read whole."),
            rare=True,
        )
        declare_resolution(self)
        declare_seed(self, SuggestJob.seed)
        declare_load(self)
        self.add(
            QgsProcessingParameterFileDestination(
                "OUTPUT", tr("Suggested tiles"), tr("GeoPackages (*.gpkg)")
            ),
            tr("The picture is saved beside this file."),
        )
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

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        require(TRAINING)
        with scratch_folder() as folder:
            job = SuggestJob(
                images=self._imagery.images(self._bounds, folder, context, feedback),
                out=self.output_path(parameters, context),
                count=self.parameterAsInt(parameters, "COUNT", context),
                resolution=self.optional_number(parameters, "RESOLUTION", context),
                seed=self.parameterAsInt(parameters, "SEED", context),
            )
            result = run_job(job, feedback)
        return {"OUTPUT": result["path"], "PICTURE": result["picture"], "TILES": result["count"]}

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        placed = all(layer.crs.isValid() for layer in self._imagery.layers)
        add_suggestions(project, Path(self.results["OUTPUT"]), placed)
