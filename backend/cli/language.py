"""What every subcommand has for its user's language."""

from __future__ import annotations

import io
import sys
from argparse import ArgumentParser

from ..contract.messages.catalogues import codes
from ..contract.messages.language import DECIMAL_MARKS


def declare_language(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--language", help=f"of messages, pages and charts: {', '.join(codes())} (default: en)")
    add("--decimal-mark", choices=DECIMAL_MARKS, metavar="MARK", help="in place of the language's")


def allow_any_script() -> None:
    """A Windows pipe may have no way to write Chinese, which must not lose a finished job."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
