"""Jobs that show a result to people: the report, and the pictures for its review."""

from dataclasses import dataclass, field
from typing import Annotated, Optional

from ..messages.catalogues import ENGLISH
from ..options import Option
from .analysis import CutOff, EstimateJob, Forest, Permits, Stands
from .common import DecimalMark, LanguageCode, Overwrite, ResultFolder, output_file


@dataclass(frozen=True)
class ReportJob:
    """Write one self-contained HTML file on a result as it now stands.

    It gives a `ReportResult`, with the same report as data, from which QGIS lays out a PDF.
    """

    result: ResultFolder
    out: Annotated[
        str,
        output_file(
            "Report",
            "The PDF, and a folder of pictures, are saved beside it.",
            ".html",
            metavar="FILE.html",
            cli_help="opens in any browser, and prints on A4",
        ),
    ]
    title: Annotated[Optional[str], Option("Title", "For the report's heading.")] = None
    author: Annotated[
        Optional[str], Option("Author", "For the report's heading.", metavar="NAME")
    ] = None
    stands: Optional[Stands] = None
    name_field: Annotated[
        Optional[str],
        Option(
            "Name field",
            "Holds each stand's name. If not set, a field such as name, stand or id.",
            metavar="NAME",
            cli_help="holds each stand's name",
        ),
    ] = None
    sheets: Annotated[
        bool,
        Option(
            "One sheet a stand",
            "A page to sign for each stand, even where nothing was found.",
            cli_help="add a page for each stand",
        ),
    ] = False
    permits: Optional[Permits] = None
    cut_off: CutOff = None
    forest: Forest = field(default_factory=Forest)
    estimates: tuple[EstimateJob, ...] = ()
    pictures: Annotated[
        Optional[str], Option(metavar="DIR", cli_help="also save the pictures there")
    ] = None
    overwrite: Overwrite = False
    language: LanguageCode = ENGLISH
    decimal_mark: DecimalMark = None


@dataclass(frozen=True)
class PicturesJob:
    """Picture a square of the imagery that a result was made from. It gives a `PicturesResult`.

    The pictures are in true colour, with one stretch for all dates.
    """

    result: str
    dates: tuple[str, ...]  # as the summary's layers name them
    centre: tuple[float, ...]  # x, y in the result's coordinates
    span: float  # from side to side, in the same
    pixels: int = 640
