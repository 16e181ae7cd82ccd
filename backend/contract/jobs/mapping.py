"""Jobs that look at imagery, and map it."""

from dataclasses import dataclass, field
from typing import Annotated, Optional

from ..messages.catalogues import ENGLISH
from ..options import Option, Source
from .common import (
    AUTO,
    DEVICES,
    RESOLUTION_LIMITS,
    DecimalMark,
    LanguageCode,
    Overwrite,
    Resolution,
    output_file,
)

ENGINES = (  # a map's `device` may force one of these
    *("onnxruntime-fp32", "openvino-fp32", "openvino-bf16", "openvino-int8"),
    *(f"{gpu}-fp{bits}" for gpu in ("cuda", "directml", "coreml", "torch") for bits in (32, 16)),
)
PERIODS = (AUTO, "year", "month", "date")
CLOUD_TESTS = ("built-in", "omnicloudmask")
# The two kinds of pixel value: display brightness from 0 to 1, and reflectance from 0 to 1.
PICTURE, REFLECTANCE = "picture", "reflectance"
UNITS = PICTURE, REFLECTANCE
LEAST_ALPHA, MOST_ALPHA = 0.1, 10.0

_ONE_TARGET = "Coppice then chooses alpha. Ask for only one of a precision, a recall and a beta."

ModelName = Annotated[
    str,
    Option(
        "Model",
        "auto, the name of a bundled model, or the path of a model file.",
        cli_help="auto (the default), aerial, satellite or a model file",
    ),
]
VegetationClasses = Annotated[
    Optional[str],
    Option(
        "Classes that are vegetation",
        "Only for a Deepness model: names or numbers, separated by commas. If not set, those "
        "with names such as tree, forest or woodland.",
        advanced=True,
        metavar="LIST",
        cli_help="a Deepness model's that are vegetation, by name or number",
    ),
]


@dataclass(frozen=True)
class Image:
    """A raster, URL, product or folder, with whatever the user says in place of its metadata."""

    source: str
    name: Optional[str] = None
    date: Optional[str] = None  # YYYY-MM-DD or YYYY
    bands: Optional[str] = None  # in file order, such as "blue,green,red,nir"; "-" skips a band
    crs: Optional[str] = None
    nodata: Optional[float] = None


@dataclass(frozen=True)
class MapJob:
    """Map the images into the folder `out`. It gives the `Summary`."""

    images: tuple[Image, ...]
    out: Annotated[
        str,
        Option(
            "Output folder",
            "Gets the masks, their confidence, the patches and summary.json.",
            source=Source.NEW_FOLDER,
            changes_pixels=False,
            parameter="OUTPUT",
            metavar="DIR",
        ),
    ]
    model: ModelName = AUTO
    resolution: Resolution = None
    area: Annotated[
        Optional[str],
        Option(
            "Area",
            "Map only within these polygons.",
            source=Source.POLYGONS,
            changes_pixels=False,
            metavar="VECTOR",
            cli_help="map only inside these polygons",
        ),
    ] = None
    min_area: Annotated[
        Optional[float],
        Option(
            "Minimum patch (ha)",
            "Smaller patches are left out. If not set, a few of the model's pixels.",
            limits=(0, 1_000_000),
            changes_pixels=False,
            metavar="HA",
            cli_help="smallest patch (default: a few pixels)",
        ),
    ] = None
    green_up_years: Annotated[
        float,
        Option(
            "Years for regrowth",
            "New cover between dates closer than this is called green-up, not regrowth.",
            limits=(0, 100),
            advanced=True,
            metavar="YEARS",
            cli_help="satellite gains sooner than this are green-up (default: %(default)g)",
        ),
    ] = 3.0
    years: Annotated[
        Optional[str],
        Option(
            "Years",
            "As 2016-2021, or 2019. Every scene of those years is used, and the result is by year. "
            "If not set, every image is used.",
            metavar="FIRST-LAST",
            cli_help="use every scene of these years, and report by year",
        ),
    ] = None
    alpha: Annotated[
        float,
        Option(
            "Fewer false alarms ({least:g}) to miss less ({most:g})",
            "How much a missed change counts against a false alarm. 1 is balanced.",
            limits=(LEAST_ALPHA, MOST_ALPHA),
            cli_help="from 0.1, for fewer false alarms, to 10, to miss less",
        ),
    ] = 1.0
    precision: Annotated[
        Optional[float],
        Option(
            "Precision to reach",
            f"The share of the mapped clearing that should be real. {_ONE_TARGET}",
            limits=(0.01, 1),
            advanced=True,
            cli_help="in place of --alpha: the share of alarms that are real",
        ),
    ] = None
    recall: Annotated[
        Optional[float],
        Option(
            "Recall to reach",
            f"The share of the real clearing that should be mapped. {_ONE_TARGET}",
            limits=(0.01, 1),
            advanced=True,
            cli_help="in place of --alpha: the share of clearing that is found",
        ),
    ] = None
    beta: Annotated[
        Optional[float],
        Option(
            "Beta, for the best F-beta",
            f"Recall counts this many times as much as precision. {_ONE_TARGET}",
            limits=(0.01, 100),
            advanced=True,
            cli_help="in place of --alpha: aim for the best F-beta",
        ),
    ] = None
    measured: Annotated[
        Optional[tuple[float, ...]],
        Option(
            metavar=("PRECISION", "RECALL"), cli_help="yours at alpha 1, for those three to go by"
        ),
    ] = None
    clouds: Annotated[
        str,
        Option(
            "Cloud test",
            "OmniCloudMask needs the backend's training tier.",
            choices=CLOUD_TESTS,
            advanced=True,
        ),
    ] = CLOUD_TESTS[0]
    device: Annotated[
        str,
        Option(
            "Device",
            "cuda needs an NVIDIA card and a backend with onnxruntime-gpu.",
            choices=DEVICES + ENGINES,
            advanced=True,
            changes_pixels=False,  # the resume key holds the engine that it leads to
        ),
    ] = AUTO
    threads: Annotated[
        Optional[int],
        Option(
            "Threads",
            "If not set, one for each core.",
            limits=(1, 256),
            advanced=True,
            changes_pixels=False,
        ),
    ] = None
    scheduler: Annotated[
        Optional[str],
        Option(
            changes_pixels=False,
            metavar="ADDRESS",
            cli_help="share the work among this Dask scheduler's workers",
        ),
    ] = None
    overwrite: Annotated[
        bool,
        Option(
            "Replace earlier results",
            "Without this, a folder that already holds a result is refused.",
            advanced=True,
            changes_pixels=False,
            cli_help="replace an earlier result in DIR",
        ),
    ] = False
    classes: VegetationClasses = None
    every: Annotated[
        str,
        Option(
            "Report every",
            "The periods that get layers. Every scene is used, whichever is chosen. auto reports "
            "up to 12 dates one by one, and a longer series by year.",
            choices=PERIODS,
            advanced=True,
        ),
    ] = AUTO
    # The summary leaves these two out, so that a result is the same in every language.
    language: LanguageCode = field(default=ENGLISH, metadata={"transient": True})
    decimal_mark: DecimalMark = field(default=None, metadata={"transient": True})


