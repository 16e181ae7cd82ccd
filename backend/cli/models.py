"""List the models that can be trained or compared, with the licence of their weights."""

from argparse import ArgumentParser, Namespace

from ..contract.jobs import CATALOGUE
from ..contract.messages.language import say


def declare(parser: ArgumentParser) -> None:
    """It has no options."""


def run(options: Namespace) -> None:
    rows = [["name", "family", "licence", "extra", "source"]]
    for name, entry in CATALOGUE.items():
        licence = entry.licence + " *" * entry.restricted
        rows.append([name, entry.family, licence or "-", entry.extra or "-", entry.page or "-"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(say("restricted_footnote"))
