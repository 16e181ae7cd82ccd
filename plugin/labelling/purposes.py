"""What a set of labels teaches, and what its three values are then called."""

from __future__ import annotations

from ...backend.contract import kinds
from ...backend.contract.jobs import COMPLETE, OTHER, VEGETATION
from ..wording import tr

# Labels teach one purpose: VEGETATION, or this. Under either, a label with the value VEGETATION
# marks what the model should find.
CLEARING = kinds.CLEARING


def class_names(purpose: str) -> dict[str, str]:
    if purpose == CLEARING:
        return {
            VEGETATION: tr("Cleared"),
            OTHER: tr("Not cleared"),
            COMPLETE: tr("All of this area is checked"),
        }
    return {
        VEGETATION: tr("Vegetation"),
        OTHER: tr("Not vegetation"),
        COMPLETE: tr("All of this area is labelled"),
    }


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
    """What is taught has its colour in the results. The others are from the same palette."""
    other = "#0072b2" if purpose == CLEARING else "#e69f00"
    return {VEGETATION: kinds.KINDS[purpose].colour, OTHER: other, COMPLETE: "#56b4e9"}
