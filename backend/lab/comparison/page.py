"""A comparison as one HTML page, made from the content of comparison.json."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...contract.messages import Message
from ...contract.messages.language import numeral, say, spoken
from ...io.tables import write_csv
from ...outputs.charts import WIDTH, box, breadth, legend, round_step, svg, text
from ...report.document import (
    Block,
    PictureStore,
    Section,
    headings,
    paragraph,
    section,
    table,
    write_page,
)

# MERGED A comparison as a CSV file, with a row for each model.


def write_spreadsheet(path: Path, comparison: dict[str, Any]) -> None:
    names = [about["name"] for about in comparison["transfer"]]
    rows = [_cells(row, names) for row in comparison["models"]]
    write_csv(path, [rows[0].keys(), *(row.values() for row in rows)])


def _cells(row: dict[str, Any], data_sets: list[str]) -> dict[str, Any]:
    scores, cost, robustness = row["scores"], row["cost"], row["robustness"]
    low, high = row["interval"] or (None, None)
    cells = {
        "model": row["title"],
        "file": row["model"],
        **{n: scores.get(n) for n in ("iou", "f1", "miou", "accuracy", "precision", "recall")},
        "iou_low": low,
        "iou_high": high,
        "tied_with_best": row["tied"] if row["interval"] else None,
        "parameters": cost.get("parameters"),
        "gflops_per_megapixel": cost.get("gflops"),
        "seconds_per_megapixel": cost.get("seconds"),
        "peak_megabytes": cost.get("megabytes"),
        "engine": cost.get("engine"),
        "training_seconds": row["training_seconds"],
        "mean_iou_change": robustness.get("mean"),
        "worst_iou_change": robustness.get("worst", {}).get("change"),
    }
    for name, found in zip(data_sets, row["transfer"] or [{}] * len(data_sets), strict=True):
        cells |= {
            f"{name}_{how}_iou": found.get(how, {}).get("iou") for how in ("native", "matched")
        }
    return cells | {"not_measured": row["reason"] and str(Message(**row["reason"]))}


# MERGED Bars and curves, with a row or a line for each model.

Chart = tuple[str, int]  # the SVG and its height
Bar = tuple[str, Sequence[float | None], Sequence[float] | None]  # name, values and an interval
Line = tuple[str, Sequence[tuple[float, float]]]

# Okabe and Ito's palette. After seven lines, the colours come again with dashes.
_COLOURS = "#009e73", "#e69f00", "#0072b2", "#cc79a7", "#d55e00", "#56b4e9", "#000000"
_DASHES = "none", "7 4", "2 3"
_NAMES, _BAR, _LONGEST_NAME = 240, 16, 34


def bars(rows: Sequence[Bar], series: Sequence[str] = (), most: float | None = None) -> Chart:
    """Bars start at 0. With `most`, they are scores, and are written to three decimals."""
    longest = most or max((v for _, values, _ in rows for v in values if v), default=1)
    scale, top = (WIDTH - _NAMES - 60) / longest, 26 if series else 4
    parts = legend(_NAMES, 4, dict(zip(series, _COLOURS, strict=False)))
    for name, values, interval in rows:
        parts.append(text(_NAMES - 8, top + _BAR * len(values) / 2 + 4, _short(name), "end"))
        for colour, value in zip(_COLOURS, values, strict=False):
            if value is not None:
                parts.append(box(_NAMES, top, max(value * scale, 1), _BAR - 1, colour))
                low, high = (_NAMES + scale * end for end in interval or (value, value))
                if interval:
                    parts.append(box(low, top + _BAR / 2 - 1.5, high - low, 2, "black"))
                words = numeral(value, ".3f") if most else figure(value)
                parts.append(text(max(high, _NAMES + scale * value) + 6, top + 12, words, "start"))
            top += _BAR
        top += 6
    return svg(parts, top), top


def curves(lines: Sequence[Line]) -> Chart:
    """The first of each pair runs from 0 to 1."""
    left, right, top, bottom = 50, WIDTH - _NAMES - 30, 12, 212
    values = [value for _, points in lines for _, value in points]
    step = round_step(max(max(values) - min(values), 0.01) / 5)
    first, last = math.floor(min(values) / step), math.floor(max(values) / step) + 1

    def place(share: float, value: float) -> tuple[float, float]:
        rise = (value / step - first) / (last - first)
        return left + share * (right - left), bottom - rise * (bottom - top)

    parts = [text(left + n * (right - left) / 4, 230, f"{n / 4:.0%}", "middle") for n in range(5)]
    for number in range(first, last + 1):
        level = place(0, number * step)[1]
        parts.append(box(left, level, right - left, 0.7, "#ccc"))
        parts.append(text(left - 8, level + 4, numeral(number * step, ".10g"), "end"))
    for number, (name, points) in enumerate(lines):
        level, placed = top + 8 + 18 * number, [place(*point) for point in points]
        parts += [_line(placed, number), box(placed[-1][0] - 2, placed[-1][1] - 2, 4, 4, "black")]
        parts.append(_line([(right + 14, level), (right + 36, level)], number))
        parts.append(text(right + 42, level + 4, _short(name), "start"))
    height = max(240, top + 18 * len(lines) + 8)
    return svg(parts, height), height


def figure(value: float | None) -> str:
    """To three significant digits, or fewer where it is tiny."""
    if value is None:
        return ""
    if 0 < value < 0.001:
        return "<" + numeral(0.001)
    return numeral(round(float(f"{value:.3g}"), 3), ",g")


def _line(points: Sequence[tuple[float, float]], number: int) -> str:
    turn, colour = divmod(number, len(_COLOURS))
    pen = f'stroke="{_COLOURS[colour]}" stroke-dasharray="{_DASHES[turn % len(_DASHES)]}"'
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke-width="2" {pen}/>'


def _short(name: str) -> str:
    if breadth(name) <= _LONGEST_NAME:
        return name
    starts = (name[:length] for length in reversed(range(_LONGEST_NAME)))
    return next(start for start in starts if breadth(start) < _LONGEST_NAME) + "…"


# MERGED A comparison as one HTML page, made from the content of comparison.json.


Json = dict[str, Any]
_COSTS = {"parameters": 1e6, "gflops": 1, "seconds": 1, "megabytes": 1}  # and their units


def write_comparison_page(path: Path, comparison: Json) -> None:
    page = _Page(comparison)
    content = {
        "title": say("compare_title"),
        "byline": say("compare_byline", date=comparison["date"]),
        "sections": list(page.sections()),
    }
    write_page(path, content, page.album)


class _Page:
    def __init__(self, comparison: Json) -> None:
        models = [{**row, "title": spoken().stored(row["title"])} for row in comparison["models"]]
        self.album, self._all = PictureStore(None), {**comparison, "models": models}
        self._rows = [row for row in models if row["scores"]]

    def sections(self) -> Iterator[Section]:
        skipped = [(row, row) for row in self._all["models"]]
        parts = [
            (say("compare_answer"), self._answer()),
            (say("compare_accuracy"), self._accuracy()),
            (say("compare_not_measured"), _reasons(skipped, "model")),
            (say("compare_cost"), self._cost()),
            (say("compare_learning"), self._learning()),
            (say("compare_robustness"), self._robustness()),
            *(
                (say("compare_transfer", name=about["name"]), self._transfer(number, about))
                for number, about in enumerate(self._all["transfer"])
            ),
            (say("compare_method"), self._method()),
        ]
        sections = (section(heading, blocks) for heading, blocks in parts)
        return (part for part in sections if part["blocks"])

    def _answer(self) -> Iterator[Block]:
        yield paragraph(_words(self._all["verdict"]), "strong")
        if self._all["best"]:
            yield paragraph(say("compare_use", file=Path(self._all["best"]).name))
        yield from (paragraph(_words(caveat)) for caveat in self._all["caveats"])

    def _accuracy(self) -> Iterator[Block]:
        if not self._rows:
            return
        ious = [(row["title"], [row["scores"]["iou"]], row["interval"]) for row in self._rows]
        yield self._chart(bars(ious, most=1), say("compare_accuracy_chart"))
        cells = []
        for row in self._rows:
            iou, *others = (
                numeral(row["scores"][n], ".3f") for n in ("iou", "f1", "miou", "accuracy")
            )
            low, high = row["interval"] or (0, 0)
            likely = say("compare_range", low=low, high=high) if row["interval"] else ""
            cells.append([row["title"], iou, likely, *others])
        header = headings("model", "iou", "likely_range", "f1", "miou", "pixels_right")
        yield table(header, cells, range(1, 6))
        yield paragraph(say("compare_accuracy_key"), "small")

    def _cost(self) -> Iterator[Block]:
        if not self._rows:
            return
        costs = [
            {name: row["cost"][name] and row["cost"][name] / unit for name, unit in _COSTS.items()}
            for row in self._rows
        ]
        pairs = list(zip(self._rows, costs, strict=True))
        cells = [
            [row["title"], *map(figure, [*cost.values(), row["training_seconds"]])]
            for row, cost in pairs
        ]
        yield table(headings("model", *_COSTS, "training_seconds"), cells, range(1, 6))
        yield paragraph(say("compare_cost_key"), "small")
        for name in ("seconds", "megabytes", "parameters", "gflops"):
            chart = bars([(row["title"], [cost[name]], None) for row, cost in pairs])
            yield paragraph(headings(name)[0], "strong")
            yield self._chart(chart, say("compare_cost_chart"))

    def _learning(self) -> Iterator[Block]:
        for name in ("iou", "loss"):
            lines = [
                (row["title"], points)
                for row in self._rows
                if (points := [(p["share"], p[name]) for p in row["curve"] if p[name] is not None])
            ]
            if lines:
                yield self._chart(curves(lines), say(f"compare_{name}_chart"))

    def _robustness(self) -> Iterator[Block]:
        results = [(row, row["robustness"]) for row in self._rows]
        cells: list[list[str]] = []
        losses: list[Bar] = []
        for row, found in results:
            if worst := found.get("worst"):
                condition = say(f"compare_{worst['kind']}", level=worst["level"])
                changes = (numeral(change, "+.3f") for change in (found["mean"], worst["change"]))
                cells.append([row["title"], *changes, condition])
                losses.append((row["title"], [max(-worst["change"], 0)], None))
        if cells:
            hectares = figure(self._all["robustness_hectares"])
            yield paragraph(say("compare_robustness_key", hectares=hectares))
            header = headings("model", "mean_change", "worst_change", "worst_condition")
            yield table(header, cells, range(1, 3))
            yield self._chart(bars(losses), say("compare_robustness_chart"))
        yield from _reasons(results)

    def _transfer(self, number: int, about: Json) -> Iterator[Block]:
        results = [(row, row["transfer"][number]) for row in self._rows]
        rows = [
            (row["title"], [found[how]["iou"] for how in ("native", "matched")], None)
            for row, found in results
            if "native" in found
        ]
        if rows:
            sizes = {name: figure(about[name]) for name in ("hectares", "native", "matched")}
            chart = bars(rows, headings("native", "matched"), most=1)
            yield self._chart(chart, say("compare_transfer_chart", **sizes))
        yield from _reasons(results)

    def _method(self) -> Iterator[Block]:
        test = self._all["test"]
        yield paragraph(say("compare_own_test" if test["own"] else "compare_held_out_test"))
        sizes = {name: figure(test[name]) for name in ("hectares", "metres")}
        yield paragraph(say("compare_test_size", places=test["places"], **sizes))
        if any(row["trained"] for row in self._rows):
            minutes = figure(self._all["training_minutes"])
            yield paragraph(say("compare_training_time", minutes=minutes, seed=self._all["seed"]))

    def _chart(self, chart: Chart, caption: str) -> Block:
        picture = self.album.add_file(chart[0].encode(errors="replace"), ".svg", WIDTH, chart[1])
        return {"type": "chart", "caption": caption, **picture}


def _reasons(
    results: Sequence[tuple[Json, Json]], first_column: str = "left_out"
) -> Iterator[Block]:
    if cells := [[row["title"], _words(r["reason"])] for row, r in results if r.get("reason")]:
        yield table(headings(first_column, "why"), cells, range(0))


def _words(message: Json) -> str:
    return say(message["id"], **message["args"])
