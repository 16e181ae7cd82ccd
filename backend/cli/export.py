"""Export patches for the field, as GPX, KML or GeoJSON."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import ExportJob
from ..contract.messages.language import say
from .common import run_job
from .figures import declare_out, declare_result, forest_of


def declare(parser: ArgumentParser) -> None:
    declare_result(parser)
    parser.add_argument(
        "--kinds", nargs="+", choices=(*ExportJob.kinds, "green_up"), help="default: the first two"
    )
    declare_out(parser, "FILE", "ends in .gpx, .kml or .geojson")


def run(options: Namespace) -> None:
    result = run_job(ExportJob, options, forest=forest_of(options))
    print(say("wrote_patches", **result))
