"""coppice:map"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
    QgsProcessingParameterExtent,
    QgsProcessingParameterNumber,
    QgsProject,
    QgsReferencedRectangle,
)

from ...backend.contract.codec import decode
from ...backend.contract.errors import CancelledError
from ...backend.contract.jobs import MapJob
from ...backend.contract.kinds import CLEARING, KINDS, REGROWTH
from ...backend.contract.results.summary import SUMMARY, Summary
from ..layers.names import by_kind, kind_name, layer_name, timeline_name, why_not_assessed
from ..layers.results import add_map_result, save_styles
from ..runtime.environment import require, tier_for
from ..sources.vectors import AreaPolygons
from ..wording import hectares, tr
from .base import Parameters, is_set
from .feedback import run_job
from .imagery import Imagery, declare_imagery
from .options import JobAlgorithm, Request
from .scheduler import scheduler
from .scratch import is_temporary
from .unfinished import COPIES, TILES, delete, delete_if_empty, folder_for_copies, left_in

_MEASURED = ("MEASURED_PRECISION", "MEASURED_RECALL")
_TIMELINE_OUTPUTS = {CLEARING: "WHEN_CLEARED", REGROWTH: "WHEN_REGROWN"}


class MapAlgorithm(JobAlgorithm[MapJob]):
    job_type = MapJob
    own_inputs = ("area",)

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
            "Every scene is used where it is clear, and a long series is reported by year. Three "
            "or more dates also give when each place was cleared and regrew, and a chart.\n"
            "The output folder gets a mask for each layer (1 yes, 0 no, 255 not assessed), its "
            "confidence, a GeoPackage of patches, and summary.json with the hectares. Cloud, "
            "shadow, snow and missing data are not assessed, and never count as change."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_imagery(
            self, tr("Raster layers of one or more dates. Those that share a date are mosaicked.")
        )
        self.add_options("years", "area")
        self.add(
            QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True),
            tr("Map only within this rectangle, in place of an area."),
        )
        self.add_options("model", "classes", "alpha", "precision", "recall", "beta")
        self._add_measured()
        self.add_options("min_area")
        self.add_other_options()
        self.add_options("overwrite")
        self.add_load()
        self.add_options("out")
        self._add_outputs()

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._imagery = Imagery.read(self, parameters, context)
        self._area = self._read_area(parameters, context)

    def execute(self, request: Request) -> Parameters:
        job = replace(self.read_settings(request), scheduler=scheduler())
        self._summary = self.map(job, self._area, request)
        _log_summary(self._summary, request.feedback)
        save_styles(Path(job.out), self._summary)
        return _outputs(Path(job.out), self._summary)

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        folder = Path(self.results["OUTPUT"])
        add_map_result(project, folder, self._summary)
        if is_temporary(folder):
            feedback.pushWarning(
                tr("These layers are temporary. To keep a result, choose an output folder.")
            )

    def read_settings(self, request: Request) -> MapJob:
        """The job without its images and its area, which `map` gives it."""
        scores = [
            self.optional_number(request.parameters, name, request.context) for name in _MEASURED
        ]
        measured = tuple(score for score in scores if score is not None)
        return self.read_job(request, images=(), measured=measured or None)

    def map(self, job: MapJob, area: AreaPolygons | None, request: Request) -> Summary:
        """A run that is stopped leaves only the tiles that another can resume from."""
        require(tier_for(job))
        out, feedback = Path(job.out), request.feedback
        is_new = not os.path.exists(out)  # noqa: PTH110 (Path's raises if it is forbidden)
        earlier_tiles = left_in(out, TILES)
        can_resume = not (is_new and is_temporary(out))
        try:
            with folder_for_copies(job, request.folder) as copies:
                bounds = None
                if area is not None:
                    path, bounds = area.write(request.folder, feedback)
                    job = replace(job, area=str(path))
                images = self._imagery.images(bounds, copies, request.context, feedback, job.model)
                # The next run makes its own copies, so tiles from these would not be recognised.
                if any(copies in Path(image.source).parents for image in images):
                    can_resume = False
                result = run_job(replace(job, images=images), feedback)
        except (CancelledError, QgsProcessingException):
            if not can_resume:
                delete(left_in(out, TILES) - earlier_tiles)
            if is_new:
                delete_if_empty(out)
            raise
        delete(left_in(out, COPIES))  # from a run during which QGIS was killed
        return decode(Summary, result)

    def extent(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> QgsReferencedRectangle:
        layers, crs = self._imagery.layers, self.parameterAsExtentCrs(parameters, "EXTENT", context)
        # QGIS draws imagery with no CRS in its own coordinates, whatever the map's CRS.
        if layers and not any(layer.crs.isValid() for layer in layers):
            crs = QgsCoordinateReferenceSystem()
        return QgsReferencedRectangle(self.parameterAsExtent(parameters, "EXTENT", context), crs)

    def _read_area(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> AreaPolygons | None:
        layers = self._imagery.layers
        if is_set(parameters, "AREA") and is_set(parameters, "EXTENT"):
            raise QgsProcessingException(tr("Give an area or an extent, not both."))
        if (polygons := self.features(parameters, "AREA", context)) is not None:
            area = AreaPolygons(polygons.geometries(), polygons.crs)
            # With no CRS it is in the imagery's coordinates, which a copy through QGIS changes.
            if layers and not area.crs.isValid():
                return replace(area, crs=layers[0].crs)
            return area
        if is_set(parameters, "EXTENT"):
            extent = self.extent(parameters, context)
            return AreaPolygons.from_extent(extent, extent.crs())
        return None

    def _add_measured(self) -> None:
        """The job's one pair of scores is two parameters."""
        labels = (tr("Your own precision at alpha 1"), tr("Your own recall at alpha 1"))
        double = QgsProcessingParameterNumber.Type.Double
        for name, label in zip(_MEASURED, labels):
            self.add(
                QgsProcessingParameterNumber(
                    name, label, double, optional=True, minValue=0.01, maxValue=0.99
                ),
                tr(
                    "As you measured it on your own ground, to choose alpha by. "
                    "Give both or neither."
                ),
                advanced=True,
            )

    def _add_outputs(self) -> None:
        add = self.addOutput
        add(QgsProcessingOutputFile("SUMMARY", tr("Summary")))
        add(QgsProcessingOutputFile("PATCHES", tr("Patches")))
        add(QgsProcessingOutputMultipleLayers("MASKS", tr("Every mask")))
        mask, area = tr("{kind}, latest"), tr("{kind}, latest, in hectares")
        for kind in KINDS:
            name = kind_name(kind)
            add(QgsProcessingOutputRasterLayer(kind.upper(), mask.format(kind=name)))
            add(QgsProcessingOutputNumber(f"{kind.upper()}_HECTARES", area.format(kind=name)))
        for kind, output in _TIMELINE_OUTPUTS.items():
            add(QgsProcessingOutputRasterLayer(output, timeline_name(kind)))
        add(QgsProcessingOutputFile("CHART", tr("Hectares by year")))
        add(QgsProcessingOutputNumber("ALPHA_USED", tr("The alpha that was used")))


