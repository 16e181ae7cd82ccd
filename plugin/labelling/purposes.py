"""What a set of labels teaches, and what its three values are then called."""

from __future__ import annotations

from ...backend.contract.jobs import COMPLETE, OTHER, VEGETATION
from ..wording import tr

# A purpose is VEGETATION or this. In either, a label's value VEGETATION marks what is to be found.
CLEARING = "clearing"


def class_names(purpose: str) -> dict[str, str]:
    if purpose == CLEARING:
        names = tr("Cleared"), tr("Not cleared"), tr("All of this area is checked")
    else:
        names = tr("Vegetation"), tr("Not vegetation"), tr("All of this area is labelled")
    return dict(zip((VEGETATION, OTHER, COMPLETE), names))


def class_tips(purpose: str) -> dict[str, str]:
    if purpose == CLEARING:
        return {
            VEGETATION: tr("Draw on trees and shrubs that stood before, and are gone after."),
            OTHER: tr("Draw on what only looks cleared: harvests, shadows and fallen leaves."),
            COMPLETE: tr(
                "Draw around ground in which you have labelled all the clearing. The rest of it "
                "then counts in full as not cleared. Elsewhere, it counts only a little."
            ),
        }
    return {
        VEGETATION: tr("Draw on what the model should map, such as trees and shrubs."),
        OTHER: tr("Draw on what it should not: fields, grass, roads, roofs and water."),
        COMPLETE: tr(
            "Draw around ground in which you have labelled all the vegetation. The rest of it "
            "then counts as not vegetation. Elsewhere, ground with no label is unknown."
        ),
    }


def class_colours(purpose: str) -> dict[str, str]:
    """From Okabe and Ito's palette, as the results' colours are."""
    if purpose == CLEARING:
        return {VEGETATION: "#d55e00", OTHER: "#0072b2", COMPLETE: "#56b4e9"}
    return {VEGETATION: "#009e73", OTHER: "#e69f00", COMPLETE: "#56b4e9"}
