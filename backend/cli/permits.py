"""Split clearing by felling permits, or by a cut-off date."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import PermitsJob
from .common import run_job
from .figures import (
    declare_out,
    declare_permit_settings,
    declare_result,
    forest_of,
    permits_of,
    print_files,
    print_tally,
)


def declare(parser: ArgumentParser) -> None:
    declare_result(parser)
    parser.add_argument("permits", nargs="?", metavar="PERMITS", help="polygons")
    declare_permit_settings(parser)
    declare_out(parser, "FILE.gpkg", "a CSV file and a workbook go beside it")


def run(options: Namespace) -> None:
    result = run_job(PermitsJob, options, permits=permits_of(options), forest=forest_of(options))
    print_tally([layer for layer in result["layers"] if layer["kind"] == "clearing"])
    for name, hectares in result["totals"].items():
        print(f"{name:<37}{hectares:>12.2f} ha")
    print_files(result)
