"""Jobs that work on a finished map: its hectares after the review, and its accuracy."""

from dataclasses import dataclass
from typing import Annotated, Optional

from ..kinds import CHANGES, CLEARING, REGROWTH
from ..messages.catalogues import ENGLISH
from ..options import Option, Source
from .common import DecimalMark, LanguageCode, Overwrite, ResultFolder, Seed, output_file

NO_FIELD = "-"  # in place of a field's name: the permits have no such date
EU_CUT_OFF = "2020-12-31"
REFERENCE_FIELD = "reference"  # of a sample's points: the class that is really there, or null

# The values of the layer of outcomes: 1 where the map says yes, plus 2 where the reference does.
NEITHER, FALSE_ALARM, MISS, HIT = range(4)
# From Okabe and Ito's palette, whose colours stay distinct under colour blindness.
OUTCOME_COLOURS = {HIT: "#0072b2", MISS: "#d55e00", FALSE_ALARM: "#f0e442"}

_ANY_MAP = "One of a result's masks, or any raster of classes."
_PERMIT_FIELD = "Of the permits. If not set, it is found by its name. Give - if there is none."

ClassMap = Annotated[
    str,
    Option(
        "Map",
        _ANY_MAP,
        source=Source.RASTER,
        positional=True,
        cli_help="a raster of classes, such as a clearing mask",
    ),
]
CutOff = Annotated[
    Optional[str],
    Option(
        "Cut-off date",
        "As YYYY-MM-DD. Clearing is split into before it, after it, and too close to tell. "
        f"The EU deforestation regulation's is {EU_CUT_OFF}.",
        metavar="DATE",
        cli_help=f"such as {EU_CUT_OFF}, for the EU deforestation regulation",
    ),
]


def _table_file(label: str) -> Option:
    return output_file(
        label,
        "A CSV file and a workbook of the same name are saved beside it.",
        ".gpkg",
        metavar="FILE.gpkg",
        cli_help="a CSV file and a workbook go beside it",
    )


@dataclass(frozen=True)
class Forest:
    """The user's definition of forest. Only the clearing inside it counts."""

    layer: Annotated[
        Optional[str],
        Option(
            "Forest layer",
            "Count only the clearing inside these polygons.",
            source=Source.POLYGONS,
            advanced=True,
            name="forest",
            metavar="VECTOR",
            cli_help="your own forest layer",
        ),
    ] = None
    min_cover: Annotated[
        Optional[float],
        Option(
            "Least tree cover (%)",
            "Count only the clearing where trees covered this much of the ground.",
            limits=(0, 100),
            advanced=True,
            name="forest_cover",
            metavar="PERCENT",
            cli_help="its least tree cover",
        ),
    ] = None
    min_width: Annotated[
        Optional[float],
        Option(
            "Least forest width (m)",
            "Count only the clearing in forest that was at least this wide.",
            limits=(0, 200),
            advanced=True,
            name="forest_width",
            metavar="METRES",
            cli_help="its least width",
        ),
    ] = None
    min_area: Annotated[
        Optional[float],
        Option(
            "Least forest area (ha)",
            "Count only the clearing in forest of at least this size, however small the patch.",
            limits=(0, 100),
            advanced=True,
            name="forest_area",
            metavar="HA",
            cli_help="its least area",
        ),
    ] = None


@dataclass(frozen=True)
class Stands:
    source: Annotated[
        str,
        Option(
            "Stands",
            "Stands or parcels as polygons, or plots as points.",
            source=Source.POLYGONS_OR_POINTS,
            name="stands",
            metavar="VECTOR",
            cli_help="polygons, or points with --radius",
        ),
    ]
    radius: Annotated[
        Optional[float],
        Option(
            "Plot radius (m)",
            "Only for points: each stands for a circle of this radius.",
            limits=(0.1, 10_000),
            metavar="METRES",
            cli_help="of plots that are points",
        ),
    ] = None


