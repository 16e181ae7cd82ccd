"""What the backend can be asked to do. Each default is written here, once.

QGIS imports this module, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any, Union, get_args

AUTO = "auto"
DEVICES = (AUTO, "cpu", "cuda")
CLOUD_TESTS = ("built-in", "omnicloudmask")
METHODS = ("thorough", "quick")
NETWORKS = ("sam2.1-tiny", "dinov2", "unet", "deeplabv3+", "small")
CLEARING_NETWORKS = ("small", "siamese")
# The ways of making up an "after" image, so that a clearing model shows woody extent.
EXTENT_METHODS = (
    *("cleared-trees", "cleared-border", "cleared"),
    *("bare-trees", "bare-border", "bare"),
    *("optimised", "zero-image", "zero-features"),
)
LEAST_ALPHA, MOST_ALPHA = 0.1, 10.0

# A label layer's field and its values. Within COMPLETE, whatever is not vegetation is OTHER.
LABEL_FIELD = "label"
VEGETATION, OTHER, COMPLETE = "vegetation", "other", "complete"
UNCHECKED = "unchecked"  # among labels of clearing: a patch that was mapped, but not looked at


@dataclass(frozen=True)
class Image:
    """A raster, URL, product or folder, with whatever the user says in place of its metadata."""

    source: str
    name: str | None = None
    date: str | None = None  # YYYY-MM-DD or YYYY
    bands: str | None = None  # in file order, such as "blue,green,red,nir"; "-" skips a band
    crs: str | None = None
    nodata: float | None = None


@dataclass(frozen=True)
class InspectJob:
    """Say what each image holds and which model would map them.

    The result has `images` (each with `name`, `date`, `bands`, `resolution` and `problem`),
    `models` (every bundled card), `model` (the chosen card), `reason` and `problem`.
    A reason or a problem is a message as a dict, or None.
    """

    images: tuple[Image, ...] = ()
    model: str = AUTO
    resolution: float | None = None


@dataclass(frozen=True)
class MapJob:
    """Map the images into the folder `out`. The result is the content of `summary.json`."""

    images: tuple[Image, ...]
    out: str
    model: str = AUTO  # or a bundled model's name, or a model file
    resolution: float | None = None  # metres a pixel, for imagery with no georeference
    area: str | None = None  # a polygon file
    min_area: float | None = None  # hectares; None takes the model's few pixels
    green_up_years: float = 3.0
    years: str | None = None  # such as "2016-2021": map one clear scene of each, and no others
    alpha: float = 1.0  # the weight of a missed change against a false alarm
    # At most one of these three, which then sets alpha.
    precision: float | None = None
    recall: float | None = None
    beta: float | None = None  # for the best F-beta
    measured: tuple[float, ...] | None = None  # precision and recall at alpha 1, on your own ground
    clouds: str = CLOUD_TESTS[0]
    device: str = AUTO
    threads: int | None = None  # None takes one a core
    overwrite: bool = False


@dataclass(frozen=True)
class Labels:
    """Polygons, lines or points, a mask raster, or a folder of either."""

    source: str
    field: str | None = None  # None finds LABEL_FIELD, or a field of ones and zeros
    vegetation: str | None = None  # its values, or a mask's, separated by commas


@dataclass(frozen=True)
class TrainJob:
    """Train a model on the nth labels over the nth images, and save it as `out`.

    Once it has begun to learn, a cancel ends it with the best model so far. The result has `path`,
    `card`, `reason` (a message as a dict, on which model was kept) and `stopped`.
    """

    images: tuple[Image, ...]
    labels: tuple[Labels, ...]
    out: str
    unlabelled: tuple[Image, ...] = ()
    resolution: float | None = None
    method: str = METHODS[0]
    minutes: float = 15.0
    teacher: str = NETWORKS[0]
    student: str = "small"
    start_from: str | None = None  # a model file that the small network begins as
    weights: str | None = None  # a folder, in place of the hub
    tau: float = 0.70  # the least confidence at which the teacher's label is kept
    pseudo_weight: float = 1.0  # lambda: the weight of those labels; 0 turns self-training off
    carry_over: bool = True
    pretrain: bool = False  # on NDVI and RVI
    seed: int = 0
    device: str = AUTO
    overwrite: bool = False


@dataclass(frozen=True)
class TrainClearingJob:
    """Train a model on the clearing that the nth labels mark between the nth images and `after`.

    Polygons with no class field are all clearing. Ground with no label counts a tenth, as not
    cleared. It stops, resumes and reports as a TrainJob does.
    """

    images: tuple[Image, ...]
    after: tuple[Image, ...]
    labels: tuple[Labels, ...]  # their `vegetation` values mean clearing
    out: str
    resolution: float | None = None
    minutes: float = 5.0
    network: str = CLEARING_NETWORKS[0]  # small fine-tunes a model; siamese is the paper's
    start_from: str | None = None
    extent: str = EXTENT_METHODS[0]  # how a new siamese network comes by its vegetation layer
    seed: int = 0
    device: str = AUTO
    overwrite: bool = False


@dataclass(frozen=True)
class SuggestJob:
    """Write the tiles most worth labelling to the GeoPackage `out`, with a t-SNE picture beside it.

    The result has `path`, `picture` and `count`. Its rows have `rank`, `cluster` and `share`.
    """

    images: tuple[Image, ...]
    out: str
    count: int = 10
    resolution: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class OutlineJob:
    """What lies at a click or in a box, as `wkt` (a polygon or None) in the image's coordinates."""

    images: tuple[Image, ...]  # one
    view: tuple[float, ...]  # west, south, east, north; later clicks in one view are faster
    prompt: tuple[float, ...]  # x, y for a click; west, south, east, north for a box
    weights: str | None = None


@dataclass(frozen=True)
class FeaturesJob:
    """Write a model's feature maps for one tile to the GeoTIFF `out`. The result has `path`.

    Bands 1 to 3 are their principal components, and the rest are the maps, all in 8 bits.
    """

    images: tuple[Image, ...]  # one
    out: str
    model: str = AUTO
    centre: tuple[float, ...] | None = None  # x, y in the image's coordinates
    resolution: float | None = None


Job = Union[InspectJob, MapJob, TrainJob, TrainClearingJob, SuggestJob, OutlineJob, FeaturesJob]
_JOBS: dict[str, Any] = {job.__name__: job for job in get_args(Job)}
_PARTS: dict[str, Any] = {"images": Image, "after": Image, "unlabelled": Image, "labels": Labels}

# Sent to the worker, on a line of its own, to stop the job that it is running.
CANCEL = "cancel"


def to_json(job: Job) -> str:
    return json.dumps({"type": type(job).__name__, **asdict(job)})


def from_json(line: str) -> Job:
    fields = json.loads(line)
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = tuple(_PARTS[name](**part) if name in _PARTS else part for part in value)
    job: Job = _JOBS[fields.pop("type")](**fields)
    return job
