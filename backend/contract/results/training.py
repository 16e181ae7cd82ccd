"""What the jobs that make a model, or help to label for one, return."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from ..card import Card
from ..messages import Message


@dataclass(frozen=True)
class TrainResult:
    """Of the train, train-clearing and learn jobs."""

    path: str
    card: Card
    reason: Message  # which network was kept, and why
    stopped: bool  # the user cancelled, so this is the best model up to then


@dataclass(frozen=True)
class CardResult:
    path: str
    card: Card


@dataclass(frozen=True)
class SuggestResult:
    path: str  # a GeoPackage of tiles, with the fields `rank`, `cluster` and `share`
    picture: str  # their t-SNE plot
    count: int


@dataclass(frozen=True)
class OutlineResult:
    wkt: Optional[str]  # a polygon in the image's coordinates, or None if nothing was found
