"""Show each image's date and bands, and the model that would map them, as JSON."""

import json
from argparse import ArgumentParser, Namespace

from ..contract.errors import CoppiceError
from ..contract.jobs import InspectJob
from ..contract.messages.language import say
from .common import declare_dated_images, images_of, run_job


def declare(parser: ArgumentParser) -> None:
    declare_dated_images(parser)


def run(options: Namespace) -> None:
    result = run_job(InspectJob, options, images=images_of(options.images, options))
    for problem in [*(image.pop("problem") for image in result["images"]), result["problem"]]:
        if problem:
            raise CoppiceError(problem["id"], **problem["args"])
    reason = say(result["reason"]["id"], **result["reason"]["args"])
    print(
        json.dumps(
            {"images": result["images"], "reason": reason, "model": result["model"]}, indent=2
        )
    )
