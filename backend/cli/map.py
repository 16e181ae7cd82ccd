"""Map vegetation for each date, and clearing and regrowth between dates."""

from argparse import ArgumentParser, Namespace

from ..jobs import CLOUD_TESTS, DEVICES, MapJob
from .common import declare_dated_images, images_of, run_job


def declare(parser: ArgumentParser) -> None:
    declare_dated_images(parser)
    add = parser.add_argument
    add("--out", required=True, metavar="DIR")
    add("--area", metavar="VECTOR", help="map only inside these polygons")
    add("--min-area", type=float, metavar="HA", help="smallest patch (default: a few pixels)")
    green_up = f"satellite gains sooner than this are green-up (default: {MapJob.green_up_years:g})"
    add("--green-up-years", type=float, metavar="YEARS", help=green_up)
    add("--clouds", choices=CLOUD_TESTS)
    add("--device", choices=DEVICES)
    add("--threads", type=int)
    add("--overwrite", action="store_true", help="replace an earlier result in DIR")


def run(options: Namespace) -> None:
    summary = run_job(MapJob, options, images=images_of(options.images, options))
    for layer in summary["layers"]:
        line = f"{layer['kind']:<11}{' to '.join(layer['dates']):<26}{layer['hectares']:>12.2f} ha"
        if layer["not_assessed_hectares"]:
            line += f"   ({layer['not_assessed_hectares']:.2f} ha not assessed)"
        print(line)
    print(f"Results are in {options.out}")
