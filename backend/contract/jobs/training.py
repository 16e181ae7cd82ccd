"""Jobs that need the training tier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from .mapping import AUTO, Image

METHODS = ("thorough", "quick")
NETWORKS = (
    "sam2.1-tiny",
    "dinov2",
    "unet",
    "deeplabv3+",
    "small",
    "sam2-tiny",
    "mobilesam",
    "mobilesamv2",
)
CLEARING_NETWORKS = ("small", "siamese", "ndvi-difference")
# The ways of making up an "after" image, so that a clearing model shows woody extent.
EXTENT_METHODS = (
    *("bare-trees", "bare-border", "bare"),
    *("cleared-trees", "cleared-border", "cleared"),
    *("optimised", "zero-image", "zero-features"),
)

# A label layer's field and its values. Within COMPLETE, whatever is not vegetation is OTHER.
LABEL_FIELD = "label"
VEGETATION, OTHER, COMPLETE = "vegetation", "other", "complete"
UNCHECKED = "unchecked"  # among labels of clearing: a patch that was mapped, but not looked at


@dataclass(frozen=True)
class Labels:
    """Polygons, lines or points, a mask raster, or a folder of either."""

    source: str
    field: Optional[str] = None  # None finds LABEL_FIELD, or a field of ones and zeros
    vegetation: Optional[str] = None  # its values, or a mask's, separated by commas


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
    resolution: Optional[float] = None
    method: str = METHODS[0]
    minutes: float = 15.0
    network: Optional[str] = None  # one entry of the catalogue, with no teacher or student
    prompt: str = "trees, forest, shrubs"  # for an entry that takes words in place of labels
    accept_licence: bool = False  # that of restricted weights
    teacher: str = NETWORKS[0]
    student: str = "small"
    start_from: Optional[str] = None  # a model file that the small network begins as
    weights: Optional[str] = None  # a folder or a checkpoint, in place of the hub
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
    resolution: Optional[float] = None
    minutes: float = 5.0
    network: str = CLEARING_NETWORKS[0]  # small fine-tunes a model; siamese is the paper's
    start_from: Optional[str] = None
    extent: str = EXTENT_METHODS[0]  # how a new siamese network comes by its vegetation layer
    alpha: float = 1.0  # the setting at which its maps should match the labels
    seed: int = 0
    device: str = AUTO
    overwrite: bool = False


@dataclass(frozen=True)
class LearnJob:
    """Fine-tune the model that made a result on its review. It ends as a TrainJob does."""

    result: str
    out: str
    minutes: float = 2.0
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
    resolution: Optional[float] = None
    seed: int = 0


@dataclass(frozen=True)
class OutlineJob:
    """What lies at a click or in a box, as `wkt` (a polygon or None) in the image's coordinates."""

    images: tuple[Image, ...]  # one
    view: tuple[float, ...]  # west, south, east, north; later clicks in one view are faster
    prompt: tuple[float, ...]  # x, y for a click; west, south, east, north for a box
    weights: Optional[str] = None
