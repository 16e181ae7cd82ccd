"""Jobs that need the training tier."""

from dataclasses import dataclass
from typing import Annotated, Optional

from ..options import Option, Source
from .catalogue import CATALOGUE
from .common import (
    AUTO,
    MINUTES_LIMITS,
    Resolution,
    ResultFolder,
    Seed,
    TrainingDevice,
    output_file,
)
from .mapping import LEAST_ALPHA, MOST_ALPHA, Image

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

_MINUTES_HELP = "the time to train for (default: %(default)g)"

Minutes = Annotated[
    float, Option("Minutes", "How long it may take.", limits=MINUTES_LIMITS, cli_help=_MINUTES_HELP)
]
StartFrom = Annotated[
    Optional[str],
    Option(
        "Start from",
        "A model file that the small network begins as, such as a colleague's.",
        source=Source.FILE,
        suffixes=(".onnx",),
        advanced=True,
        metavar="MODEL.onnx",
        cli_help="a model to fine-tune, in place of a bundled one",
    ),
]
ModelFile = Annotated[
    str,
    output_file(
        "Model file",
        "Choose a lasting place: QGIS deletes a temporary file on exit.",
        ".onnx",
        metavar="MODEL.onnx",
        cli_help="the model file to write",
    ),
]
OverwriteModel = Annotated[
    bool,
    Option(
        "Replace the model",
        "Without this, a model file that already exists is refused.",
        advanced=True,
        cli_help="replace MODEL.onnx",
    ),
]


@dataclass(frozen=True)
class Labels:
    """Polygons, lines or points, a mask raster, or a folder of either."""

    source: str
    field: Optional[str] = None  # None finds LABEL_FIELD, or a field of ones and zeros
    vegetation: Optional[str] = None  # its values, or a mask's, separated by commas


@dataclass(frozen=True)
class TrainJob:
    """Train a model on the nth labels over the nth images. It gives a `TrainResult`.

    Once it has begun to learn, a cancel ends it with the best model so far.
    """

    images: tuple[Image, ...]
    labels: tuple[Labels, ...]
    out: ModelFile
    unlabelled: tuple[Image, ...] = ()
    resolution: Resolution = None
    method: Annotated[
        str,
        Option(
            "Method",
            "Quick takes seconds. Thorough maps better, above all on other dates.",
            choices=METHODS,
            cli_help="default: %(default)s",
        ),
    ] = METHODS[0]
    minutes: Annotated[
        float,
        Option(
            "Minutes", "How long Thorough may take.", limits=MINUTES_LIMITS, cli_help=_MINUTES_HELP
        ),
    ] = 15.0
    network: Annotated[
        Optional[str],
        Option(
            "Network",
            "One model from the catalogue, trained alone. With auto, Method decides.",
            choices=tuple(CATALOGUE),
            advanced=True,
            metavar="NAME",
            cli_help="one of `coppice models`, in place of a teacher and student",
        ),
    ] = None
    prompt: Annotated[
        str,
        Option(
            "Prompt",
            "What to map, in English, for a network that takes words in place of labels.",
            advanced=True,
            metavar="TEXT",
            cli_help="for one that needs no labels (default: %(default)s)",
        ),
    ] = "trees, forest, shrubs"
    accept_licence: Annotated[
        bool,
        Option(
            "I accept the licence of its weights",
            "Weights whose licence limits their use are refused without this.",
            advanced=True,
            cli_help="that of restricted weights",
        ),
    ] = False
    teacher: Annotated[
        str,
        Option(
            "Teacher",
            "The network that is fine-tuned on your labels, and then labels the other dates.",
            choices=NETWORKS,
            advanced=True,
            cli_help="default: %(default)s",
        ),
    ] = NETWORKS[0]
    student: Annotated[
        str,
        Option(
            "Student",
            "The network that learns from your labels and the teacher's. Small maps fastest.",
            choices=NETWORKS,
            advanced=True,
            cli_help="default: %(default)s",
        ),
    ] = "small"
    start_from: StartFrom = None
    weights: Annotated[
        Optional[str],
        Option(
            "Weights folder",
            "Pretrained weights on this computer, in place of a download.",
            source=Source.FOLDER,
            advanced=True,
            metavar="PATH",
            cli_help="a folder of weights or a checkpoint, in place of a download",
        ),
    ] = None
    tau: Annotated[
        float,
        Option(
            "Confidence (tau)",
            "The least confidence at which the teacher's label is kept.",
            limits=(0.5, 0.999),
            advanced=True,
            cli_help="least confidence of a pseudo-label (default: %(default)g)",
        ),
    ] = 0.70
    pseudo_weight: Annotated[
        float,
        Option(
            "Weight (lambda)",
            "How much the teacher's labels count beside yours. 0 turns self-training off.",
            limits=(0, 100),
            advanced=True,
            flags=("--lambda",),
            metavar="WEIGHT",
            cli_help="of the pseudo-labels; 0 trains no student",
        ),
    ] = 1.0
    carry_over: Annotated[
        bool,
        Option(
            "Carry labels over to other dates",
            "Where dates cover the same ground, your labels hold wherever it has not changed.",
            advanced=True,
            cli_help="keep labels to their own date",
        ),
    ] = True
    pretrain: Annotated[
        bool,
        Option(
            "Pre-train on NDVI and RVI",
            "First learn to predict these indices. It needs imagery with near infrared.",
            advanced=True,
            cli_help="first learn NDVI and RVI, which needs NIR",
        ),
    ] = False
    seed: Seed = 0
    device: TrainingDevice = AUTO
    overwrite: OverwriteModel = False


