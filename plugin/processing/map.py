"""coppice:map"""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputMultipleLayers,
    QgsProcessingOutputNumber,
    QgsProcessingOutputRasterLayer,
)

from ...backend.errors import CancelledError
from ...backend.jobs import MapJob
from ..results.group import add_group, save_styles
from ..results.names import by_kind, kind_names, layer_name, when_names
from ..runtime.tiers import require, tier_for
from ..sources.area import Area
from ..wording import hectares, percent, tr
from .balance import with_balance
from .base import CoppiceAlgorithm, Parameters, is_set, is_temporary, scratch_folder
from .imagery import Imagery
from .map_parameters import declare
from .relay import run_job

_WHEN = {"clearing": "WHEN_CLEARED", "regrowth": "WHEN_REGROWN"}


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
        self.addOutput(QgsProcessingOutputFile("SUMMARY", tr("Summary")))
        self.addOutput(QgsProcessingOutputFile("PATCHES", tr("Patches")))
        self.addOutput(QgsProcessingOutputMultipleLayers("MASKS", tr("Every mask")))
        for kind, name in kind_names().items():
            mask, area = tr("{kind}, latest"), tr("{kind}, latest, in hectares")
            self.addOutput(QgsProcessingOutputRasterLayer(kind.upper(), mask.format(kind=name)))
            self.addOutput(
                QgsProcessingOutputNumber(f"{kind.upper()}_HECTARES", area.format(kind=name))
            )
        for kind, name in when_names().items():
            self.addOutput(QgsProcessingOutputRasterLayer(_WHEN[kind], name))
        self.addOutput(QgsProcessingOutputFile("CHART", tr("Hectares by year")))
        self.addOutput(QgsProcessingOutputNumber("ALPHA_USED", tr("The alpha that was used")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._imagery = Imagery.read(self, parameters, context)
        self._area = self._read_area(parameters, context)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        job = with_balance(self._read_settings(parameters, context), self, parameters, context)
        require(tier_for(job))
        with scratch_folder() as folder:
            bounds = None
            if self._area is not None:
                area, bounds = self._area.write(folder, feedback)
                job = replace(job, area=str(area))
            images = self._imagery.images(bounds, folder, context, feedback, job.model)
            self._summary = _run(replace(job, images=images), feedback)

        self._folder = Path(job.out)
        self._load = self.parameterAsBoolean(parameters, "LOAD", context)
        _log(self._summary, feedback)
        save_styles(self._folder, self._summary)
        return self._outputs()

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self._load and (project := self.open_project(context)) is not None:
            add_group(project, self._folder, self._summary)
            if is_temporary(self._folder):
                feedback.pushWarning(
                    tr("These layers are temporary. To keep a result, choose an output folder.")
                )
        return self._outputs()

    def _outputs(self) -> Parameters:
        outputs: Parameters = {
            "OUTPUT": str(self._folder),
            "SUMMARY": str(self._folder / "summary.json"),
            "PATCHES": str(self._folder / self._summary["patches"]),
            "MASKS": [str(self._folder / entry["path"]) for entry in self._summary["layers"]],
            "ALPHA_USED": self._summary["alpha"],
        }
        if series := self._summary["series"]:
            for key, name in {**_WHEN, "chart": "CHART"}.items():
                outputs[name] = str(self._folder / series[key])
        for kind, entries in by_kind(self._summary).items():
            outputs[kind.upper()] = str(self._folder / entries[-1]["path"])
            outputs[f"{kind.upper()}_HECTARES"] = entries[-1]["hectares"]
        return outputs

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
            crs = self.parameterAsExtentCrs(parameters, "EXTENT", context)
            # QGIS draws imagery with no CRS in its own coordinates, whatever the map's CRS.
            if layers and not any(layer.crs.isValid() for layer in layers):
                crs = QgsCoordinateReferenceSystem()
            return Area.from_extent(self.parameterAsExtent(parameters, "EXTENT", context), crs)
        return None

    def _read_settings(self, parameters: Parameters, context: QgsProcessingContext) -> MapJob:
        threads = self.optional_number(parameters, "THREADS", context)
        return MapJob(
            images=(),
            out=self.output_path(parameters, context),
            model=self.parameterAsString(parameters, "MODEL", context),
            resolution=self.optional_number(parameters, "RESOLUTION", context),
            min_area=self.optional_number(parameters, "MIN_AREA", context),
            green_up_years=self.parameterAsDouble(parameters, "GREEN_UP_YEARS", context),
            years=self.parameterAsString(parameters, "YEARS", context).strip() or None,
            clouds=self.parameterAsEnumString(parameters, "CLOUDS", context),
            device=self.parameterAsEnumString(parameters, "DEVICE", context),
            threads=None if threads is None else round(threads),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )


def _log(summary: dict[str, Any], feedback: QgsProcessingFeedback) -> None:
    for scene in summary["choice"] or []:
        if scene["chosen"]:
            line = tr("Chosen: {name}, of {date}, with {share} of the area clear")
            feedback.pushInfo(line.format(share=percent(scene["clear"]), **scene))
    for entry in summary["layers"]:
        line = tr("{layer}: {hectares} ha")
        feedback.pushInfo(
            line.format(layer=layer_name(entry), hectares=hectares(entry["hectares"]))
        )


def _run(job: MapJob, feedback: QgsProcessingFeedback) -> dict[str, Any]:
    is_new = not os.path.exists(job.out)  # noqa: PTH110 (Path's raises if it is forbidden)
    try:
        return run_job(job, feedback)
    except (CancelledError, QgsProcessingException):
        if is_new:
            with suppress(OSError):
                Path(job.out).rmdir()  # a killed backend leaves it, empty
        raise
