"""The `coppice` command, with one module a subcommand."""

from __future__ import annotations

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ..contract.errors import CoppiceError
from ..contract.messages.language import Language, read_number, speaking
from ..contract.settings import language_of
from .language import allow_any_script, declare_language

_COMMANDS = (
    *("map", "inspect", "totals", "stands", "permits", "sample", "estimate", "report", "export"),
    "card",
    *("models", "train", "train-clearing", "learn", "compare", "evaluate"),
)
_REFUSED, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.register("type", float, read_number)

    def error(self, message: str) -> NoReturn:
        raise CoppiceError("usage", detail=message, command=self.prog)


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished work is removed
    parser = _Parser(prog="coppice", description="Vegetation, clearing and regrowth from imagery.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        module = importlib.import_module("." + name.replace("-", "_"), __name__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.declare(command)
        declare_language(command)
    allow_any_script()
    language = Language()
    try:
        options = parser.parse_args(arguments)
        with speaking(language := language_of(options)):
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as into `head`; Python would flush, and fail, again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except CoppiceError as error:
        print(f"coppice: {language.say(error.message.id, error.message.args)}", file=sys.stderr)
        return 1 if error.message.id == "unexpected" else _REFUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
