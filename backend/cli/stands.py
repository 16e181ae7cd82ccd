"""Give the hectares of each stand, parcel or plot."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import StandsJob
from .common import run_job
from .figures import (
    declare_out,
    declare_radius,
    declare_result,
    forest_of,
    print_files,
    print_tally,
    stands_of,
)


def declare(parser: ArgumentParser) -> None:
    declare_result(parser)
    parser.add_argument("stands", metavar="STANDS", help="polygons, or points with --radius")
    declare_radius(parser)
    declare_out(parser, "FILE.gpkg", "a CSV file and a workbook go beside it")


def run(options: Namespace) -> None:
    result = run_job(StandsJob, options, stands=stands_of(options), forest=forest_of(options))
    print_tally(result["layers"])
    print_files(result)
