"""Prints the account of vegetation, and why ground was not assessed."""

from __future__ import annotations

from collections.abc import Sequence

from ..contract.messages import Message
from ..contract.results.account import line_names, lines, reasons
from ..contract.results.analysis import Statement, Statements
from ..contract.results.summary import Layer, Summary

_PERIOD_WIDTH, _LEAST_WIDTH = 26, 10


def print_account(account: Statements | None, summary: Summary) -> None:
    """A row for each period, and in a series one for their whole span."""
    if account is None:
        return
    names = line_names(account)
    layers = {layer.dates: layer for layer in summary.changes}
    print()
    print(_row("account, ha", names, names))
    for period in account.periods:
        print(f"{_figures(period, names)}   {why_not_assessed(layers[period.dates])}".rstrip())
    if len(account.periods) > 1:
        missed = account.whole.not_assessed
        note = f"whole span; {missed:.2f} ha never assessed" if missed else "whole span"
        print(f"{_figures(account.whole, names)}   ({note})")


def why_not_assessed(layer: Layer) -> str:
    """Empty where all of it was."""
    areas = reasons(layer)
    parts = [
        f"{area:.2f} " * (len(areas) > 1) + str(Message(f"because_{reason}"))
        for reason, area in areas.items()
    ]
    return f"({layer.not_assessed_hectares:.2f} ha not assessed: {'; '.join(parts)})" * bool(parts)


def _figures(statement: Statement, names: Sequence[str]) -> str:
    cells = [
        f"{line.hectares:.2f}" if statement.assessed or line.hectares else "-"
        for line in lines(statement, names)
    ]
    return _row(" to ".join(statement.dates), cells, names)


def _row(label: str, cells: Sequence[str], names: Sequence[str]) -> str:
    widths = [max(len(name) + 2, _LEAST_WIDTH) for name in names]
    return label.ljust(_PERIOD_WIDTH) + "".join(map(str.rjust, cells, widths))
