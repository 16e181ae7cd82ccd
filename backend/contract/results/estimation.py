"""A stratified sample of a map, and the areas that are estimated from its labelled points."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional


@dataclass(frozen=True)
class SampledStratum:
    value: int  # the map's class
    mapped_hectares: float
    points: int


@dataclass(frozen=True)
class Sample:
    """What a SampleJob wrote."""

    path: str
    count: int
    margin: Optional[float]  # to expect, in percent; None if the map has one class
    strata: tuple[SampledStratum, ...]


@dataclass(frozen=True)
class ClassEstimate:
    """One class's adjusted area and accuracies. Each `ci95` is a 95% half-width."""

    value: int
    hectares: float
    ci95: float
    mapped_hectares: float
    users_accuracy: Optional[float]  # None for a class that was never mapped
    users_ci95: Optional[float]
    producers_accuracy: Optional[float]  # None for a class that no point found
    producers_ci95: Optional[float]
    points: int  # that fell where the map has this class


@dataclass(frozen=True)
class AreaEstimate:
    """What an EstimateJob found."""

    classes: tuple[ClassEstimate, ...]
    overall_accuracy: float
    overall_ci95: float
    counts: tuple[tuple[int, ...], ...]  # the error matrix: points by [map class][true class]
    points: int  # that were used. The rest were left out, for these three reasons:
    unlabelled: int
    off_map: int
    not_assessed: int
