"""Train a model on your own labels. Ctrl+C keeps the best model so far."""

from argparse import ArgumentParser, Namespace
from typing import Any

from ..contract.jobs import CATALOGUE, DEVICES, METHODS, NETWORKS, Job, Labels, TrainJob
from ..contract.messages.language import say
from .common import declare_imagery, images_of, run_job


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--images", nargs="+", required=True, metavar="PATH", help="rasters, products or folders")
    add("--labels", nargs="+", default=[], metavar="PATH", help="the nth is for the nth image")
    add("--unlabelled", nargs="+", default=[], metavar="PATH", help="other dates")
    add("--field", help="the field that holds each shape's class")
    add("--vegetation", metavar="VALUES", help="those that mean vegetation, separated by commas")
    declare_imagery(parser)
    add("--method", choices=METHODS, help=f"default: {TrainJob.method}")
    add(
        "--network",
        choices=CATALOGUE,
        metavar="NAME",
        help="one of `coppice models`, in place of a teacher and student",
    )
    add(
        "--prompt",
        metavar="TEXT",
        help=f"for one that needs no labels (default: {TrainJob.prompt})",
    )
    add("--accept-licence", action="store_true", help="that of restricted weights")
    add("--teacher", choices=NETWORKS, help=f"default: {TrainJob.teacher}")
    add("--student", choices=NETWORKS, help=f"default: {TrainJob.student}")
    add(
        "--start-from", metavar="MODEL.onnx", help="a model to fine-tune, in place of a bundled one"
    )
    add(
        "--weights",
        metavar="PATH",
        help="a folder of weights or a checkpoint, in place of a download",
    )
    add("--tau", type=float, help=f"least confidence of a pseudo-label (default: {TrainJob.tau:g})")
    add(
        "--lambda",
        dest="pseudo_weight",
        type=float,
        metavar="WEIGHT",
        help="of the pseudo-labels; 0 trains no student",
    )
    add(
        "--no-carry-over",
        dest="carry_over",
        action="store_false",
        help="keep labels to their own date",
    )
    add("--pretrain", action="store_true", help="first learn NDVI and RVI, which needs NIR")
    declare_training(parser, TrainJob.minutes)


def run(options: Namespace) -> None:
    train(TrainJob, options, "unlabelled")


def declare_training(parser: ArgumentParser, minutes: float) -> None:
    add = parser.add_argument
    add("--out", required=True, metavar="MODEL.onnx")
    add("--minutes", type=float, help=f"the time to train for (default: {minutes:g})")
    add("--seed", type=int)
    add("--device", choices=DEVICES)
    add("--overwrite", action="store_true", help="replace MODEL.onnx")


def train(kind: type[Job], options: Namespace, others: str) -> None:
    """`others` is the job's name for the images that follow those with the labels."""
    images = images_of(options.images + getattr(options, others), options)
    count = len(options.images)
    labels = tuple(Labels(source, options.field, options.vegetation) for source in options.labels)
    result = run_job(
        kind, options, images=images[:count], labels=labels, **{others: images[count:]}
    )
    print_model(result)


def print_model(result: dict[str, Any]) -> None:
    print(say(result["reason"]["id"], **result["reason"]["args"]))
    print(say("model_is", path=result["path"]))
