"""What the plugin calls a result's layers, their fields, and the parts of their areas."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Protocol, TypeVar

from ...backend.contract.kinds import CLEARING, GREEN_UP, KINDS, REGROWTH, VEGETATION
from ...backend.contract.results.account import reasons
from ...backend.contract.results.analysis import LayerTotals
from ...backend.contract.results.summary import Layer, Summary
from ..wording import hectares, language, tr

_FEW_DATES = 4


class Dated(Protocol):
    @property
    def dates(self) -> tuple[str, ...]: ...


class DatedLayer(Dated, Protocol):
    """A layer of a summary, or its row in a job's totals."""

    @property
    def kind(self) -> str: ...


_Dated = TypeVar("_Dated", bound=DatedLayer)


def by_kind(layers: Iterable[_Dated]) -> dict[str, list[_Dated]]:
    """The layers of each kind that has any, with the kinds in drawing order."""
    groups: dict[str, list[_Dated]] = {kind: [] for kind in KINDS}
    for layer in layers:
        if layer.kind in groups:
            groups[layer.kind].append(layer)
    return {kind: group for kind, group in groups.items() if group}


def is_long(summary: Summary) -> bool:
    """Whether it has too many reported dates to list them all unfolded."""
    return len(summary.of_kind(VEGETATION)) > _FEW_DATES


def kind_name(kind: str) -> str:
    return language().say(kind, {})


def timeline_name(kind: str) -> str:
    """The name of the layer that dates this kind of change over a series."""
    names = {CLEARING: tr("When cleared"), REGROWTH: tr("When regrown")}
    return names.get(kind) or kind_name(kind)


def sample_question(kind: str) -> str:
    """What the reviewer is asked at each point of this kind's sample."""
    questions = {
        CLEARING: tr("Was the marked pixel cleared of trees?"),
        REGROWTH: tr("Did trees grow back on the marked pixel?"),
        GREEN_UP: tr("Did the marked pixel green over?"),
        VEGETATION: tr("Do trees or shrubs cover the marked pixel?"),
    }
    return questions.get(kind) or kind_name(kind)


def period(layer: Dated) -> str:
    """The layer's date, or its two dates as a range."""
    if len(layer.dates) == 1:
        return layer.dates[0]
    return tr("{before} to {after}").format(before=layer.dates[0], after=layer.dates[1])


def layer_name(layer: DatedLayer) -> str:
    return f"{kind_name(layer.kind)} {period(layer)}"


def why_not_assessed(layer: Layer) -> str:
    """Its hectares for each reason. Empty where all of it was assessed."""
    say = language().say
    return "; ".join(
        say("hectares_because", {"hectares": hectares(area), "reason": say(f"because_{name}", {})})
        for name, area in reasons(layer).items()
    )


def field_names() -> dict[str, str]:
    """The aliases of the patches' fields."""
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


def area_breakdown(*layers: LayerTotals) -> list[tuple[str, float]]:
    """The steps from the mapped hectares to those that count, summed. Losses are negative."""
    parts = [(tr("Mapped"), sum(layer.mapped for layer in layers))]
    if rejected := sum(layer.rejected for layer in layers):
        parts.append((tr("Rejected in review"), -rejected))
    if added := sum(layer.added for layer in layers):
        parts.append((tr("Drawn in review"), added))
    rule_names = _forest_rule_names()
    for rule in layers[0].dropped:
        dropped = sum(layer.dropped[rule] for layer in layers)
        parts.append((rule_names[rule], 0 - dropped))  # -dropped would show none as "-0.00"
    return parts


def permit_names() -> dict[str, str]:
    """The name of each status, by its key in the totals of a PermitsJob."""
    return {
        "permitted": tr("Permitted, within its dates"),
        "straddles a permit's date": tr("Permitted, straddles its dates"),
        "outside the dates": tr("Outside the permit's dates"),
        "outside the boundary": tr("Outside any permit"),
        "before the cut-off": tr("Before the cut-off"),
        "straddles the cut-off": tr("Straddles the cut-off"),
        "after the cut-off": tr("After the cut-off"),
    }


def permit_parts(totals: Mapping[str, float]) -> list[tuple[str, float]]:
    """The hectares of each status, as the legend has them.

    The job's "permitted" includes what straddles a permit's date. Here it does not, so that the
    parts add up.
    """
    areas = dict(totals)
    if "permitted" in areas:
        areas["permitted"] = round(areas["permitted"] - areas["straddles a permit's date"], 6)
    return [(name, areas[key]) for key, name in permit_names().items() if key in areas]


def _forest_rule_names() -> dict[str, str]:
    """The name of the clearing that each rule of the user's definition of forest drops."""
    return {
        "layer": tr("Outside your forest layer"),
        "min_cover": tr("Too little tree cover"),
        "min_width": tr("Forest too narrow"),
        "min_area": tr("Forest too small"),
    }
