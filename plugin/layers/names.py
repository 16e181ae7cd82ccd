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


def rule_names() -> dict[str, str]:
    """The clearing that each rule of the user's definition of forest drops."""
    return {
        "layer": tr("Outside your forest layer"),
        "min_cover": tr("Too little tree cover"),
        "min_width": tr("Forest too narrow"),
        "min_area": tr("Forest too small"),
    }


def tally_parts(*entries: dict[str, Any]) -> list[tuple[str, float]]:
    """From what was mapped to what counts, over a TallyJob's layers. Losses are negative."""
    mapped, rejected, added = (
        sum(entry[key] for entry in entries) for key in ("mapped", "rejected", "added")
    )
    review = [(tr("Rejected in review"), -rejected), (tr("Drawn in review"), added)]
    parts = [(tr("Mapped"), mapped), *(part for part in review if part[1])]
    for rule in entries[0]["dropped"]:
        parts.append((rule_names()[rule], 0 - sum(entry["dropped"][rule] for entry in entries)))
    return parts


def permit_names() -> dict[str, str]:
    """By the keys of a PermitsJob's totals."""
    return {
        "permitted": tr("Permitted, within its dates"),
        "straddles a permit's date": tr("Permitted, straddles its dates"),
        "outside the dates": tr("Outside the permit's dates"),
        "outside the boundary": tr("Outside any permit"),
        "before the cut-off": tr("Before the cut-off"),
        "straddles the cut-off": tr("Straddles the cut-off"),
        "after the cut-off": tr("After the cut-off"),
    }


def permit_parts(totals: dict[str, float]) -> list[tuple[str, float]]:
    """As the legend has them, so that they add up: the job counts a straddler twice."""
    areas = dict(totals)
    if "permitted" in areas:
        areas["permitted"] = round(areas["permitted"] - areas["straddles a permit's date"], 6)
    return [(name, areas[key]) for key, name in permit_names().items() if key in areas]
