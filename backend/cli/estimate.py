"""Give each class's hectares with a 95 percent interval, from a map and labelled points."""

import json
from argparse import ArgumentParser, Namespace

from ..contract.jobs import EstimateJob
from ..contract.messages.language import numeral, say, spoken
from .common import run_job

_ROW = "{:>6}{:>8}{:>14}{:>26}{:>20}{:>22}"


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("map", metavar="MAP", help="a raster of classes, such as a clearing mask")
    add("points", metavar="POINTS", help="a labelled sample, or plots as a vector, CSV or GPX file")
    add("--field", metavar="NAME", help=f"holds the true class (default: {EstimateJob.field})")
    add("--crs", help="of points that do not state one, as in EPSG:32635")
    add("--json", action="store_true")


def run(options: Namespace) -> None:
    result = run_job(EstimateJob, options)
    if options.json:
        print(json.dumps(result))
        return
    accuracies = "user's accuracy", "producer's accuracy"
    print(_ROW.format("class", "points", "mapped ha", "estimated ha", *accuracies))
    for row in result["classes"]:
        cells = (
            numeral(row["mapped_hectares"], ".2f"),
            spoken().format("{hectares:.2f} +/- {ci95:.2f}", **row),
            _percent(row["users_accuracy"], row["users_ci95"]),
            _percent(row["producers_accuracy"], row["producers_ci95"]),
        )
        print(_ROW.format(row["value"], row["points"], *cells))
    overall = _percent(result["overall_accuracy"], result["overall_ci95"])
    print(say("overall_accuracy", overall=overall, points=result["points"]))


def _percent(share: float | None, ci95: float) -> str:
    return "-" if share is None else spoken().format("{:.1%} +/- {:.1%}", share, ci95)
