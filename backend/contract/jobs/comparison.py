"""Jobs that compare models on the user's own ground."""

from dataclasses import dataclass
from typing import Annotated, Optional

from ..messages.catalogues import ENGLISH
from ..options import Option, Source
from .catalogue import CATALOGUE
from .common import (
    AUTO,
    MINUTES_LIMITS,
    DecimalMark,
    LanguageCode,
    Overwrite,
    Resolution,
    Seed,
    TrainingDevice,
)
from .mapping import Image
from .training import Labels, TrainJob

_USUAL_MODELS = ("small", "sam2.1-tiny", "unet", "random-forest")


@dataclass(frozen=True)
class DataSet:
    """Labelled imagery from elsewhere, which only scores."""

    images: str  # a raster, product or folder
    labels: str
    resolution: Resolution = None
    bands: Optional[str] = None
    vegetation: Optional[str] = None
    field: Optional[str] = None
    name: Optional[str] = None


@dataclass(frozen=True)
class CompareJob:
    """Train and score each of `models` alike, into the folder `out`. It gives a `CompareResult`.

    Catalogue entries are trained. Bundled models and model files are scored as they are. Once a
    model has a score, a cancel ends the job with what is finished.
    """

    images: tuple[Image, ...]
    labels: tuple[Labels, ...]
    out: Annotated[
        str,
        Option(
            "Output folder",
            "Choose a lasting place, as it holds the models: QGIS deletes a temporary one on exit.",
            source=Source.NEW_FOLDER,
            parameter="OUTPUT",
            metavar="FOLDER",
            cli_help="gets the page, the tables and the models",
        ),
    ]
    models: Annotated[
        tuple[str, ...],
        Option(
            "Models",
            "Each is trained on your labels, but for aerial and satellite, which are bundled.",
            metavar="MODEL",
            cli_help=f"to train: {', '.join(CATALOGUE)}; to score as they are: aerial, satellite "
            f"or a model file (default: {' '.join(_USUAL_MODELS)})",
        ),
    ] = _USUAL_MODELS
    classes: Annotated[
        Optional[str],
        Option(
            "Vegetation classes",
            "For model files made elsewhere: their names or numbers, with commas between.",
            advanced=True,
            cli_help="those that are vegetation, in model files made elsewhere",
        ),
    ] = None
    test_images: tuple[Image, ...] = ()  # with none, some labelled places are kept for the test
    test_labels: tuple[Labels, ...] = ()
    transfer: tuple[DataSet, ...] = ()
    resolution: Resolution = None
    minutes: Annotated[
        float,
        Option(
            "Minutes in all",
            "About half goes to training, shared equally between the models.",
            limits=MINUTES_LIMITS,
            cli_help="for the whole run (default: %(default)g)",
        ),
    ] = 30.0
    training_minutes: Annotated[
        Optional[float],
        Option(
            "Minutes to train each model",
            "In place of an equal share of half the time.",
            limits=(0.01, 10_000),
            advanced=True,
            cli_help="for each model (default: half, shared out)",
        ),
    ] = None
    megapixels: Annotated[
        Optional[float],
        Option(
            "Megapixels to score",
            "The most test ground to score, in place of what fits the time.",
            limits=(0.01, 100),
            advanced=True,
            cli_help="the most test ground to score (default: by the minutes)",
        ),
    ] = None
    robustness: Annotated[
        bool,
        Option(
            "Try other light",
            "Also score a sample under other brightness, contrast, blur and shadow.",
            advanced=True,
            cli_help="skip light and blur",
        ),
    ] = True
    prompt: Annotated[
        str,
        Option(
            "Prompt",
            "For the models that take words in place of labels.",
            advanced=True,
            cli_help="for models that take words (default: %(default)s)",
        ),
    ] = TrainJob.prompt
    accept_licence: Annotated[
        bool,
        Option(
            "Accept restricted licences",
            "Without this, these are not measured. {licences}",
            advanced=True,
            cli_help="of every restricted model that is listed",
        ),
    ] = False
    weights: Annotated[
        Optional[str],
        Option(
            "Weights folder",
            "Holds weights in a folder named after each model, in place of a download.",
            source=Source.FOLDER,
            advanced=True,
            metavar="DIR",
            cli_help="holds weights under each model's name, as in DIR/unet",
        ),
    ] = None
    seed: Seed = 0
    device: TrainingDevice = AUTO
    overwrite: Overwrite = False
    language: LanguageCode = ENGLISH
    decimal_mark: DecimalMark = None


@dataclass(frozen=True)
class CostJob:
    """What mapping with a model costs. Only a fresh process gives a true `megabytes`."""

    model: str
    classes: Optional[str] = None
    device: str = AUTO  # or an engine
