"""Train a model on your own before and after pairs. Ctrl+C keeps the best model so far."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import CLEARING_NETWORKS, EXTENT_METHODS, TrainClearingJob
from .common import declare_imagery
from .train import declare_training, train


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--before",
        dest="images",
        nargs="+",
        required=True,
        metavar="PATH",
        help="rasters, products or folders",
    )
    add("--after", nargs="+", required=True, metavar="PATH", help="the nth is for the nth before")
    add("--labels", nargs="+", required=True, metavar="PATH", help="polygons or masks of clearing")
    add("--field", help="the field that holds each shape's class, if they are not all clearing")
    add(
        "--clearing",
        dest="vegetation",
        metavar="VALUES",
        help="those that mean clearing, separated by commas",
    )
    declare_imagery(parser)
    add(
        "--network",
        choices=CLEARING_NETWORKS,
        help="small (the default) fine-tunes a bundled model",
    )
    add(
        "--extent",
        choices=EXTENT_METHODS,
        help="how a new siamese network comes by its vegetation layer",
    )
    add(
        "--start-from", metavar="MODEL.onnx", help="a model to fine-tune, in place of a bundled one"
    )
    declare_training(parser, TrainClearingJob.minutes)


def run(options: Namespace) -> None:
    train(TrainClearingJob, options, "after")
