"""The parameters of coppice:map. The dock takes its labels, tips and limits from them."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterString,
)

from ...backend.contract.jobs import CLOUD_TESTS, DEVICES, ENGINES, MapJob
from ..wording import tr
from .balance import declare_balance
from .base import CoppiceAlgorithm
from .discreet import FeaturesParameter
from .imagery import declare_imagery
from .parameters import (
    choice,
    declare_load,
    declare_model,
    declare_resolution,
    number,
    whole_number,
)


def declare(algorithm: CoppiceAlgorithm) -> None:
    declare_imagery(
        algorithm, tr("Raster layers of one or more dates. Those that share a date are mosaicked.")
    )
    algorithm.add(
        QgsProcessingParameterString("YEARS", tr("Best scene a year, for"), optional=True),
        tr(
            "As 2016-2021, or 2019. Of all the images, one a year is mapped: those that are clear "
            "over the area, and from the same season. If not set, every image is mapped."
        ),
    )
    _declare_area(algorithm)
    _declare_settings(algorithm)
    algorithm.add(
        QgsProcessingParameterBoolean("OVERWRITE", tr("Replace earlier results"), MapJob.overwrite),
        tr("Without this, a folder that already holds a result is refused."),
        rare=True,
    )
    declare_load(algorithm)
    algorithm.add(
        QgsProcessingParameterFolderDestination("OUTPUT", tr("Output folder")),
        tr("Gets the masks, their confidence, the patches and summary.json."),
    )


def _declare_area(algorithm: CoppiceAlgorithm) -> None:
    kinds = QgsProcessing.SourceType
    algorithm.add(
        FeaturesParameter("AREA", tr("Area"), [kinds.TypeVectorPolygon], optional=True),
        tr("Map only within these polygons."),
    )
    algorithm.add(
        QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True),
        tr("Map only within this rectangle, in place of an area."),
    )


def _declare_settings(algorithm: CoppiceAlgorithm) -> None:
    declare_model(algorithm)
    algorithm.add(
        QgsProcessingParameterString("CLASSES", tr("Classes that are vegetation"), optional=True),
        tr(
            "Only for a Deepness model: names or numbers, separated by commas. If not set, those "
            "with names such as tree, forest or woodland."
        ),
        rare=True,
    )
    declare_balance(algorithm)
    algorithm.add(
        number("MIN_AREA", tr("Minimum patch (ha)"), MapJob.min_area, 0),
        tr("Smaller patches are left out. If not set, a few of the model's pixels."),
    )
    declare_resolution(algorithm)
    algorithm.add(
        number("GREEN_UP_YEARS", tr("Years for regrowth"), MapJob.green_up_years, 0),
        tr("New cover between dates closer than this is called green-up, not regrowth."),
        rare=True,
    )
    algorithm.add(
        choice("CLOUDS", tr("Cloud test"), CLOUD_TESTS, MapJob.clouds),
        tr("OmniCloudMask needs the backend's training tier."),
        rare=True,
    )
    algorithm.add(
        choice("DEVICE", tr("Device"), DEVICES + ENGINES, MapJob.device),
        tr("cuda needs an NVIDIA card and a backend with onnxruntime-gpu."),
        rare=True,
    )
    threads = whole_number("THREADS", tr("Threads"), MapJob.threads, 1)
    algorithm.add(threads, tr("If not set, one for each core."), rare=True)
