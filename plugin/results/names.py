"""What each layer of a summary is called."""

from __future__ import annotations

from typing import Any

from ..wording import tr


def kind_names() -> dict[str, str]:
    """In drawing order, from the top."""
    return {
        "clearing": tr("Clearing"),
        "regrowth": tr("Regrowth"),
        "green_up": tr("Green-up, trees unconfirmed"),
        "vegetation": tr("Vegetation"),
    }


def by_kind(summary: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    kinds = {
        kind: [entry for entry in summary["layers"] if entry["kind"] == kind]
        for kind in kind_names()
    }
    return {kind: entries for kind, entries in kinds.items() if entries}


def period(entry: dict[str, Any]) -> str:
    first, *later = entry["dates"]
    return tr("{before} to {after}").format(before=first, after=later[0]) if later else first


def layer_name(entry: dict[str, Any]) -> str:
    return f"{kind_names()[entry['kind']]} {period(entry)}"
