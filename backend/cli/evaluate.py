"""Score a map against a raster or vector reference."""

import json
from argparse import ArgumentParser, Namespace

from ..contract.jobs import EvaluateJob
from .common import run_job


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("prediction", metavar="PREDICTION", help="a mask, or any raster of classes or percentages")
    add("reference", metavar="REFERENCE", help="such a raster, or polygons, lines or points")
    add("--values", help="the prediction's that mean yes, as in 3,4 or 18-19 or '>=30'")
    add(
        "--reference-values",
        "--vegetation",
        metavar="VALUES",
        help="the reference's that mean yes; also loveda, isprs, or their classes' names",
    )
    add("--field", metavar="NAME", help="holds the class in a vector reference")
    add("--area", metavar="VECTOR", help="score only here, where the reference is complete")
    add("--scores", metavar="RASTER", help="for the curve (default: the mask's confidence)")
    add("--beta", type=float, help=f"recall's weight in F-beta (default: {EvaluateJob.beta:g})")
    add("--tolerance", type=float, metavar="METRES", help="how near counts (default: two pixels)")
    add("--layer", metavar="FILE.tif", help="write the hits, misses and false alarms")
    add("--curve", metavar="FILE.svg", help="write the precision-recall curve")
    add("--page", metavar="FILE.html", help="write the scores and the curve")
    add("--overwrite", action="store_true")
    add("--json", action="store_true")


def run(options: Namespace) -> None:
    result = run_job(EvaluateJob, options)
    numbers = {name: value for name, value in result.items() if isinstance(value, int | float)}
    lines = (f"{name:<25}{round(value, 4)}" for name, value in numbers.items())
    print(json.dumps(result) if options.json else "\n".join(lines))
