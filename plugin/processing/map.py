"""coppice:map"""

from __future__ import annotations

import os
import tempfile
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
    QgsProcessingUtils,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QThread

from ...backend.errors import CancelledError
from ...backend.jobs import Image, MapJob
from ..credentials import redact
from ..results.group import add_group, save_styles
from ..results.names import by_kind, kind_names, layer_name
from ..runtime.environment import backend_python
from ..runtime.pins import MAPPING, TRAINING
from ..runtime.workers import WORKERS
from ..sources.area import Area
from ..sources.images import layer_images
from ..sources.layers import LayerCopy
from ..wording import hectares, tr
from .base import CoppiceAlgorithm, Parameters
from .discreet import by_id
from .map_parameters import BANDS_SEPARATOR, DATE_SEPARATOR, declare
from .relay import Relay


def tier_for(clouds: str) -> str:
    return TRAINING if clouds == "omnicloudmask" else MAPPING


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

    def preprocessParameters(self, parameters: Parameters) -> Parameters:
        """QGIS 3.22's batch dialog logs what this returns, as it is."""
        return {name: by_id(value) for name, value in parameters.items()}

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """On the main thread: copy what is needed of the layers, which may then be removed."""
        self._layers = self._read_layers(parameters, context)
        self._area = self._read_area(parameters, context)
        return True

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        job = self._read_settings(parameters, context)
        products = self._read_products(parameters, context)
        stated = self._read_dates_and_bands(parameters, context, len(self._layers) + len(products))
        if tier_for(job.clouds) == TRAINING and backend_python(TRAINING) is None:
            raise QgsProcessingException(
                tr(
                    "OmniCloudMask needs the backend's training tier. Run 'Install the backend' "
                    "with that tier, or use the built-in cloud test."
                )
            )

        with tempfile.TemporaryDirectory(dir=QgsProcessingUtils.tempFolder()) as temporary:
            bounds = None
            if self._area is not None:
                area, bounds = self._area.write(Path(temporary), feedback)
                job = replace(job, area=str(area))
            images = layer_images(
                self._layers,
                bounds,
                job.model,
                Path(temporary),
                context.transformContext(),
                feedback,
            )
            stated_images = tuple(
                replace(image, date=date, bands=bands)
                for image, (date, bands) in zip(images + products, stated)
            )
            job = replace(job, images=stated_images)
            self._summary = _run(job, feedback)

        self._folder = Path(job.out)
        self._load = self.parameterAsBoolean(parameters, "LOAD", context)
        for entry in self._summary["layers"]:
            line = tr("{layer}: {hectares} ha")
            feedback.pushInfo(
                line.format(layer=layer_name(entry), hectares=hectares(entry["hectares"]))
            )
        save_styles(self._folder, self._summary)
        return self._outputs()

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        project = context.project()
        # Older QGIS calls this from a model's thread, which must leave the project alone.
        if self._load and project is not None and project.thread() == QThread.currentThread():
            add_group(project, self._folder, self._summary)
            if Path(QgsProcessingUtils.tempFolder()) in self._folder.parents:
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
        }
        for kind, entries in by_kind(self._summary).items():
            outputs[kind.upper()] = str(self._folder / entries[-1]["path"])
            outputs[f"{kind.upper()}_HECTARES"] = entries[-1]["hectares"]
        return outputs

    def _read_layers(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> list[LayerCopy]:
        given = parameters.get("IMAGES") or []
        copies = []
        # One at a time, because QGIS drops from a list whatever it can't open.
        for value in given if isinstance(given, list) else [given]:
            layers = self.parameterAsLayerList({"IMAGES": value}, "IMAGES", context)
            if not layers or not all(
                isinstance(layer, QgsRasterLayer) and layer.isValid() for layer in layers
            ):
                raise QgsProcessingException(
                    tr(
                        "QGIS cannot open {image} as a raster. Check that it is still there. "
                        "Product folders and ZIPs go under Products."
                    ).format(image=redact(layers[0].name() if layers else str(value)))
                )
            copies += [LayerCopy.of(layer) for layer in layers]
        return copies

    def _read_area(self, parameters: Parameters, context: QgsProcessingContext) -> Area | None:
        if _is_set(parameters, "AREA") and _is_set(parameters, "EXTENT"):
            raise QgsProcessingException(tr("Give an area or an extent, not both."))
        if _is_set(parameters, "AREA"):
            source = self.parameterAsSource(parameters, "AREA", context)
            if source is None:
                raise QgsProcessingException(tr("QGIS cannot open the area layer."))
            area = Area.from_source(source)
            # With no CRS it is in the imagery's coordinates, which a copy through QGIS changes.
            if self._layers and not area.crs.isValid():
                return replace(area, crs=self._layers[0].crs)
            return area
        if _is_set(parameters, "EXTENT"):
            crs = self.parameterAsExtentCrs(parameters, "EXTENT", context)
            # QGIS draws imagery with no CRS in its own coordinates, whatever the map's CRS.
            if self._layers and not any(layer.crs.isValid() for layer in self._layers):
                crs = QgsCoordinateReferenceSystem()
            return Area.from_extent(self.parameterAsExtent(parameters, "EXTENT", context), crs)
        return None

    def _read_products(self, parameters: Parameters, context: QgsProcessingContext) -> list[Image]:
        lines = parameters.get("PRODUCTS")  # a list, if qgis_process is given it twice
        if not isinstance(lines, list):
            lines = self.parameterAsString(parameters, "PRODUCTS", context).splitlines()
        # Windows Explorer's "Copy as path" adds the quotes.
        return [Image(line.strip().strip('"')) for line in lines if line.strip()]

    def _read_dates_and_bands(
        self, parameters: Parameters, context: QgsProcessingContext, count: int
    ) -> list[tuple[str | None, str | None]]:
        if count == 0:
            raise QgsProcessingException(tr("Choose at least one image or product."))
        dates = self.parameterAsString(parameters, "DATES", context).split(DATE_SEPARATOR)
        bands = self.parameterAsString(parameters, "BANDS", context).split(BANDS_SEPARATOR)
        dates = dates * count if dates == [""] else dates
        bands = bands * count if len(bands) == 1 else bands
        for name, given in (("DATES", dates), ("BANDS", bands)):
            if len(given) != count:
                raise QgsProcessingException(
                    tr(
                        "{parameter}: {given} given for {count} images. Give one for each image, "
                        "then one for each product; any may be empty."
                    ).format(
                        parameter=self.parameterDefinition(name).description(),
                        given=len(given),
                        count=count,
                    )
                )
        return [(date.strip() or None, names.strip() or None) for date, names in zip(dates, bands)]

    def _read_settings(self, parameters: Parameters, context: QgsProcessingContext) -> MapJob:
        def optional(name: str, read: Any) -> Any:
            return read(parameters, name, context) if _is_set(parameters, name) else None

        return MapJob(
            images=(),
            out=str(Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()),
            model=self.parameterAsString(parameters, "MODEL", context),
            resolution=optional("RESOLUTION", self.parameterAsDouble),
            min_area=optional("MIN_AREA", self.parameterAsDouble),
            green_up_years=self.parameterAsDouble(parameters, "GREEN_UP_YEARS", context),
            clouds=self.parameterAsEnumString(parameters, "CLOUDS", context),
            device=self.parameterAsEnumString(parameters, "DEVICE", context),
            threads=optional("THREADS", self.parameterAsInt),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )


def _run(job: MapJob, feedback: QgsProcessingFeedback) -> dict[str, Any]:
    is_new = not os.path.exists(job.out)  # noqa: PTH110 (Path's raises if it is forbidden)
    try:
        return WORKERS.run(job, Relay(feedback), feedback.isCanceled)
    except (CancelledError, QgsProcessingException):
        if is_new:
            with suppress(OSError):
                Path(job.out).rmdir()  # a killed backend leaves it, empty
        raise


def _is_set(parameters: Parameters, name: str) -> bool:
    value = parameters.get(name)
    return not (value is None or str(value) in ("", "NULL"))  # Qt 5 has a null of its own
