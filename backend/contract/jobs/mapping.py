"""Jobs that look at imagery, and map it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from ..messages.catalogues import ENGLISH

AUTO = "auto"
DEVICES = (AUTO, "cpu", "cuda")
ENGINES = (  # a map's `device` may force one of these
    *("onnxruntime-fp32", "openvino-fp32", "openvino-bf16", "openvino-int8"),
    *(f"{gpu}-fp{bits}" for gpu in ("cuda", "directml", "coreml", "torch") for bits in (32, 16)),
)
CLOUD_TESTS = ("built-in", "omnicloudmask")
# The two kinds of pixel value: display brightness from 0 to 1, and reflectance from 0 to 1.
PICTURE, REFLECTANCE = "picture", "reflectance"
UNITS = PICTURE, REFLECTANCE
LEAST_ALPHA, MOST_ALPHA = 0.1, 10.0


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
class InspectJob:
    """Say what each image holds and which model would map them.

    The result has `images` (each with `name`, `date`, `bands`, `resolution` and `problem`),
    `models` (every bundled card), `model` (the chosen card), `reason` and `problem`.
    A reason or a problem is a message as a dict, or None. Where the images overlap, `grid` has the
    map's `crs`, `bounds`, `dates` (their number), and a pixel's `step` and `resolution` in metres.
    For a Deepness model, `classes` has their `names`, and the numbers of those `chosen`.
    """

    images: tuple[Image, ...] = ()
    model: str = AUTO
    resolution: Optional[float] = None
    classes: Optional[str] = None


@dataclass(frozen=True)
class MapJob:
    """Map the images into the folder `out`. The result is the content of `summary.json`."""

    images: tuple[Image, ...]
    out: str
    model: str = AUTO  # or a bundled model's name, or a model file
    resolution: Optional[float] = None  # metres a pixel, for imagery with no georeference
    area: Optional[str] = None  # a polygon file
    min_area: Optional[float] = None  # hectares; None takes the model's few pixels
    green_up_years: float = 3.0
    years: Optional[str] = None  # such as "2016-2021": map one clear scene of each, and no others
    alpha: float = 1.0  # the weight of a missed change against a false alarm
    # At most one of these three, which then sets alpha.
    precision: Optional[float] = None
    recall: Optional[float] = None
    beta: Optional[float] = None  # for the best F-beta
    measured: Optional[tuple[float, ...]] = (
        None  # precision and recall at alpha 1, on your own ground
    )
    clouds: str = CLOUD_TESTS[0]
    device: str = AUTO
    threads: Optional[int] = None  # None takes one a core
    scheduler: Optional[str] = (
        None  # the address of a Dask scheduler, whose workers share the files
    )
    overwrite: bool = False
    classes: Optional[str] = None  # a Deepness model's that are vegetation, separated by commas
    language: str = ENGLISH  # of a series' chart
    decimal_mark: Optional[str] = None  # None takes the language's


@dataclass(frozen=True)
class CardJob:
    """Save the ONNX segmenter `model`, with a card, as `out`. The result has `path` and `card`.

    It is fed (value * scale - mean) / std, where a value runs from 0 to 1.
    """

    model: str
    out: str
    resolution: float  # metres a pixel
    bands: str = "red,green,blue"
    units: str = PICTURE
    scale: Optional[float] = None  # None is 1, unless the input's type or the mean shows otherwise
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    classes: Optional[str] = None
    threshold: float = 0.5  # for an output of one channel
    tile: Optional[int] = None  # pixels a side, where the graph leaves it open
    licence: str = ""
    overwrite: bool = False


@dataclass(frozen=True)
class FeaturesJob:
    """Write a model's feature maps for one tile to the GeoTIFF `out`. The result has `path`.

    Bands 1 to 3 are their principal components, and the rest are the maps, all in 8 bits.
    """

    images: tuple[Image, ...]  # one
    out: str
    model: str = AUTO
    centre: Optional[tuple[float, ...]] = None  # x, y in the image's coordinates
    resolution: Optional[float] = None
