"""The `coppice` command."""

from __future__ import annotations

import argparse
import json
import signal
import sys
from collections.abc import Sequence
from dataclasses import fields
from typing import NoReturn

from .errors import CoppiceError
from .events import Done, Event, Failed, Notice, Progress
from .jobs import AUTO, CLOUD_TESTS, DEVICES, Image, InspectJob, Job, MapJob
from .messages import Message

_REFUSED, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CoppiceError("usage", detail=message, command=self.prog)


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished work is removed
    try:
        options = _parser().parse_args(arguments)
        options.command(options)
    except CoppiceError as error:
        print(f"coppice: {error}", file=sys.stderr)
        return 1 if error.message.id == "unexpected" else _REFUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="coppice", description="Vegetation, clearing and regrowth from imagery.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    imagery = _Parser(add_help=False)
    add = imagery.add_argument
    add("images", nargs="+", metavar="IMAGE", help="a raster, URL, product, or folder of these")
    add("--model", default=AUTO, help="auto, aerial, satellite or a model file")
    add(
        "--bands",
        action="append",
        help="in file order, as in red,green,blue,nir; once, or once an image",
    )
    add("--dates", help="YYYY-MM-DD or YYYY for each image, separated by commas")
    add(
        "--resolution",
        type=float,
        metavar="METRES",
        help="pixel size, where there is no georeference",
    )
    add("--crs", help="in place of the images' own, as in EPSG:32635")
    add("--nodata", type=float, metavar="VALUE", help="a further value that means no data")

    mapping = commands.add_parser("map", parents=[imagery], help="map one or more dates")
    mapping.set_defaults(command=_map)
    add = mapping.add_argument
    add("--out", required=True, metavar="DIR")
    add("--area", metavar="VECTOR", help="map only inside these polygons")
    add("--min-area", type=float, metavar="HA", help="smallest patch (default: a few pixels)")
    add(
        "--green-up-years",
        type=float,
        metavar="YEARS",
        help=f"satellite gains sooner than this are green-up (default: {MapJob.green_up_years:g})",
    )
    add("--clouds", choices=CLOUD_TESTS)
    add("--device", choices=DEVICES)
    add("--threads", type=int)
    add("--overwrite", action="store_true", help="replace an earlier result in DIR")

    inspect = commands.add_parser(
        "inspect", parents=[imagery], help="show dates, bands and the model, as JSON"
    )
    inspect.set_defaults(command=_inspect)

    evaluate = commands.add_parser("evaluate", help="score a mask against a reference mask")
    evaluate.set_defaults(command=_evaluate)
    evaluate.add_argument("prediction")
    evaluate.add_argument("reference")
    evaluate.add_argument("--json", action="store_true")
    return parser


def _map(options: argparse.Namespace) -> None:
    given = {field.name: getattr(options, field.name) for field in fields(MapJob)}
    settings = {name: value for name, value in given.items() if value is not None}
    summary = _run(MapJob(**{**settings, "images": _images(options)})).result
    for layer in summary["layers"]:
        line = f"{layer['kind']:<11}{' to '.join(layer['dates']):<26}{layer['hectares']:>12.2f} ha"
        if layer["not_assessed_hectares"]:
            line += f"   ({layer['not_assessed_hectares']:.2f} ha not assessed)"
        print(line)
    print(f"Results are in {options.out}")


def _inspect(options: argparse.Namespace) -> None:
    result = _run(InspectJob(_images(options), options.model, options.resolution)).result
    for problem in filter(
        None, [*(image["problem"] for image in result["images"]), result["problem"]]
    ):
        raise CoppiceError(problem["id"], **problem["args"])
    print(
        json.dumps(
            {"images": result["images"], "model": str(Message(**result["reason"]))}, indent=2
        )
    )


def _evaluate(options: argparse.Namespace) -> None:
    from .evaluation.evaluate import evaluate
    from .imagery.datasets import reading

    with reading():
        scores = evaluate(options.prediction, options.reference)
    lines = (f"{name:<16}{round(value, 4)}" for name, value in scores.items())
    print(json.dumps(scores) if options.json else "\n".join(lines))


def _images(options: argparse.Namespace) -> tuple[Image, ...]:
    count = len(options.images)
    dates = options.dates.split(",") if options.dates else [None] * count
    bands = options.bands or [None]
    bands = bands * count if len(bands) == 1 else bands
    for option, values in (("--dates", dates), ("--bands", bands)):
        if len(values) != count:
            raise CoppiceError("one_for_each", option=option, given=len(values), count=count)
    return tuple(
        Image(source, date=date, bands=order, crs=options.crs, nodata=options.nodata)
        for source, date, order in zip(options.images, dates, bands, strict=True)
    )


def _run(job: Job) -> Done:
    from .runner import run  # slow to load, and not needed for --help

    notices = []

    def show(event: Event) -> None:
        if isinstance(event, Notice):
            notices.append(event.message)
        elif isinstance(event, Progress) and sys.stderr.isatty():
            print(f"{event.fraction:4.0%} {event.message}".ljust(40), end="\r", file=sys.stderr)

    outcome = run(job, show)
    if isinstance(outcome, Failed):
        raise CoppiceError(outcome.message.id, **outcome.message.args)
    if not isinstance(outcome, Done):
        raise KeyboardInterrupt
    for notice in notices:  # held back until now, so that a refusal is the only message
        print(notice, file=sys.stderr)
    return outcome


if __name__ == "__main__":
    sys.exit(main())