@dataclass(frozen=True)
class TrainClearingJob:
    """Train a model on the clearing that the nth labels mark between the nth images and `after`.

    Polygons with no class field are all clearing. Ground with no label counts a tenth, as not
    cleared. It stops, resumes and reports as a TrainJob does.
    """

    images: tuple[Image, ...]
    after: tuple[Image, ...]
    labels: tuple[Labels, ...]  # their `vegetation` values mean clearing
    out: ModelFile
    resolution: Resolution = None
    minutes: Minutes = 5.0
    network: Annotated[
        str,
        Option(
            "Network",
            "Small fine-tunes a model. Siamese starts from nothing, and needs many labels.",
            choices=CLEARING_NETWORKS,
            advanced=True,
            cli_help="small (the default) fine-tunes a bundled model",
        ),
    ] = CLEARING_NETWORKS[0]
    start_from: StartFrom = None
    extent: Annotated[
        str,
        Option(
            "Woody extent by",
            "How a Siamese network makes up an after image, to learn its vegetation layer.",
            choices=EXTENT_METHODS,
            advanced=True,
            parameter="EXTENT_METHOD",
            cli_help="how a new siamese network comes by its vegetation layer",
        ),
    ] = EXTENT_METHODS[0]
    # The setting at which its maps should match the labels.
    alpha: Annotated[float, Option(limits=(LEAST_ALPHA, MOST_ALPHA), cli=False)] = 1.0
    seed: Seed = 0
    device: TrainingDevice = AUTO
    overwrite: OverwriteModel = False


@dataclass(frozen=True)
class LearnJob:
    """Fine-tune the model that made a result on its review. It ends as a TrainJob does."""

    result: ResultFolder
    out: ModelFile
    minutes: Minutes = 2.0
    seed: Seed = 0
    device: TrainingDevice = AUTO
    overwrite: OverwriteModel = False


@dataclass(frozen=True)
class SuggestJob:
    """Write the tiles most worth labelling, and a t-SNE picture. It gives a `SuggestResult`.

    The rows of `out` have `rank`, `cluster` and `share`.
    """

    images: tuple[Image, ...]
    out: Annotated[
        str, output_file("Suggested tiles", "The picture is saved beside this file.", ".gpkg")
    ]
    count: Annotated[
        int, Option("Tiles to suggest", "Small imagery may give fewer.", limits=(1, 100))
    ] = 10
    resolution: Resolution = None
    seed: Seed = 0


@dataclass(frozen=True)
class OutlineJob:
    """Outline what lies at a click or in a box. It gives an `OutlineResult`."""

    images: tuple[Image, ...]  # one
    view: tuple[float, ...]  # west, south, east, north; later clicks in one view are faster
    prompt: tuple[float, ...]  # x, y for a click; west, south, east, north for a box
    weights: Optional[str] = None
