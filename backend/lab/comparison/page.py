"""A comparison for people to read: as a CSV file, and as one HTML page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...contract.codec import Json, encode
from ...contract.messages import Message
from ...contract.messages.language import numeral, say, spoken
from ...contract.results.comparison import ComparedModel, Comparison, TransferArea
from ...contract.results.report import Block, Document, Section
from ...io.tables import write_csv
from ...outputs.charts import WIDTH
from ...report.document import PictureStore, headings, paragraph, section, table, write_page
from .charts import Chart, ModelBars, ModelLine, bar_chart, line_chart, three_digits

_COST_COLUMNS = "parameters", "gflops", "seconds", "megabytes"


def write_spreadsheet(path: Path, comparison: Comparison) -> None:
    """A row for each model, in English."""
    rows = [_csv_row(model, comparison.transfer) for model in comparison.models]
    write_csv(path, [rows[0].keys(), *(row.values() for row in rows)])


def write_comparison_page(path: Path, comparison: Comparison) -> None:
    """In the job's language, and without the sections that have nothing to show."""
    page = _ComparisonPage(comparison)
    byline = say("compare_byline", date=comparison.date)
    write_page(path, Document(say("compare_title"), byline, page.sections()), page.pictures)


class _ComparisonPage:
    def __init__(self, comparison: Comparison) -> None:
        self.pictures = PictureStore(None)
        self._comparison = comparison
        self._models = [replace(m, title=spoken().stored(m.title)) for m in comparison.models]
        self._scored = [model for model in self._models if model.scores]

    def sections(self) -> tuple[Section, ...]:
        skipped = [(model, encode(model.reason)) for model in self._models]
        sections = [
            section(say("compare_answer"), self._answer()),
            section(say("compare_accuracy"), self._accuracy()),
            section(say("compare_not_measured"), _reasons(skipped, "model")),
            section(say("compare_cost"), self._cost()),
            section(say("compare_learning"), self._learning()),
            section(say("compare_robustness"), self._robustness()),
        ]
        for number, area in enumerate(self._comparison.transfer):
            heading = say("compare_transfer", name=area.name)
            sections.append(section(heading, self._transfer(number, area)))
        sections.append(section(say("compare_method"), self._method()))
        return tuple(part for part in sections if part.blocks)

    def _answer(self) -> Iterator[Block]:
        comparison = self._comparison
        yield paragraph(_say(comparison.verdict), "strong")
        if comparison.best:
            yield paragraph(say("compare_use", file=Path(comparison.best).name))
        for caveat in comparison.caveats:
            yield paragraph(_say(caveat))

    def _accuracy(self) -> Iterator[Block]:
        if not self._scored:
            return
        bars, rows = [], []
        for model in self._scored:
            bars.append(ModelBars(model.title, [model.scores["iou"]], model.interval))
            iou, *others = (
                numeral(model.scores[metric], ".3f") for metric in ("iou", "f1", "miou", "accuracy")
            )
            interval = ""
            if model.interval:
                low, high = model.interval
                interval = say("compare_range", low=low, high=high)
            rows.append([model.title, iou, interval, *others])
        yield self._chart(bar_chart(bars, most=1), say("compare_accuracy_chart"))
        header = headings("model", "iou", "likely_range", "f1", "miou", "pixels_right")
        yield table(header, rows, range(1, 6))
        yield paragraph(say("compare_accuracy_key"), "small")

    def _cost(self) -> Iterator[Block]:
        if not self._scored:
            return
        rows = []
        for model in self._scored:
            values = [*_costs(model).values(), model.training_seconds]
            rows.append([model.title, *map(three_digits, values)])
        yield table(headings("model", *_COST_COLUMNS, "training_seconds"), rows, range(1, 6))
        yield paragraph(say("compare_cost_key"), "small")
        for column in ("seconds", "megabytes", "parameters", "gflops"):
            bars = [ModelBars(model.title, [_costs(model)[column]]) for model in self._scored]
            yield paragraph(headings(column)[0], "strong")
            yield self._chart(bar_chart(bars), say("compare_cost_chart"))

    def _learning(self) -> Iterator[Block]:
        ious, losses = [], []
        for model in self._scored:
            validated = [(point.share, point.iou) for point in model.curve if point.iou is not None]
            if validated:
                ious.append(ModelLine(model.title, validated))
            if model.curve:
                losses.append(ModelLine(model.title, [(p.share, p.loss) for p in model.curve]))
        if ious:
            yield self._chart(line_chart(ious), say("compare_iou_chart"))
        if losses:
            yield self._chart(line_chart(losses), say("compare_loss_chart"))

    def _robustness(self) -> Iterator[Block]:
        bars, rows = [], []
        for model in self._scored:
            if worst := model.robustness.get("worst"):
                condition = say(f"compare_{worst['kind']}", level=worst["level"])
                mean = numeral(model.robustness["mean"], "+.3f")
                rows.append([model.title, mean, numeral(worst["change"], "+.3f"), condition])
                bars.append(ModelBars(model.title, [max(-worst["change"], 0)]))
        if rows:
            hectares = three_digits(self._comparison.robustness_hectares)
            yield paragraph(say("compare_robustness_key", hectares=hectares))
            header = headings("model", "mean_change", "worst_change", "worst_condition")
            yield table(header, rows, range(1, 3))
            yield self._chart(bar_chart(bars), say("compare_robustness_chart"))
        yield from _reasons([(model, model.robustness.get("reason")) for model in self._scored])

    def _transfer(self, number: int, area: TransferArea) -> Iterator[Block]:
        results = [(model, model.transfer[number]) for model in self._scored]
        bars = [
            ModelBars(model.title, [scores["native"]["iou"], scores["matched"]["iou"]])
            for model, scores in results
            if "native" in scores
        ]
        if bars:
            caption = say(
                "compare_transfer_chart",
                hectares=three_digits(area.hectares),
                native=three_digits(area.native),
                matched=three_digits(area.matched),
            )
            yield self._chart(bar_chart(bars, headings("native", "matched"), most=1), caption)
        yield from _reasons([(model, scores.get("reason")) for model, scores in results])

    def _method(self) -> Iterator[Block]:
        comparison, test = self._comparison, self._comparison.test
        yield paragraph(say("compare_own_test" if test.own else "compare_held_out_test"))
        sizes = {"hectares": three_digits(test.hectares), "metres": three_digits(test.metres)}
        yield paragraph(say("compare_test_size", places=test.places, **sizes))
        if any(model.trained for model in self._scored):
            minutes = three_digits(comparison.training_minutes)
            yield paragraph(say("compare_training_time", minutes=minutes, seed=comparison.seed))

    def _chart(self, chart: Chart, caption: str) -> Block:
        # A model file's name may hold bytes that are no text.
        drawing = chart.svg.encode(errors="replace").decode()
        return self.pictures.add_chart(drawing, WIDTH, chart.height, caption)


