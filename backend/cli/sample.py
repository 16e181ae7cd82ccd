"""Draw a stratified random sample of a map, to label for coppice estimate."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import REFERENCE_FIELD, SampleJob
from ..contract.messages.language import say
from .common import run_job
from .figures import declare_out


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("map", metavar="MAP", help="a raster of classes, such as a clearing mask")
    add = parser.add_mutually_exclusive_group().add_argument
    margin = f"the half-width wanted, of the rarest class's area (default: {SampleJob.margin:g})"
    add("--margin", type=float, metavar="PERCENT", help=margin)
    add("--count", type=int, metavar="POINTS", help="in place of a margin")
    parser.add_argument("--seed", type=int)
    declare_out(parser, "FILE.gpkg", f"the points, with an empty field named {REFERENCE_FIELD}")


def run(options: Namespace) -> None:
    result = run_job(SampleJob, options)
    print(f"{'class':>6}{'mapped ha':>14}{'points':>8}")
    for stratum in result["strata"]:
        print(f"{stratum['value']:>6}{stratum['mapped_hectares']:>14.2f}{stratum['points']:>8}")
    if result["margin"] is not None:
        print(say("expect_margin", **result))
    print(say("wrote_points", **result))
