"""The `coppice` command."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ..contract.errors import CoppiceError
from ..contract.messages.language import Language, read_number, speaking
from ..contract.settings import language_of
from .arguments import add_language, add_options
from .commands import COMMANDS

_CRASHED, _REFUSED, _INTERRUPTED = 1, 2, 130  # exit codes


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished work is removed
    _allow_any_script()
    language = Language()
    try:
        args = build_parser().parse_args(arguments)
        language = language_of(args)
        with speaking(language):
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as into `head`; Python would flush, and fail, again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CoppiceError as error:
        print(f"coppice: {language.say(error.message.id, error.message.args)}", file=sys.stderr)
        return _CRASHED if error.message.id == "unexpected" else _REFUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def build_parser() -> argparse.ArgumentParser:
    """What it parses also holds the command's `run` function and its `job_type`."""
    parser = _Parser(prog="coppice", description="Vegetation, clearing and regrowth from imagery.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.help, description=command.help)
        subparser.set_defaults(run=command.run, job_type=command.job_type)
        for add_inputs in command.inputs:
            add_inputs(subparser)
        if command.job_type is not None:
            add_options(subparser, command.job_type, command.exclusive)
        add_language(subparser)
    return parser


class _Parser(argparse.ArgumentParser):
    """Takes a decimal comma, and refuses in one line."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("type", float, read_number)

    def error(self, message: str) -> NoReturn:
        raise CoppiceError("usage", detail=message, command=self.prog)


def _allow_any_script() -> None:
    """A Windows pipe may have no way to write Chinese, which must not lose a finished job."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