def _costs(model: ComparedModel) -> dict[str, float | None]:
    """By column, with the parameters in millions."""
    cost = model.cost
    millions = cost["parameters"] and cost["parameters"] / 1e6
    values = millions, cost["gflops"], cost["seconds"], cost["megabytes"]
    return dict(zip(_COST_COLUMNS, values, strict=True))


def _reasons(
    reasons: Sequence[tuple[ComparedModel, Json | None]], first_column: str = "left_out"
) -> Iterator[Block]:
    """A table of the models that were not measured, if there are any."""
    rows = [[model.title, _say(Message(**reason))] for model, reason in reasons if reason]
    if rows:
        yield table(headings(first_column, "why"), rows, range(0))


def _say(message: Message) -> str:
    return say(message.id, **message.args)


def _csv_row(model: ComparedModel, transfer: Sequence[TransferArea]) -> dict[str, object]:
    low, high = model.interval or (None, None)
    worst = model.robustness.get("worst")
    metrics = "iou", "f1", "miou", "accuracy", "precision", "recall"
    row: dict[str, object] = {
        "model": model.title,
        "file": model.model,
        **{metric: model.scores.get(metric) for metric in metrics},
        "iou_low": low,
        "iou_high": high,
        "tied_with_best": model.tied if model.interval else None,
        "parameters": model.cost.get("parameters"),
        "gflops_per_megapixel": model.cost.get("gflops"),
        "seconds_per_megapixel": model.cost.get("seconds"),
        "peak_megabytes": model.cost.get("megabytes"),
        "engine": model.cost.get("engine"),
        "training_seconds": model.training_seconds,
        "mean_iou_change": model.robustness.get("mean"),
        "worst_iou_change": worst["change"] if worst else None,
    }
    for number, area in enumerate(transfer):
        scores = model.transfer[number] if model.transfer else {}
        row[f"{area.name}_native_iou"] = scores.get("native", {}).get("iou")
        row[f"{area.name}_matched_iou"] = scores.get("matched", {}).get("iou")
    row["not_measured"] = str(model.reason) if model.reason else None
    return row
