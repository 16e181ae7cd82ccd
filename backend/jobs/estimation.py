"""Jobs that give an area with a confidence interval, from a sample of points."""

from __future__ import annotations

from dataclasses import dataclass

REFERENCE_FIELD = "reference"  # of a sample's points: the class that is really there, or null


@dataclass(frozen=True)
class SampleJob:
    """Write a random sample of a map, stratified by its classes, to the GeoPackage `out`.

    Its one table has `point` (1, 2, ... in random order) and an empty REFERENCE_FIELD, and nothing
    that tells the map's answer. The result has `path`, `count`, the `margin` to expect (None if
    the map has one class) and `strata`, each with `value`, `mapped_hectares` and `points`.
    """

    map: str  # a raster of classes, such as one of a result's masks
    out: str
    margin: float = 25.0  # the 95% half-width wanted, in percent of the rarest class's area
    count: int | None = None  # in place of the margin
    seed: int = 0
    overwrite: bool = False


@dataclass(frozen=True)
class EstimateJob:
    """Olofsson's adjusted areas. The result has `overall_accuracy`, and `classes`, each with
    `value`, `hectares`, `ci95`, `mapped_hectares`, `users_accuracy` and `producers_accuracy`.

    The accuracies' half-widths are `overall_ci95`, `users_ci95` and `producers_ci95`. An accuracy
    is None for a class that was never mapped, or never found. `points` counts those used, in all
    and on each class, and `counts` is their table by [map class][true class]. `unlabelled`,
    `off_map` and `not_assessed` count those left out.
    """

    map: str
    points: str  # a vector file, a CSV file or a GPX file
    field: str = REFERENCE_FIELD
    crs: str | None = None  # of points that state none, as in a CSV file
