"""The report as a document, from which the HTML page and QGIS's PDF are both laid out.

Every word and number in it is finished plain text, never markup.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Optional, Union


@dataclass(frozen=True)
class ParagraphBlock:
    type: str = field(default="paragraph", init=False)
    text: str
    style: str = "plain"  # or strong, small or code


@dataclass(frozen=True)
class TableBlock:
    type: str = field(default="table", init=False)
    header: tuple[str, ...]  # empty where the first column names the rows
    rows: tuple[tuple[str, ...], ...]
    numeric: tuple[bool, ...]  # for each column, whether to align it right
    total: bool = False  # whether the last row is one


@dataclass(frozen=True)
class CaptionedPicture:
    file: str  # in the job's `pictures` folder, or only a name if the job has none
    width: int  # in pixels
    height: int
    caption: str


@dataclass(frozen=True)
class PicturesBlock:
    """Up to four pictures, side by side."""

    type: str = field(default="pictures", init=False)
    pictures: tuple[CaptionedPicture, ...]
    caption: str = ""


@dataclass(frozen=True)
class ChartBlock:
    type: str = field(default="chart", init=False)
    file: str  # an SVG
    width: int
    height: int
    caption: str = ""


@dataclass(frozen=True)
class ScaleBar:
    label: str  # the length with its unit
    length: float
    unit: str
    share: float  # of the picture's width


@dataclass(frozen=True)
class NorthArrow:
    label: str
    degrees: float  # clockwise from up


@dataclass(frozen=True)
class LegendItem:
    label: str
    colour: str
    filled: bool = True  # or else an outline


@dataclass(frozen=True)
class MapBlock:
    """A picture of the whole result, with the patches and stands drawn in."""

    type: str = field(default="map", init=False)
    file: str
    width: int
    height: int
    caption: str
    extent: tuple[float, ...]  # west, south, east, north
    crs: Optional[str]  # as WKT
    scale_bar: ScaleBar
    north: Optional[NorthArrow]
    legend: tuple[LegendItem, ...]


@dataclass(frozen=True)
class SignatureBlock:
    type: str = field(default="signature", init=False)
    labels: tuple[str, ...]  # each for a line to write on


# The codec tells them apart by their `type`.
Block = Union[ParagraphBlock, TableBlock, PicturesBlock, ChartBlock, MapBlock, SignatureBlock]


@dataclass(frozen=True)
class Section:
    heading: str
    new_page: bool
    blocks: tuple[Block, ...]


@dataclass(frozen=True)
class Document:
    title: str
    byline: str
    sections: tuple[Section, ...]


@dataclass(frozen=True)
class ReportResult:
    path: str  # the HTML file
    content: Document


@dataclass(frozen=True)
class PicturesResult:
    pictures: tuple[str, ...]  # a JPEG for each date, in base64