@dataclass(frozen=True)
class InspectJob:
    """Say what each image holds and which model would map them. It gives an `Inspection`."""

    images: tuple[Image, ...] = ()
    model: ModelName = AUTO
    resolution: Resolution = None
    classes: VegetationClasses = None


@dataclass(frozen=True)
class FeaturesJob:
    """Write a model's feature maps for one tile to the GeoTIFF `out`.

    Bands 1 to 3 are their principal components, and the rest are the maps, all in 8 bits.
    """

    images: tuple[Image, ...]  # one
    out: Annotated[
        str, output_file("Feature maps", "An 8-bit raster that lies over the tile.", ".tif")
    ]
    model: ModelName = AUTO
    centre: Optional[tuple[float, ...]] = None  # x, y in the image's coordinates
    resolution: Resolution = None


@dataclass(frozen=True)
class CardJob:
    """Save the ONNX segmenter `model`, with a card, as `out`. It gives a `CardResult`.

    The segmenter is fed (value * scale - mean) / std, where a value runs from 0 to 1.
    """

    model: Annotated[
        str,
        Option(
            "ONNX segmenter",
            "It takes one image, and gives a map of classes.",
            source=Source.FILE,
            suffixes=(".onnx",),
            positional=True,
            metavar="MODEL.onnx",
            cli_help="this file is never altered",
        ),
    ]
    out: Annotated[
        str, output_file("Model", "The segmenter with its card.", ".onnx", metavar="NEW.onnx")
    ]
    resolution: Annotated[
        float,
        Option(
            "Pixel size (m)",
            "That which it was made for. Finer imagery is averaged down.",
            limits=RESOLUTION_LIMITS,
            metavar="METRES",
            cli_help="that it was made for",
        ),
    ]
    bands: Annotated[
        str,
        Option(
            "Bands",
            "Its input channels in order, from blue, green, red, nir, swir1 and swir2.",
            cli_help="its input channels, in order (default: %(default)s)",
        ),
    ] = "red,green,blue"
    units: Annotated[
        str,
        Option(
            "Imagery",
            "Aerial and drone imagery is a picture. Satellite products are reflectance.",
            choices=UNITS,
            cli_help="the imagery that it maps (default: %(default)s)",
        ),
    ] = PICTURE
    scale: Annotated[
        Optional[float],
        Option(
            "Value of white",
            "Such as 1 or 255, before the mean is taken off. If not set, it is worked out.",
            limits=(0.001, 100_000),
            advanced=True,
            cli_help="its value for white, or for a reflectance of 1, such as 255",
        ),
    ] = None
    mean: Annotated[
        tuple[float, ...],
        Option(
            "Mean",
            "Taken from each band, as in 0.485; 0.456; 0.406.",
            metavar="M,M,M",
            cli_help="taken from each band, after scaling",
        ),
    ] = ()
    std: Annotated[
        tuple[float, ...],
        Option(
            "Standard deviation",
            "Each band is then divided by this.",
            metavar="S,S,S",
            cli_help="by which each band is then divided",
        ),
    ] = ()
    classes: Annotated[
        Optional[str],
        Option(
            "Classes that are vegetation",
            "Their numbers, from 0, separated by commas. A lone channel needs none.",
            metavar="LIST",
            cli_help="the numbers of those that are vegetation, from 0",
        ),
    ] = None
    threshold: Annotated[
        float,
        Option(
            "Threshold",
            "The probability over which a lone channel means vegetation.",
            limits=(0.001, 0.999),
            advanced=True,
            cli_help="for a lone channel (default: %(default)g)",
        ),
    ] = 0.5
    tile: Annotated[
        Optional[int],
        Option(
            "Tile side (pixels)",
            "Only where the file leaves it open.",
            advanced=True,
            metavar="PIXELS",
            cli_help="its tiles' side, if the file leaves it open",
        ),
    ] = None
    licence: Annotated[str, Option("Licence", "For the card, and so for reports.")] = ""
    overwrite: Overwrite = False
