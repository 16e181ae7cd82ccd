"""Fine-tune the model that made a result on the verdicts of its review."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import LearnJob
from .common import run_job
from .train import declare_training, print_model


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("result", metavar="RESULT", help="a folder that coppice map wrote")
    declare_training(parser, LearnJob.minutes)


def run(options: Namespace) -> None:
    print_model(run_job(LearnJob, options))
