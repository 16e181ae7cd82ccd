"""Score a mask against a reference mask."""

import json
from argparse import ArgumentParser, Namespace


def declare(parser: ArgumentParser) -> None:
    parser.add_argument("prediction")
    parser.add_argument("reference")
    parser.add_argument("--json", action="store_true")


def run(options: Namespace) -> None:
    from ..evaluation.evaluate import evaluate  # slow to load, and not needed for --help
    from ..imagery.datasets import reading

    with reading():
        scores = evaluate(options.prediction, options.reference)
    lines = (f"{name:<16}{round(value, 4)}" for name, value in scores.items())
    print(json.dumps(scores) if options.json else "\n".join(lines))
