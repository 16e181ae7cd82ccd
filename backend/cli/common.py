"""What the subcommands share: the options that describe images, and running a job."""

from __future__ import annotations

import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ..contract.errors import CancelledError, CoppiceError
from ..contract.events import Curve, Done, Event, Failed, Notice, Progress
from ..contract.jobs import CompareJob, Image, Job
from ..contract.messages import Message
from ..contract.messages.language import spoken


def declare_imagery(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--bands",
        action="append",
        help="in file order, as in red,green,blue,nir; once, or once an image",
    )
    add(
        "--resolution",
        type=float,
        metavar="METRES",
        help="pixel size, where there is no georeference",
    )
    add("--crs", help="in place of the images' own, as in EPSG:32635")
    add("--nodata", type=float, metavar="VALUE", help="a further value that means no data")


def declare_dated_images(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("images", nargs="+", metavar="IMAGE", help="a raster, URL, product, or folder of these")
    add("--model", help="auto (the default), aerial, satellite or a model file")
    add(
        "--classes",
        metavar="LIST",
        help="a Deepness model's that are vegetation, by name or number",
    )
    add("--dates", help="YYYY-MM-DD or YYYY for each image, separated by commas")
    declare_imagery(parser)


def images_of(sources: Sequence[str], options: Namespace) -> tuple[Image, ...]:
    count = len(sources)
    dates = options.dates.split(",") if getattr(options, "dates", None) else [None] * count
    bands = options.bands or [None]
    bands = bands * count if len(bands) == 1 else bands
    for option, values in (("--dates", dates), ("--bands", bands)):
        if len(values) != count:
            raise CoppiceError("one_for_each", option=option, given=len(values), count=count)
    return tuple(
        Image(source, date=date, bands=order, crs=options.crs, nodata=options.nodata)
        for source, date, order in zip(sources, dates, bands, strict=True)
    )


def run_job(kind: type[Job], options: Namespace, **parts: Any) -> dict[str, Any]:
    """Options that were not given keep the job's defaults. Ctrl+C cancels; a second one aborts."""
    from ..runner import run  # slow to load, and not needed for --help

    given = {field.name: getattr(options, field.name, None) for field in fields(kind)}
    job = kind(**{name: value for name, value in (given | parts).items() if value is not None})
    notices, cancelled, language = [], [], spoken()

    def said(message: Message) -> str:
        return language.say(message.id, message.args)

    def cancel(*_: object) -> None:
        cancelled.append(signal.signal(signal.SIGINT, signal.default_int_handler))

    def show(event: Event) -> None:
        if cancelled:
            raise CancelledError
        if isinstance(event, Notice) and event.message.id == "licence":  # before any download
            print(said(event.message), file=sys.stderr)
        elif isinstance(event, Notice):
            notices.append(event.message)
        elif isinstance(event, Curve) and event.iou is not None:
            line = (
                f"{event.fraction:4.0%} {event.stage}: loss {event.loss:.3f}, IoU {event.iou:.3f}"
            )
            print(line.ljust(50), file=sys.stderr)
        elif isinstance(event, Progress) and sys.stderr.isatty():
            line = f"{event.fraction:4.0%} {said(event.message)}"
            print(line.ljust(50), end="\r", file=sys.stderr)

    signal.signal(signal.SIGINT, cancel)
    if kind is CompareJob:  # which can't resume, as a map or a training that is terminated can
        signal.signal(signal.SIGTERM, cancel)
    outcome = run(job, show)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if isinstance(outcome, Failed):
        raise CoppiceError(outcome.message.id, **outcome.message.args)
    if not isinstance(outcome, Done):
        raise KeyboardInterrupt
    for notice in notices:  # held back until now, so that a refusal is the only message
        print(said(notice), file=sys.stderr)
    return outcome.result
