"""`summary.json`: a map's layers and hectares, and all that was assumed in reaching them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

from ..card import Card
from ..codec import decode
from ..errors import CoppiceError
from ..jobs import MapJob
from ..kinds import CLEARING, KINDS, VEGETATION
from ..messages import Message

SUMMARY = "summary.json"
FORMAT = 1


@dataclass(frozen=True)
class Layer:
    kind: str
    path: str
    confidence: str
    dates: tuple[str, ...]  # one for a state; before and after for a change
    hectares: float
    assessed_hectares: float
    not_assessed_hectares: float
    obscured_hectares: float
    patches: int
    patch_layer: str
    out_of_leaf_hectares: float = 0.0  # of those not assessed, as are the obscured ones

    @property
    def is_change(self) -> bool:
        return KINDS[self.kind].is_change


@dataclass(frozen=True)
class Account:
    """Hectares of vegetation over a period: closing is opening, less clearing, plus regrowth.

    It is of the ground whose change was assessed. Where cloud hid the period's first date, the
    opening is as the ground was last seen.
    """

    dates: tuple[str, ...]
    opening: float
    clearing: float
    regrowth: float
    closing: float
    assessed: float
    not_assessed: float


@dataclass(frozen=True)
class Accounts:
    whole: Account  # from the first date to the last
    periods: tuple[Account, ...]


@dataclass(frozen=True)
class MappedImage:
    name: str
    date: Optional[str]
    bands: str
    shift_pixels: Optional[tuple[float, ...]]  # None where it could not be matched with another
    haze: float
    sources: tuple[str, ...]
    clear: Optional[float] = None  # the share of the scene's sample
    matched: Optional[bool] = None  # whether its radiometry is that of the other dates
    out_of_leaf: Optional[bool] = None  # whether some of its woods are


@dataclass(frozen=True)
class Year:
    """The hectares of each change that was first seen in one year."""

    year: str
    clearing: float
    regrowth: float
    green_up: float

    def hectares(self, kind: str) -> float:
        return float(getattr(self, kind))


@dataclass(frozen=True)
class SeriesFiles:
    """The files that date each change. Their values are indexes into `dates`."""

    dates: tuple[str, ...]
    clearing: str
    regrowth: str
    chart: str
    years: tuple[Year, ...]


@dataclass(frozen=True)
class SceneChoice:
    name: str
    date: Optional[str]
    clear: float  # the share of its sample
    chosen: bool  # whether any of it was clear enough to use


@dataclass(frozen=True)
class StoredNotice:
    id: str
    args: dict[str, Any]
    text: str  # in English

    @classmethod
    def of(cls, message: Message) -> StoredNotice:
        return cls(message.id, message.args, str(message))

    @property
    def message(self) -> Message:
        return Message(self.id, self.args)


@dataclass(frozen=True)
class Summary:
    format: int
    layers: tuple[Layer, ...]
    patches: str
    area_hectares: float
    min_area_hectares: float
    resolution: float
    pixel_area: float  # square metres
    images: tuple[MappedImage, ...]
    model: Card
    engine: str
    alpha: float
    series: Optional[SeriesFiles]  # with two periods or more
    choice: Optional[tuple[SceneChoice, ...]]
    job: MapJob
    notices: tuple[StoredNotice, ...]
    account: Optional[Accounts] = None  # with two dates or more

    @classmethod
    def read(cls, folder: Path) -> Summary:
        try:
            stored = json.loads((folder / SUMMARY).read_bytes())
            if stored["format"] > FORMAT:
                raise CoppiceError("result_too_new", path=str(folder))
            summary = decode(cls, stored)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise CoppiceError("not_a_result", path=str(folder)) from error
        if not summary.layers:
            raise CoppiceError("not_a_result", path=str(folder))
        return summary

    def of_kind(self, *kinds: str) -> list[Layer]:
        return [layer for layer in self.layers if layer.kind in kinds]

    @property
    def changes(self) -> list[Layer]:
        return [layer for layer in self.layers if layer.is_change]


@dataclass(frozen=True)
class Result:
    """The folder that a map job wrote. Each half extends it with its own view of the rasters."""

    folder: Path
    summary: Summary

    @staticmethod
    def read(path: str | Path) -> Result:
        """`path` is the folder, or its summary."""
        folder = Path(path).parent if Path(path).name == SUMMARY else Path(path)
        try:
            return Result(folder, Summary.read(folder))
        except CoppiceError as error:  # which should name the path as the user gave it
            raise CoppiceError(error.message.id, path=str(path)) from error

    @property
    def dates(self) -> list[str]:
        """The label of each date, in order. An undated image goes by its name."""
        return [layer.dates[0] for layer in self.summary.of_kind(VEGETATION)]

    @property
    def periods(self) -> list[Layer]:
        """A layer for each period, which says what was assessed in it. One date is one period."""
        return self.summary.of_kind(CLEARING) or self.summary.of_kind(VEGETATION)

    @property
    def patches_path(self) -> Path:
        return self.folder / self.summary.patches

    def path_of(self, layer: Layer) -> Path:
        return self.folder / layer.path
