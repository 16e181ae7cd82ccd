"""Update and compile the catalogues in i18n/, or in the folder that COPPICE_I18N names."""

from __future__ import annotations

import argparse
import sys

from ...backend.contract.messages.catalogues import folder
from .catalogue import update, write_pseudo
from .english import strings
from .faults import faults

_MOST_SHOWN = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("codes", nargs="*", help="such as fr, which may be new (default: all)")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--check", action="store_true", help="change nothing, and fail on any fault")
    mode("--pseudo", action="store_true", help="write a mock language, qps, to find leaks with")
    options, english = parser.parse_args(), strings()
    if options.pseudo:
        write_pseudo(folder() / "qps.po", english)
        return
    paths = [folder() / f"{code}.po" for code in options.codes] or sorted(folder().glob("*.po"))
    is_faulty = False
    for path in paths:
        if not options.check:
            update(path, english)
        found = list(faults(path, english))
        print(f"{path.name}: {len(english)} strings, {len(found)} faults")
        print(*(f"  {fault}\n" for fault in found[:_MOST_SHOWN]), sep="", end="")
        is_faulty = is_faulty or bool(found)
    if is_faulty and options.check:
        sys.exit("Run `make strings`, and translate what is missing: see docs/languages.md.")


if __name__ == "__main__":
    main()
