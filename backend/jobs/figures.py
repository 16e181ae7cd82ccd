"""Jobs that read a map job's folder, `result`, with the verdicts of its review."""

from __future__ import annotations

from dataclasses import dataclass

# The review is this GeoPackage in the result's folder. A row of its one table is a verdict on the
# ground that its shape covers, with `format`, `layer` (the summary's `patch_layer`), `verdict`,
# `cause`, `note`, `reviewer` and `time`. Where two rows overlap, the later stands.
REVIEW_FILE, VERDICTS, REVIEW_FORMAT = "review.gpkg", "verdicts", 1
ACCEPTED, REJECTED = "accepted", "rejected"
NO_FIELD = "-"


@dataclass(frozen=True)
class Forest:
    """Only clearing inside this counts. Each part is optional."""

    layer: str | None = None  # a polygon file
    min_cover: float | None = None  # percent
    min_width: float | None = None  # metres
    min_area: float | None = None  # hectares


@dataclass(frozen=True)
class Stands:
    source: str  # polygons or points
    radius: float | None = None  # metres, around points


@dataclass(frozen=True)
class Permits:
    source: str
    start_field: str | None = None  # None finds it by its name; NO_FIELD says that there is none
    end_field: str | None = None
    tolerance: float | None = None  # metres outside a boundary that still count; None is a pixel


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
    permits: Permits | None = None
    cut_off: str | None = None  # YYYY-MM-DD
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
