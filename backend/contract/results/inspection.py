"""The results of the jobs that look at imagery without mapping it: inspect and features."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from ..card import Card
from ..messages import Message


@dataclass(frozen=True)
class InspectedImage:
    """An image that can't be opened has only its name and its `problem`."""

    name: str
    date: Optional[str] = None  # also None where it holds several dates
    bands: Optional[str] = None  # as a user would type them
    resolution: Optional[float] = None  # metres a pixel
    problem: Optional[Message] = None


@dataclass(frozen=True)
class ModelClasses:
    """The classes of a Deepness model, of which the user says which are vegetation."""

    names: tuple[str, ...]
    chosen: tuple[int, ...]


@dataclass(frozen=True)
class MapGrid:
    """The grid that a map of the images would have."""

    crs: Optional[str]  # WKT
    bounds: tuple[float, ...]  # west, south, east, north
    step: float  # a pixel's side, in the units of the CRS
    resolution: float  # the same, in metres
    dates: int


@dataclass(frozen=True)
class Inspection:
    images: tuple[InspectedImage, ...]
    models: tuple[Card, ...]  # every bundled model
    model: Optional[Card] = None  # the one that would map the images
    classes: Optional[ModelClasses] = None
    reason: Optional[Message] = None  # why that model
    grid: Optional[MapGrid] = None  # None where the images don't all overlap
    problem: Optional[Message] = None  # why the images can't be mapped together


@dataclass(frozen=True)
class FeatureMaps:
    path: str  # a GeoTIFF
