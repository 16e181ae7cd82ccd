"""What each layer of a summary is called."""

from __future__ import annotations

from typing import Any

from ..wording import tr

_FEW_DATES = 4


def kind_names() -> dict[str, str]:
    """In drawing order, from the top."""
    return {
        "clearing": tr("Clearing"),
        "regrowth": tr("Regrowth"),
        "green_up": tr("Green-up, trees unconfirmed"),
        "vegetation": tr("Vegetation"),
    }


def when_names() -> dict[str, str]:
    """The layers that date each kind of change over a series."""
    return {"clearing": tr("When cleared"), "regrowth": tr("When regrown")}


def field_names() -> dict[str, str]:
    """Of the patches' columns."""
    return {
        "kind": tr("Kind"),
        "date_from": tr("From"),
        "date_to": tr("To"),
        "hectares": tr("Hectares"),
        "confidence": tr("Confidence"),
        "last_seen_standing": tr("Last seen standing"),
        "first_seen_cleared": tr("First seen cleared"),
        "last_seen_open": tr("Last seen open"),
        "first_seen_covered": tr("First seen covered"),
    }


def is_long(summary: dict[str, Any]) -> bool:
    """Whether it has too many dates to list them all unfolded."""
    return len(summary["images"]) > _FEW_DATES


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
