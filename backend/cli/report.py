"""Write the report on a result, as one HTML file."""

from argparse import ArgumentParser, Namespace

from ..contract.errors import CoppiceError
from ..contract.jobs import EstimateJob, ReportJob
from ..contract.messages.language import say
from .common import run_job
from .figures import (
    declare_out,
    declare_permit_settings,
    declare_radius,
    declare_result,
    forest_of,
    permits_of,
    stands_of,
)


def declare(parser: ArgumentParser) -> None:
    declare_result(parser)
    add = parser.add_argument
    add("--title")
    add("--author", metavar="NAME")
    add("--stands", metavar="VECTOR", help="polygons, or points with --radius")
    declare_radius(parser)
    add("--name-field", metavar="NAME", help="holds each stand's name")
    add("--sheets", action="store_true", help="add a page for each stand")
    add("--permits", metavar="VECTOR", help="polygons")
    declare_permit_settings(parser)
    add(
        "--estimate",
        action="append",
        nargs="+",
        default=[],
        metavar="PART",
        help="MAP POINTS [FIELD [CRS]]: add the accuracy of a layer; once for each layer",
    )
    add("--pictures", metavar="DIR", help="also save the pictures there")
    declare_out(parser, "FILE.html", "opens in any browser, and prints on A4")


def run(options: Namespace) -> None:
    if not all(2 <= len(parts) <= 4 for parts in options.estimate):
        detail = "--estimate takes MAP POINTS [FIELD [CRS]]"
        raise CoppiceError("usage", detail=detail, command="coppice report")
    result = run_job(
        ReportJob,
        options,
        stands=stands_of(options),
        permits=permits_of(options),
        forest=forest_of(options),
        estimates=tuple(EstimateJob(*parts) for parts in options.estimate),
    )
    print(say("wrote", path=result["path"]))
