"""Jobs that read a map job's folder, `result`, with the verdicts of its review."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Optional

from ..messages.catalogues import ENGLISH

# MERGED The job that scores a map against a reference.

# The values of the layer of outcomes: 1 where the map says yes, plus 2 where the reference does.
NEITHER, FALSE_ALARM, MISS, HIT = range(4)
# From Okabe and Ito's palette, whose colours stay distinct under colour blindness.
OUTCOME_COLOURS = {HIT: "#0072b2", MISS: "#d55e00", FALSE_ALARM: "#f0e442"}


@dataclass(frozen=True)
class EvaluateJob:
    """Score a map on a raster reference's pixels, or on its own against shapes.

    docs/evaluate.md lists the result's keys. Each of the three files is written if it is named.
    """

    prediction: str
    reference: str  # a raster, or polygons, lines or points
    values: Optional[str] = (
        None  # the prediction's that mean yes: "1,2", "18-19", ">=30" or "isprs"
    )
    reference_values: Optional[str] = None
    field: Optional[str] = None  # of a vector reference
    area: Optional[str] = (
        None  # polygons within which the reference is complete; the rest is left out
    )
    scores: Optional[str] = None  # a raster for the curve; None finds the mask's own confidence
    beta: float = 2.0
    tolerance: Optional[float] = None  # metres; None is two pixels
    layer: Optional[str] = None  # a GeoTIFF of hits, misses and false alarms
    curve: Optional[str] = None  # an SVG
    page: Optional[str] = None  # HTML
    overwrite: bool = False
    language: str = ENGLISH  # of the curve and the page
    decimal_mark: Optional[str] = None  # None takes the language's


# MERGED Jobs that give an area with a confidence interval, from a sample of points.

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
    count: Optional[int] = None  # in place of the margin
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
    crs: Optional[str] = None  # of points that state none, as in a CSV file


# MERGED Jobs that read a map job's folder, `result`, with the verdicts of its review.

# The review is this GeoPackage in the result's folder. A row of its one table is a verdict on the
# ground that its shape covers, with `format`, `layer` (the summary's `patch_layer`), `verdict`,
# `cause`, `note`, `reviewer` and `time`. Where two rows overlap, the later stands.
REVIEW_FILE, VERDICTS, REVIEW_FORMAT = "review.gpkg", "verdicts", 1
ACCEPTED, REJECTED = "accepted", "rejected"
NO_FIELD = "-"


@dataclass(frozen=True)
class Forest:
    """Only clearing inside this counts. Each part is optional."""

    layer: Optional[str] = None  # a polygon file
    min_cover: Optional[float] = None  # percent
    min_width: Optional[float] = None  # metres
    min_area: Optional[float] = None  # hectares


@dataclass(frozen=True)
class Stands:
    source: str  # polygons or points
    radius: Optional[float] = None  # metres, around points


@dataclass(frozen=True)
class Permits:
    source: str
    start_field: Optional[str] = None  # None finds it by its name; NO_FIELD says that there is none
    end_field: Optional[str] = None
    tolerance: Optional[float] = None  # metres outside a boundary that still count; None is a pixel


@dataclass(frozen=True)
class TallyJob:
    """The result has `layers`: for each change layer its `kind`, `dates` and `patch_layer`, and in
    hectares `mapped`, which is `accepted`, `rejected` and `unchecked`; `added`, by drawing or
    reshaping; `dropped`, by the name of each rule of the forest; and `hectares`, which count.
    """

    result: str
    forest: Forest = Forest()


@dataclass(frozen=True)
class StandsJob:
    """Write the table of stands to the GeoPackage `out`, with a CSV file and a workbook beside it.

    The result has `path`, `csv`, `xlsx`, `stands` (their number) and a TallyJob's `layers`.
    """

    result: str
    stands: Stands
    out: str
    forest: Forest = Forest()
    overwrite: bool = False


@dataclass(frozen=True)
class PermitsJob:
    """Write the clearing, split by permit, to three files as a StandsJob does.

    The result has `path`, `csv`, `xlsx`, `totals` (hectares by status) and a TallyJob's `layers`.
    """

    result: str
    out: str
    permits: Optional[Permits] = None
    cut_off: Optional[str] = None  # YYYY-MM-DD
    forest: Forest = Forest()
    overwrite: bool = False


@dataclass(frozen=True)
class ExportJob:
    """Write patches to `out`: a .gpx, .kml or .geojson file. The result has `path` and `count`."""

    result: str
    out: str
    kinds: tuple[str, ...] = ("clearing", "regrowth")
    forest: Forest = Forest()
    overwrite: bool = False
