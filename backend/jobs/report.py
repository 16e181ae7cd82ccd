"""The job that writes the report."""

from __future__ import annotations

from dataclasses import dataclass, field

from .estimation import EstimateJob
from .figures import Forest, Permits, Stands


@dataclass(frozen=True)
class ReportJob:
    """Write one self-contained HTML file, `out`, on a result as it now stands.

    The result has `path`, and `content`: the same report as data, from which QGIS lays out a PDF.
    """

    result: str
    out: str
    title: str | None = None
    author: str | None = None
    stands: Stands | None = None
    name_field: str | None = None  # of the stands; None finds one
    sheets: bool = False  # add one for each stand
    permits: Permits | None = None
    cut_off: str | None = None
    forest: Forest = field(default_factory=Forest)
    estimates: tuple[EstimateJob, ...] = ()
    pictures: str | None = None  # a folder that gets the pictures as files too
    overwrite: bool = False