@dataclass(frozen=True)
class Permits:
    source: Annotated[
        str,
        Option(
            "Permits",
            "Felling permits, with their dates if they have them.",
            source=Source.POLYGONS,
            name="permits",
            metavar="VECTOR",
            cli_help="polygons",
        ),
    ]
    start_field: Annotated[
        Optional[str],
        Option(
            "First day's field",
            _PERMIT_FIELD,
            advanced=True,
            metavar="NAME",
            cli_help="holds a permit's first day; - for none",
        ),
    ] = None
    end_field: Annotated[
        Optional[str],
        Option(
            "Last day's field",
            _PERMIT_FIELD,
            advanced=True,
            metavar="NAME",
            cli_help="holds its last day; - for none",
        ),
    ] = None
    tolerance: Annotated[
        Optional[float],
        Option(
            "Edge tolerance (m)",
            "Clearing this far outside a permit still counts as inside. If not set, one pixel.",
            limits=(0, 1000),
            advanced=True,
            metavar="METRES",
            cli_help="outside a boundary (default: a pixel)",
        ),
    ] = None


@dataclass(frozen=True)
class TotalsJob:
    """Add up each change layer's hectares. It gives a `TotalsResult`."""

    result: ResultFolder
    forest: Forest = Forest()


@dataclass(frozen=True)
class StandsJob:
    """Write the table of stands, with a CSV file and a workbook. It gives a `StandsResult`."""

    result: ResultFolder
    stands: Annotated[Stands, Option(positional=True)]
    out: Annotated[str, _table_file("Stand table")]
    forest: Forest = Forest()
    overwrite: Overwrite = False


@dataclass(frozen=True)
class PermitsJob:
    """Write the clearing, split by permit, to the same three files. It gives a `PermitsResult`."""

    result: ResultFolder
    out: Annotated[str, _table_file("Permit check")]
    permits: Annotated[Optional[Permits], Option(positional=True)] = None
    cut_off: CutOff = None
    forest: Forest = Forest()
    overwrite: Overwrite = False


@dataclass(frozen=True)
class ExportJob:
    """Write the patches that count, for a GPS unit or a phone. It gives an `ExportResult`."""

    result: ResultFolder
    out: Annotated[
        str,
        output_file(
            "Patches",
            "A .gpx, .kml or .geojson file.",
            ".gpx",
            ".kml",
            ".geojson",
            metavar="FILE",
            cli_help="ends in .gpx, .kml or .geojson",
        ),
    ]
    kinds: Annotated[
        tuple[str, ...],
        Option(
            "Kinds",
            "The kinds of patch to export.",
            choices=CHANGES,
            cli_help="default: the first two",
        ),
    ] = (CLEARING, REGROWTH)
    forest: Forest = Forest()
    overwrite: Overwrite = False


@dataclass(frozen=True)
class SampleJob:
    """Write a random sample of a map, stratified by its classes. It gives a `Sample`.

    The one table of `out` has `point` (1, 2, ... in random order) and an empty REFERENCE_FIELD,
    and nothing that tells the map's answer.
    """

    map: ClassMap
    out: Annotated[
        str,
        output_file(
            "Sample",
            f"A GeoPackage of points, with an empty field called {REFERENCE_FIELD}.",
            ".gpkg",
            metavar="FILE.gpkg",
            cli_help=f"the points, with an empty field named {REFERENCE_FIELD}",
        ),
    ]
    margin: Annotated[
        float,
        Option(
            "Margin (%)",
            "Half the 95% interval that you want, in percent of the rarest class's area.",
            limits=(1, 100),
            metavar="PERCENT",
            cli_help="the half-width wanted, of the rarest class's area (default: %(default)g)",
        ),
    ] = 25.0
    count: Annotated[
        Optional[int],
        Option(
            "Number of points",
            "In place of the margin.",
            limits=(10, 10_000),
            metavar="POINTS",
            cli_help="in place of a margin",
        ),
    ] = None
    seed: Seed = 0
    overwrite: Overwrite = False


