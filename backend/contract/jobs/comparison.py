"""Jobs that compare models on the user's own ground."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from ..messages.catalogues import ENGLISH
from .mapping import AUTO, Image
from .training import Labels, TrainJob


@dataclass(frozen=True)
class DataSet:
    """Labelled imagery from elsewhere, which only scores."""

    images: str  # a raster, product or folder
    labels: str
    resolution: Optional[float] = None
    bands: Optional[str] = None
    vegetation: Optional[str] = None
    field: Optional[str] = None
    name: Optional[str] = None


@dataclass(frozen=True)
class CompareJob:
    """Train and score each of `models` alike, and write the files into the folder `out`.

    Catalogue entries are trained. Bundled models and model files are scored as they are. Once a
    model has a score, a cancel ends the job with what is finished. The result is the content of
    comparison.json, with the paths `page`, `json` and `csv`.
    """

    images: tuple[Image, ...]
    labels: tuple[Labels, ...]
    out: str
    models: tuple[str, ...] = ("small", "sam2.1-tiny", "unet", "random-forest")
    classes: Optional[str] = None  # those that are vegetation, in model files made elsewhere
    test_images: tuple[Image, ...] = ()  # with none, some labelled places are kept for the test
    test_labels: tuple[Labels, ...] = ()
    transfer: tuple[DataSet, ...] = ()
    resolution: Optional[float] = None
    minutes: float = 30.0  # for the whole run
    training_minutes: Optional[float] = None  # for each model; None shares out half of `minutes`
    megapixels: Optional[float] = None  # the most test ground to score; None fits it to `minutes`
    robustness: bool = True
    prompt: str = TrainJob.prompt
    accept_licence: bool = False
    weights: Optional[str] = None  # a folder with each entry's weights under the entry's name
    seed: int = 0
    device: str = AUTO
    overwrite: bool = False
    language: str = ENGLISH  # of the page
    decimal_mark: Optional[str] = None  # None takes the language's


@dataclass(frozen=True)
class CostJob:
    """What mapping with a model costs. Only a fresh process gives a true `megabytes`."""

    model: str
    classes: Optional[str] = None
    device: str = AUTO  # or an engine
