"""The job that writes the report."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Optional

from ..messages.catalogues import ENGLISH
from .analysis import EstimateJob, Forest, Permits, Stands

# MERGED The job that shows a result's imagery to its reviewer.


@dataclass(frozen=True)
class PicturesJob:
    """Picture a square of the imagery that a result was made from, in true colour, with one
    stretch for all dates. The result has `pictures`: a JPEG for each date, in base64.
    """

    result: str
    dates: tuple[str, ...]  # as the summary's layers name them
    centre: tuple[float, ...]  # x, y in the result's coordinates
    span: float  # from side to side, in the same
    pixels: int = 640


# MERGED The job that writes the report.


@dataclass(frozen=True)
class ReportJob:
    """Write one self-contained HTML file, `out`, on a result as it now stands.

    The result has `path`, and `content`: the same report as data, from which QGIS lays out a PDF.
    Every word and number in it is finished plain text, never markup. It has `title`, `byline` and
    `sections`. A section has `heading`, `new_page` and `blocks`, and a block has a `type`:

    paragraph   `text`, and `style`: plain, strong, small or code
    table       `header` (empty where the first column names the rows), `rows`, `numeric` (a flag
                for each column, to align it right) and `total` (whether the last row is one)
    pictures    `pictures`, to stand side by side: at most four, each a picture with a `caption`
    chart       a picture, in SVG
    map         a picture with the patches and stands drawn in; its `extent` (west, south, east,
                north) and `crs` (WKT, or None); `scale_bar` (`label`, made of `length` and `unit`,
                and its `share` of the picture's width); `north` (`label`, and `degrees` clockwise
                from up; or None); and `legend`, a list of `label`, `colour` and `filled`
    signature   `labels`, each for a line to write on

    A picture is `file`, with `width` and `height` in pixels. `file` is a path in `pictures`, or
    only a name without that folder. Pictures, charts and maps have a `caption`, which may be empty.
    """

    result: str
    out: str
    title: Optional[str] = None
    author: Optional[str] = None
    stands: Optional[Stands] = None
    name_field: Optional[str] = None  # of the stands; None finds one
    sheets: bool = False  # add one for each stand
    permits: Optional[Permits] = None
    cut_off: Optional[str] = None
    forest: Forest = field(default_factory=Forest)
    estimates: tuple[EstimateJob, ...] = ()
    pictures: Optional[str] = None  # a folder that gets the pictures as files too
    overwrite: bool = False
    language: str = ENGLISH  # of the report
    decimal_mark: Optional[str] = None  # None takes the language's