@dataclass(frozen=True)
class EstimateJob:
    """Correct a map's areas by labelled points, after Olofsson. It gives an `AreaEstimate`."""

    map: ClassMap
    points: Annotated[
        str,
        Option(
            "Labelled points",
            "A layer of points, or a CSV or GPX file. They must have been placed at random.",
            positional=True,
            cli_help="a labelled sample, or plots as a vector, CSV or GPX file",
        ),
    ]
    field: Annotated[
        str,
        Option(
            "Class field",
            "Holds what is really at each point. For a mask, 1 or 0, or yes or no.",
            metavar="NAME",
            cli_help="holds the true class (default: %(default)s)",
        ),
    ] = REFERENCE_FIELD
    crs: Annotated[
        Optional[str],
        Option(
            "CRS of the points",
            "For points that state none, as in a CSV file.",
            advanced=True,
            cli_help="of points that do not state one, as in EPSG:32635",
        ),
    ] = None


@dataclass(frozen=True)
class EvaluateJob:
    """Score a map on a raster reference's pixels, or on its own against shapes.

    Each of `layer`, `curve` and `page` is written if it is named. It gives an `Evaluation`.
    """

    prediction: Annotated[
        str,
        Option(
            "Map",
            _ANY_MAP,
            source=Source.RASTER,
            parameter="MAP",
            positional=True,
            cli_help="a mask, or any raster of classes or percentages",
        ),
    ]
    reference: Annotated[
        str,
        Option(
            "Reference",
            "A raster, or polygons, lines or points, of what is really there.",
            positional=True,
            cli_help="such a raster, or polygons, lines or points",
        ),
    ]
    values: Annotated[
        Optional[str],
        Option(
            "Map values that mean yes",
            "Not needed for a mask. Give numbers (3,4), a range (18-19) or a threshold (>=30).",
            cli_help="the prediction's that mean yes, as in 3,4 or 18-19 or '>=30'",
        ),
    ] = None
    reference_values: Annotated[
        Optional[str],
        Option(
            "Reference values that mean yes",
            "As for the map, or the field's. For those data sets' labels: loveda or isprs.",
            flags=("--reference-values", "--vegetation"),
            metavar="VALUES",
            cli_help="the reference's that mean yes; also loveda, isprs, or their classes' names",
        ),
    ] = None
    field: Annotated[
        Optional[str],
        Option(
            "Class field",
            "Of a vector reference. With none, each shape is yes.",
            metavar="NAME",
            cli_help="holds the class in a vector reference",
        ),
    ] = None
    area: Annotated[
        Optional[str],
        Option(
            "Surveyed area",
            "Only this is scored. Within it, ground with no shape on it counts as no.",
            source=Source.POLYGONS,
            metavar="VECTOR",
            cli_help="score only here, where the reference is complete",
        ),
    ] = None
    scores: Annotated[
        Optional[str],
        Option(
            "Scores for the curve",
            "Higher is likelier. If not set, the confidence raster beside a Coppice mask.",
            source=Source.RASTER,
            advanced=True,
            metavar="RASTER",
            cli_help="for the curve (default: the mask's confidence)",
        ),
    ] = None
    beta: Annotated[
        float,
        Option(
            "Beta",
            "In F-beta, recall counts this many times as much as precision.",
            limits=(0.01, 100),
            advanced=True,
            cli_help="recall's weight in F-beta (default: %(default)g)",
        ),
    ] = 2.0
    tolerance: Annotated[
        Optional[float],
        Option(
            "Tolerance (m)",
            "How near counts as a match, in the tolerant scores. If not set, two pixels.",
            limits=(0, 1000),
            metavar="METRES",
            cli_help="how near counts (default: two pixels)",
        ),
    ] = None
    layer: Annotated[
        Optional[str],
        output_file(
            "Hits, misses and false alarms",
            "3 is a hit, 2 a miss, 1 a false alarm, 0 no in both, and 255 not scored.",
            ".tif",
            metavar="FILE.tif",
            cli_help="write the hits, misses and false alarms",
        ),
    ] = None
    curve: Annotated[
        Optional[str], Option(metavar="FILE.svg", cli_help="write the precision-recall curve")
    ] = None
    page: Annotated[
        Optional[str],
        Option(
            "Page of scores",
            "The scores, the hectares and the curve.",
            source=Source.NEW_FILE,
            suffixes=(".html",),
            metavar="FILE.html",
            cli_help="write the scores and the curve",
        ),
    ] = None
    overwrite: Overwrite = False
    language: LanguageCode = ENGLISH
    decimal_mark: DecimalMark = None