def _outputs(folder: Path, summary: Summary) -> Parameters:
    outputs: Parameters = {
        "OUTPUT": str(folder),
        "SUMMARY": str(folder / SUMMARY),
        "PATCHES": str(folder / summary.patches),
        "MASKS": [str(folder / layer.path) for layer in summary.layers],
        "ALPHA_USED": summary.alpha,
    }
    if summary.series is not None:
        outputs[_TIMELINE_OUTPUTS[CLEARING]] = str(folder / summary.series.clearing)
        outputs[_TIMELINE_OUTPUTS[REGROWTH]] = str(folder / summary.series.regrowth)
        outputs["CHART"] = str(folder / summary.series.chart)
    for kind, layers in by_kind(summary.layers).items():
        latest = layers[-1]
        outputs[kind.upper()] = str(folder / latest.path)
        outputs[f"{kind.upper()}_HECTARES"] = latest.hectares
    return outputs


def _log_summary(summary: Summary, feedback: QgsProcessingFeedback) -> None:
    for layer in summary.layers:
        line = tr("{layer}: {hectares} ha")
        line = line.format(layer=layer_name(layer), hectares=hectares(layer.hectares))
        if why := why_not_assessed(layer):
            line = tr("{figure}. Not assessed: {reasons}").format(figure=line, reasons=why)
        feedback.pushInfo(line)
