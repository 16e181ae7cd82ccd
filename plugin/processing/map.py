"""coppice:map"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsReferencedRectangle,
)

from ...backend.contract.errors import CancelledError
from ...backend.contract.jobs import MapJob
from ..layers.results import add_group, save_styles
from ..runtime.tiers import require, tier_for
from ..sources.area import Area
from ..wording import tr
from .balance import with_balance
from .base import CoppiceAlgorithm, Parameters, is_set
from .imagery import Imagery
from .map_outputs import declare_outputs, log_summary, outputs_of
from .map_parameters import declare
from .relay import run_job
from .scheduler import scheduler
from .scratch import is_temporary, scratch_folder
from .unfinished import COPIES, TILES, delete, delete_if_empty, folder_for_copies, left_in


class MapAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "map"

    def displayName(self) -> str:
        return tr("Map vegetation, clearing and regrowth")

    def tags(self) -> list[str]:
        return tr("forest,trees,deforestation,felling,change,sentinel,landsat,drone").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Maps woody vegetation for each date, and clearing and regrowth between each date and "
            "the next, from drone, aerial, Sentinel-2, Landsat or PlanetScope imagery.\n"
            "Images are ordered by date. If one has no date they are taken as given, earliest "
            "first, layers before products. Web layers need an area or an extent.\n"
            "Given a folder of scenes and a range of years, it picks one clear scene a year. Three "
            "or more dates also give when each place was cleared and regrew, and a chart.\n"
            "The output folder gets a mask for each layer (1 yes, 0 no, 255 not assessed), its "
            "confidence, a GeoPackage of patches, and summary.json with the hectares. Cloud, "
            "shadow, snow and missing data are not assessed, and never count as change."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare(self)
        declare_outputs(self)

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._imagery = Imagery.read(self, parameters, context)
        self._area = self._read_area(parameters, context)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        job = replace(self.settings(parameters, context), scheduler=scheduler())
        self._summary = self.map(job, self._area, context, feedback)
        log_summary(self._summary, feedback)
        save_styles(Path(job.out), self._summary)
        return outputs_of(Path(job.out), self._summary)

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        folder = Path(self.results["OUTPUT"])
        add_group(project, folder, self._summary)
        if is_temporary(folder):
            feedback.pushWarning(
                tr("These layers are temporary. To keep a result, choose an output folder.")
            )

    def map(
        self,
        job: MapJob,
        area: Area | None,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, Any]:
        """Gives the summary. A run that is stopped leaves only what another can go on from."""
        require(tier_for(job))
        out = Path(job.out)
        is_new = not os.path.exists(out)  # noqa: PTH110 (Path's raises if it is forbidden)
        earlier, can_resume = left_in(out, TILES), not (is_new and is_temporary(out))
        try:
            with scratch_folder() as folder, folder_for_copies(job, folder) as copies:
                bounds = None
                if area is not None:
                    path, bounds = area.write(folder, feedback)
                    job = replace(job, area=str(path))
                images = self._imagery.images(bounds, copies, context, feedback, job.model)
                # The next run makes its own copies, so tiles from these would not be recognised.
                can_resume &= not any(copies in Path(image.source).parents for image in images)
                summary = run_job(replace(job, images=images), feedback)
        except (CancelledError, QgsProcessingException):
            if not can_resume:
                delete(left_in(out, TILES) - earlier)
            if is_new:
                delete_if_empty(out)
            raise
        delete(left_in(out, COPIES))  # from a run during which QGIS was killed
        return summary

    def _read_area(self, parameters: Parameters, context: QgsProcessingContext) -> Area | None:
        layers = self._imagery.layers
        if is_set(parameters, "AREA") and is_set(parameters, "EXTENT"):
            raise QgsProcessingException(tr("Give an area or an extent, not both."))
        if (polygons := self.features(parameters, "AREA", context)) is not None:
            area = Area(polygons.geometries(), polygons.crs)
            # With no CRS it is in the imagery's coordinates, which a copy through QGIS changes.
            if layers and not area.crs.isValid():
                return replace(area, crs=layers[0].crs)
            return area
        if is_set(parameters, "EXTENT"):
            extent = self.extent(parameters, context)
            return Area.from_extent(extent, extent.crs())
        return None

    def extent(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> QgsReferencedRectangle:
        layers, crs = self._imagery.layers, self.parameterAsExtentCrs(parameters, "EXTENT", context)
        # QGIS draws imagery with no CRS in its own coordinates, whatever the map's CRS.
        if layers and not any(layer.crs.isValid() for layer in layers):
            crs = QgsCoordinateReferenceSystem()
        return QgsReferencedRectangle(self.parameterAsExtent(parameters, "EXTENT", context), crs)

    def settings(self, parameters: Parameters, context: QgsProcessingContext) -> MapJob:
        threads = self.optional_number(parameters, "THREADS", context)
        job = MapJob(
            images=(),
            out=self.output_path(parameters, context),
            model=self.parameterAsString(parameters, "MODEL", context),
            classes=self.optional_text(parameters, "CLASSES", context),
            resolution=self.optional_number(parameters, "RESOLUTION", context),
            min_area=self.optional_number(parameters, "MIN_AREA", context),
            green_up_years=self.parameterAsDouble(parameters, "GREEN_UP_YEARS", context),
            years=self.parameterAsString(parameters, "YEARS", context).strip() or None,
            clouds=self.parameterAsEnumString(parameters, "CLOUDS", context),
            device=self.parameterAsEnumString(parameters, "DEVICE", context),
            threads=None if threads is None else round(threads),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
        return with_balance(job, self, parameters, context)
