"""What the totals, stands, permits and export jobs return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Optional


@dataclass(frozen=True)
class LayerTotals:
    """One change layer's hectares, after the review and the definition of forest."""

    kind: str
    dates: tuple[str, ...]
    patch_layer: str
    hectares: float  # those that count: accepted, added and unchecked, less what is dropped
    mapped: float  # accepted, rejected and unchecked together
    accepted: float
    rejected: float
    added: float  # by drawing or reshaping
    unchecked: float
    dropped: dict[str, float]  # by each rule of the forest's definition, in the order they apply

    @property
    def total_dropped(self) -> float:
        return sum(self.dropped.values())


@dataclass(frozen=True)
class Statement:
    """The account of one span, in hectares of the ground whose change was assessed.

    closing = opening - clearing + regrowth - outside_forest - rejected + drawn
    """

    dates: tuple[str, ...]
    opening: float  # as mapped
    clearing: float  # as it counts
    regrowth: float
    outside_forest: float  # clearing that the definition of forest drops
    rejected: float  # in the review: clearing, less regrowth
    drawn: float  # likewise
    closing: float  # as mapped
    green_up: float  # which is not vegetation, and so stands apart
    assessed: float
    not_assessed: float


@dataclass(frozen=True)
class Statements:
    whole: Statement  # from the first date to the last
    periods: tuple[Statement, ...]


@dataclass(frozen=True)
class TotalsResult:
    layers: tuple[LayerTotals, ...]
    account: Optional[Statements] = field(default=None, metadata={"omit_if_none": True})


@dataclass(frozen=True)
class StandsResult:
    path: str  # the GeoPackage
    csv: str
    xlsx: str
    stands: int
    layers: tuple[LayerTotals, ...]


@dataclass(frozen=True)
class PermitsResult:
    path: str  # the GeoPackage
    csv: str
    xlsx: str
    totals: dict[str, float]  # hectares, by status and by side of the cut-off date
    layers: tuple[LayerTotals, ...]


@dataclass(frozen=True)
class ExportResult:
    path: str
    count: int  # of patches
