"""The account of vegetation as it is shown, and why ground is left out of it.

A verdict says whether ground changed, and not what grows there: a rejected patch may be standing
wood or a harvested field. So the opening and the close stay as they were mapped, and what the
review and the definition of forest took from the mapped change has lines of its own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..kinds import CLEARING, GREEN_UP, REGROWTH
from .analysis import LayerTotals, Statement, Statements
from .summary import Account, Layer, Summary

# How each line moves the vegetation. With the close, they are the fields of a `Statement`.
SIGNS = {"opening": 1, CLEARING: -1, REGROWTH: 1, "outside_forest": -1, "rejected": -1, "drawn": 1}
ADJUSTMENTS = "outside_forest", "rejected", "drawn"  # shown only where there are any
OBSCURED, OUT_OF_LEAF, NO_DATA = "obscured", "out_of_leaf", "no_data"


@dataclass(frozen=True)
class Line:
    name: str  # its words are the message `account_NAME`
    hectares: float  # negative for a loss


def statements(summary: Summary, totals: Sequence[LayerTotals] | None = None) -> Statements | None:
    """As mapped, or as it counts after these totals. None where the result has no account."""
    if summary.account is None:
        return None
    layers = [_as_mapped(layer) for layer in summary.changes] if totals is None else totals
    periods = [
        _statement(account, [layer for layer in layers if layer.dates == account.dates])
        for account in summary.account.periods
    ]
    return Statements(_statement(summary.account.whole, layers), tuple(periods))


def line_names(account: Statements) -> list[str]:
    """From the opening to the close, with the adjustments that any period has."""
    used = {name for name in ADJUSTMENTS if any(getattr(one, name) for one in account.periods)}
    return [*(name for name in SIGNS if name in used or name not in ADJUSTMENTS), "closing"]


def lines(statement: Statement, names: Sequence[str]) -> list[Line]:
    """Signed, so that the last is the sum of the others."""
    # Adding 0 turns -0.0, which would print its sign, into 0.0.
    return [Line(name, SIGNS.get(name, 1) * getattr(statement, name) + 0) for name in names]


def reasons(layer: Layer) -> dict[str, float]:
    """The hectares not assessed for each reason, whose words are the message `because_NAME`."""
    known = {OBSCURED: layer.obscured_hectares, OUT_OF_LEAF: layer.out_of_leaf_hectares}
    areas = {**known, NO_DATA: round(layer.not_assessed_hectares - sum(known.values()), 6)}
    return {reason: hectares for reason, hectares in areas.items() if hectares > 0}


def _statement(account: Account, layers: Sequence[LayerTotals]) -> Statement:
    def total(kind: str, name: str) -> float:
        return float(sum(getattr(layer, name) for layer in layers if layer.kind == kind))

    def net_loss(name: str) -> float:
        return round(total(CLEARING, name) - total(REGROWTH, name), 6)

    return Statement(
        dates=account.dates,
        opening=account.opening,
        clearing=round(total(CLEARING, "hectares"), 8),
        regrowth=round(total(REGROWTH, "hectares"), 8),
        outside_forest=net_loss("total_dropped"),
        rejected=net_loss("rejected"),
        drawn=net_loss("added"),
        closing=account.closing,
        green_up=round(total(GREEN_UP, "hectares"), 8),
        assessed=account.assessed,
        not_assessed=account.not_assessed,
    )


def _as_mapped(layer: Layer) -> LayerTotals:
    area = layer.hectares
    return LayerTotals(layer.kind, layer.dates, layer.patch_layer, area, area, 0, 0, 0, area, {})
