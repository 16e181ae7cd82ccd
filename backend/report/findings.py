"""The hectares as they stand, and how the review and the forest's definition led to them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ..analysis.result import Entry
from ..change.periods import CHANGES, CLEARING, GREEN_UP, VEGETATION
from ..contract.messages.language import say
from ..io.datasets import file_name
from ..outputs.charts import HEIGHT, WIDTH, bar_chart
from ..outputs.timeline import by_year
from .document import Block, Section, headings, paragraph, period, section, table
from .subject import Subject

_STEPS = "mapped", "accepted", "rejected", "unchecked", "added"


def findings(subject: Subject) -> Iterator[Section]:
    yield section(say("report_findings"), _headlines(subject))


def hectares(subject: Subject) -> Iterator[Section]:
    blocks = []
    for kind, layers in _by_kind(subject).items():
        blocks += [paragraph(say(kind), "strong"), _account(subject, layers)]
        if kind == CLEARING:
            blocks += [paragraph(say("report_account_key"), "small"), *_forest(subject, layers)]
    rows = [
        [subject.date_shown(date), *subject.figures([_found(e), e["not_assessed_hectares"]])]
        for date, e in enumerate(subject.result.entries(VEGETATION))
    ]
    blocks += [
        paragraph(say(VEGETATION), "strong"),
        table(headings("date", "vegetation", "not_assessed"), rows, range(1, 3)),
        paragraph(say("report_vegetation_key"), "small"),
    ]
    yield section(say("report_hectares"), blocks)


def over_time(subject: Subject) -> Iterator[Section]:
    """One period would make one bar, which says no more than its figure."""
    if len(subject.periods) < 2 or not subject.is_assessed:
        return
    dates = [image["date"] for image in subject.result.summary["images"]]
    years = by_year(subject.ledger.totals(), subject.dates, dates)
    picture = subject.album.add_file(bar_chart(years).encode(), ".svg", WIDTH, HEIGHT)
    chart = {"type": "chart", **picture, "caption": say("report_chart_caption")}
    yield section(say("report_over_time"), [chart])


def _headlines(subject: Subject) -> Iterator[Block]:
    summary, span = subject.result.summary, period(subject.dates)
    area, kinds = subject.figure(summary["area_hectares"]), _by_kind(subject)
    yield paragraph(say("report_scope", area=area, period=span))
    if not kinds:
        cover = _found(subject.periods[0])
        if not math.isnan(cover):
            name, figure = say(VEGETATION), subject.figure(cover)
            yield paragraph(say("report_headline", kind=name, hectares=figure), "strong")
        yield paragraph(say("report_one_date"))
    for kind, layers in kinds.items():
        if (total := _sum(layers, "hectares")) or subject.is_assessed:
            figure = subject.figure(total)
            yield paragraph(say("report_headline", kind=say(kind), hectares=figure), "strong")
    if len(subject.periods) > 1:
        yield paragraph(say("report_summed", count=len(subject.periods)))
    yield from _caveats(subject, [layer for layers in kinds.values() for layer in layers])


def _caveats(subject: Subject, layers: list[dict[str, Any]]) -> Iterator[Block]:
    """What a reader of the first page alone must know."""
    mapped, unchecked = _sum(layers, "mapped"), _sum(layers, "unchecked")
    if mapped:
        state = "all" if not unchecked else "none" if unchecked == mapped else "part"
        sizes = {"mapped": subject.figure(mapped), "unchecked": subject.figure(unchecked)}
        yield paragraph(say(f"report_reviewed_{state}", **sizes))
    rejected, added = _sum(layers, "rejected"), _sum(layers, "added")
    if rejected or added:
        sizes = {"rejected": subject.figure(rejected), "added": subject.figure(added)}
        yield paragraph(say("report_corrected", **sizes))
    if dropped := sum(sum(layer["dropped"].values()) for layer in layers):
        yield paragraph(say("report_dropped", hectares=subject.figure(dropped)))
    if not subject.is_assessed:
        yield paragraph(say("report_nothing_assessed"), "strong")
    elif missed := max(entry["not_assessed_hectares"] for entry in subject.periods):
        words = "report_partly_assessed" + ("_series" if len(subject.periods) > 1 else "")
        yield paragraph(say(words, hectares=subject.figure(missed)))
    if subject.camera is None:
        yield paragraph(say("report_no_pictures"))


def _account(subject: Subject, layers: list[dict[str, Any]]) -> Block:
    has_rules = bool(layers[0]["dropped"])

    def row(name: str, layers: list[dict[str, Any]]) -> list[str]:
        dropped = [sum(sum(layer["dropped"].values()) for layer in layers)] if has_rules else []
        counted = _sum(layers, "hectares")
        if not counted and not _sum(layers, "assessed_hectares"):
            counted = math.nan
        return [name, *subject.figures([*(_sum(layers, s) for s in _STEPS), *dropped, counted])]

    rows = [row(period(layer["dates"]), [layer]) for layer in layers]
    if has_total := len(layers) > 1:
        rows.append(row(say("report_total"), layers))
    header = headings("period", *_STEPS, *["dropped"] * has_rules, "counted")
    return table(header, rows, range(1, len(header)), has_total)


def _forest(subject: Subject, layers: list[dict[str, Any]]) -> Iterator[Block]:
    forest, rows = subject.job.forest, []
    for rule in layers[0]["dropped"]:
        value = getattr(forest, rule)
        words = say(f"report_rule_{rule}", value=file_name(value) if rule == "layer" else value)
        rows.append([words, subject.figure(sum(layer["dropped"][rule] for layer in layers))])
    if rows:
        yield table(headings("rule", "rule_dropped"), rows, range(1, 2))
    else:
        yield paragraph(say("report_no_forest_rules"), "small")


def _by_kind(subject: Subject) -> dict[str, list[dict[str, Any]]]:
    """The totals of each period. Green-up is left out where there is none."""
    kinds: dict[str, list[dict[str, Any]]] = {kind: [] for kind in CHANGES}
    for account, totals in zip(subject.ledger.accounts, subject.ledger.totals(), strict=True):
        kinds[totals["kind"]].append(account.entry | totals)
    if not _sum(kinds[GREEN_UP], "mapped") + _sum(kinds[GREEN_UP], "added"):
        del kinds[GREEN_UP]
    return {kind: layers for kind, layers in kinds.items() if layers}


def _found(entry: Entry) -> float:
    return float(entry["hectares"]) if entry["assessed_hectares"] else math.nan


def _sum(layers: list[dict[str, Any]], name: str) -> float:
    return float(sum(layer[name] for layer in layers))
