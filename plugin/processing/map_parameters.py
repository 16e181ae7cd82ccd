"""The parameters of coppice:map. The dock takes its labels, tips and limits from them."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...backend.jobs import CLOUD_TESTS, DEVICES, MapJob
from ..wording import tr
from .base import CoppiceAlgorithm
from .discreet import FeaturesParameter, LayersParameter, PathsParameter

DATE_SEPARATOR = ","
BANDS_SEPARATOR = ";"


def declare(algorithm: CoppiceAlgorithm) -> None:
    _declare_imagery(algorithm)
    _declare_settings(algorithm)
    algorithm.add(
        QgsProcessingParameterBoolean("OVERWRITE", tr("Replace earlier results"), MapJob.overwrite),
        tr("Without this, a folder that already holds a result is refused."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterBoolean("LOAD", tr("Add the layers to the project"), True),
        tr("As one styled group."),
    )
    algorithm.add(
        QgsProcessingParameterFolderDestination("OUTPUT", tr("Output folder")),
        tr("Gets the masks, their confidence, the patches and summary.json."),
    )


def _declare_imagery(algorithm: CoppiceAlgorithm) -> None:
    kinds = QgsProcessing.SourceType
    algorithm.add(
        LayersParameter("IMAGES", tr("Images"), kinds.TypeRaster, optional=True),
        tr("Raster layers of one or more dates. Those that share a date are mosaicked."),
    )
    algorithm.add(
        PathsParameter("PRODUCTS", tr("Products, one path a line"), multiLine=True, optional=True),
        tr(
            "Sentinel-2 SAFE folders or ZIPs, Landsat or PlanetScope folders, folders with one "
            "file a band, or folders of orthophoto sheets."
        ),
    )
    algorithm.add(
        QgsProcessingParameterString("DATES", tr("Dates"), optional=True),
        tr(
            "One for each image, then each product, as in 2018-07-01,,2020. An empty one keeps "
            "the date that the file gives."
        ),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterString("BANDS", tr("Bands"), optional=True),
        tr(
            "In file order, as in blue,green,red,nir, with - for a band to skip. Give one list "
            "for all, or one for each image and product with semicolons between."
        ),
        rare=True,
    )
    algorithm.add(
        FeaturesParameter("AREA", tr("Area"), [kinds.TypeVectorPolygon], optional=True),
        tr("Map only within these polygons."),
    )
    algorithm.add(
        QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True),
        tr("Map only within this rectangle, in place of an area."),
    )


def _declare_settings(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        QgsProcessingParameterString("MODEL", tr("Model"), MapJob.model),
        tr("auto, the name of a bundled model, or the path of a model file."),
    )
    algorithm.add(
        _number("MIN_AREA", tr("Minimum patch (ha)"), MapJob.min_area, 0),
        tr("Smaller patches are left out. If not set, a few of the model's pixels."),
    )
    algorithm.add(
        _number("RESOLUTION", tr("Pixel size (m)"), MapJob.resolution, 0.001),
        tr("Only for imagery with no georeference."),
        rare=True,
    )
    algorithm.add(
        _number("GREEN_UP_YEARS", tr("Years for regrowth"), MapJob.green_up_years, 0),
        tr("New cover between dates closer than this is called green-up, not regrowth."),
        rare=True,
    )
    algorithm.add(
        _choice("CLOUDS", tr("Cloud test"), CLOUD_TESTS, MapJob.clouds),
        tr("OmniCloudMask needs the backend's training tier."),
        rare=True,
    )
    algorithm.add(
        _choice("DEVICE", tr("Device"), DEVICES, MapJob.device),
        tr("cuda needs an NVIDIA card and a backend with onnxruntime-gpu."),
        rare=True,
    )
    threads = _number("THREADS", tr("Threads"), MapJob.threads, 1)
    threads.setDataType(QgsProcessingParameterNumber.Type.Integer)
    algorithm.add(threads, tr("If not set, one for each core."), rare=True)


def _number(
    name: str, label: str, default: float | None, minimum: float
) -> QgsProcessingParameterNumber:
    double = QgsProcessingParameterNumber.Type.Double
    return QgsProcessingParameterNumber(name, label, double, default, default is None, minimum)


def _choice(
    name: str, label: str, options: tuple[str, ...], default: str
) -> QgsProcessingParameterEnum:
    return QgsProcessingParameterEnum(
        name, label, list(options), defaultValue=default, usesStaticStrings=True
    )
