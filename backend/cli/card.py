"""Fill in the card of an ONNX segmenter that was made elsewhere, and save it as a new file."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import CardJob
from ..contract.jobs.mapping import UNITS
from ..contract.messages.language import say, spoken
from .common import run_job


def declare(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL.onnx", help="this file is never altered")
    add("--out", required=True, metavar="NEW.onnx")
    add("--resolution", required=True, type=float, metavar="METRES", help="that it was made for")
    add("--bands", help=f"its input channels, in order (default: {CardJob.bands})")
    add("--units", choices=UNITS, help=f"the imagery that it maps (default: {CardJob.units})")
    add("--scale", type=float, help="its value for white, or for a reflectance of 1, such as 255")
    add("--mean", type=numbers, metavar="M,M,M", help="taken from each band, after scaling")
    add("--std", type=numbers, metavar="S,S,S", help="by which each band is then divided")
    add("--classes", metavar="LIST", help="the numbers of those that are vegetation, from 0")
    add("--threshold", type=float, help=f"for a lone channel (default: {CardJob.threshold:g})")
    add("--tile", type=int, metavar="PIXELS", help="its tiles' side, if the file leaves it open")
    add("--licence", help="for the card, and so for reports")
    add("--overwrite", action="store_true", help="replace NEW.onnx")


def numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


def run(options: Namespace) -> None:
    result = run_job(CardJob, options)
    print(spoken().stored(result["card"]["description"]))
    print(say("model_is", path=result["path"]))
