"""Give the hectares of a result, after its review."""

import json
from argparse import ArgumentParser, Namespace

from ..contract.jobs import TallyJob
from .common import run_job
from .figures import declare_result, forest_of, print_tally


def declare(parser: ArgumentParser) -> None:
    declare_result(parser)
    parser.add_argument("--json", action="store_true")


def run(options: Namespace) -> None:
    result = run_job(TallyJob, options, forest=forest_of(options))
    if options.json:
        print(json.dumps(result))
    else:
        print_tally(result["layers"])
