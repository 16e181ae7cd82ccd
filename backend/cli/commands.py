"""The subcommands: the job that each runs, and what it prints."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..contract import jobs
from ..contract.codec import encode
from ..contract.errors import CoppiceError
from ..contract.kinds import CHANGES, CLEARING
from ..contract.messages import Message
from ..contract.messages.language import numeral, say, spoken
from ..contract.results.account import statements
from ..contract.results.accuracy import Evaluation
from ..contract.results.analysis import (
    ExportResult,
    LayerTotals,
    PermitsResult,
    StandsResult,
    TotalsResult,
)
from ..contract.results.comparison import CompareResult
from ..contract.results.estimation import AreaEstimate, Sample
from ..contract.results.inspection import Inspection
from ..contract.results.report import ReportResult
from ..contract.results.scenes import Scenes
from ..contract.results.summary import Layer, Result, Summary
from ..contract.results.training import CardResult, TrainResult
from ..contract.settings import check_settings
from . import arguments
from .account import print_account, why_not_assessed
from .arguments import read_image_sets, read_images, read_job, read_labels
from .console import run_job

_ESTIMATE_ROW = "{:>6}{:>8}{:>14}{:>26}{:>20}{:>22}"


@dataclass(frozen=True)
class Command:
    help: str
    run: Callable[[Namespace], None]
    job_type: type[jobs.Job] | None  # its options become arguments
    inputs: Sequence[Callable[[ArgumentParser], None]] = ()  # these add the other arguments
    exclusive: Sequence[str] = ()  # options of which only one may be given


# Mapping


def _map(args: Namespace) -> None:
    stands = jobs.Stands(args.stands, args.radius) if args.stands else None
    if stands:
        _check_stands(stands)
    summary = run_job(read_job(args, images=read_images(args, args.images)), Summary)
    _print_summary(summary)
    if stands:
        out = str(Path(args.out, "stand_table.gpkg"))
        job = jobs.StandsJob(args.out, stands, out, overwrite=args.overwrite)
        _print_table_files(run_job(job, StandsResult))
    print(say("results_are_in", path=args.out))


def _check_stands(stands: jobs.Stands) -> None:
    """Before mapping, which may take long."""
    from ..analysis.stands import open_stands  # slow to load, and not needed for --help

    check_settings(stands)
    open_stands(stands)


def _print_summary(summary: Summary) -> None:
    """A result by period gives no line for each layer, since the account has their hectares."""
    account = statements(summary)
    if account is None or not Scenes(summary).is_by_period:
        for layer in summary.layers:
            print(f"{_layer_line(layer)}   {why_not_assessed(layer)}".rstrip())
    if summary.series:
        for year in summary.series.years:
            totals = [f"{kind} {year.hectares(kind):.2f} ha" for kind in CHANGES]
            print(f"{year.year}: {', '.join(totals)}")
    print_account(account, summary)


def _inspect(args: Namespace) -> None:
    inspection = run_job(read_job(args, images=read_images(args, args.images)), Inspection)
    problems = [image.problem for image in inspection.images]
    for problem in [*problems, inspection.problem]:
        if problem:
            raise CoppiceError(problem.id, **problem.args)
    images = encode(inspection.images)
    for image in images:
        del image["problem"]
    reason = _said(inspection.reason) if inspection.reason else None
    card = encode(inspection.model)
    del card["messages"]  # they only serve to translate the rest
    shown = {"images": images, "reason": reason, "model": card}
    print(json.dumps(shown, indent=2))


# Hectares and reports


def _totals(args: Namespace) -> None:
    totals = run_job(read_job(args), TotalsResult)
    if args.json:
        print(json.dumps(encode(totals)))
    else:
        _print_totals(totals.layers)
        print_account(totals.account, Result.read(args.result).summary)


def _stands(args: Namespace) -> None:
    table = run_job(read_job(args), StandsResult)
    _print_totals(table.layers)
    _print_table_files(table)


def _permits(args: Namespace) -> None:
    table = run_job(read_job(args), PermitsResult)
    _print_totals(layer for layer in table.layers if layer.kind == CLEARING)
    for status, hectares in table.totals.items():
        print(f"{status:<37}{hectares:>12.2f} ha")
    _print_table_files(table)


def _export(args: Namespace) -> None:
    exported = run_job(read_job(args), ExportResult)
    print(say("wrote_patches", path=exported.path, count=exported.count))


def _report(args: Namespace) -> None:
    report = run_job(read_job(args, estimates=arguments.read_estimates(args)), ReportResult)
    print(say("wrote", path=report.path))


def _print_totals(layers: Iterable[LayerTotals]) -> None:
    for layer in layers:
        reviewed = {
            "accepted": layer.accepted,
            "added": layer.added,
            "unchecked": layer.unchecked,
            "rejected": layer.rejected,
        }
        parts = [f"{hectares:.2f} {name}" for name, hectares in reviewed.items() if hectares]
        for rule, hectares in layer.dropped.items():
            parts.append(f"{hectares:.2f} dropped by the forest's {rule.removeprefix('min_')}")
        print(f"{_layer_line(layer)}   {', '.join(parts)}".rstrip())


def _layer_line(layer: Layer | LayerTotals) -> str:
    period = " to ".join(layer.dates)
    return f"{layer.kind:<11}{period:<26}{layer.hectares:>12.2f} ha"


def _print_table_files(table: StandsResult | PermitsResult) -> None:
    print(say("wrote_tables", path=table.path, csv=table.csv, xlsx=table.xlsx))


# Accuracy


def _sample(args: Namespace) -> None:
    sample = run_job(read_job(args), Sample)
    print(f"{'class':>6}{'mapped ha':>14}{'points':>8}")
    for stratum in sample.strata:
        print(f"{stratum.value:>6}{stratum.mapped_hectares:>14.2f}{stratum.points:>8}")
    if sample.margin is not None:
        print(say("expect_margin", margin=sample.margin))
    print(say("wrote_points", path=sample.path, count=sample.count))


def _estimate(args: Namespace) -> None:
    estimate = run_job(read_job(args), AreaEstimate)
    if args.json:
        print(json.dumps(encode(estimate)))
        return
    accuracies = "user's accuracy", "producer's accuracy"
    print(_ESTIMATE_ROW.format("class", "points", "mapped ha", "estimated ha", *accuracies))
    for row in estimate.classes:
        cells = (
            numeral(row.mapped_hectares, ".2f"),
            spoken().format("{:.2f} +/- {:.2f}", row.hectares, row.ci95),
            _percent(row.users_accuracy, row.users_ci95),
            _percent(row.producers_accuracy, row.producers_ci95),
        )
        print(_ESTIMATE_ROW.format(row.value, row.points, *cells))
    overall = _percent(estimate.overall_accuracy, estimate.overall_ci95)
    print(say("overall_accuracy", overall=overall, points=estimate.points))


def _percent(share: float | None, ci95: float | None) -> str:
    return "-" if share is None else spoken().format("{:.1%} +/- {:.1%}", share, ci95)


def _evaluate(args: Namespace) -> None:
    scores = encode(run_job(read_job(args), Evaluation))
    if args.json:
        print(json.dumps(scores))
        return
    for name, value in scores.items():
        if isinstance(value, int | float):
            print(f"{name:<25}{round(value, 4)}")


# Models


def _card(args: Namespace) -> None:
    saved = run_job(read_job(args), CardResult)
    print(saved.card.translated(spoken()).description)
    print(say("model_is", path=saved.path))


def _models(args: Namespace) -> None:
    rows = [["name", "family", "licence", "extra", "source"]]
    for name, entry in jobs.CATALOGUE.items():
        licence = f"{entry.licence} *" if entry.restricted else entry.licence
        rows.append([name, entry.family, licence or "-", entry.extra or "-", entry.page or "-"])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(say("restricted_footnote"))


def _train(args: Namespace) -> None:
    images, unlabelled = read_image_sets(args, args.images, args.unlabelled)
    labels = read_labels(args, args.labels)
    _run_training(read_job(args, images=images, labels=labels, unlabelled=unlabelled))


def _train_clearing(args: Namespace) -> None:
    before, after = read_image_sets(args, args.before, args.after)
    labels = read_labels(args, args.labels)
    _run_training(read_job(args, images=before, after=after, labels=labels))


def _learn(args: Namespace) -> None:
    _run_training(read_job(args))


def _run_training(job: jobs.Job) -> None:
    trained = run_job(job, TrainResult)
    print(_said(trained.reason))
    print(say("model_is", path=trained.path))


def _compare(args: Namespace) -> None:
    images, test_images = read_image_sets(args, args.images, args.test_images)
    job = read_job(
        args,
        images=images,
        labels=read_labels(args, args.labels),
        test_images=test_images,
        test_labels=read_labels(args, args.test_labels),
        transfer=tuple(map(arguments.read_data_set, args.transfer)),
    )
    comparison = run_job(job, CompareResult)
    for model in comparison.models:
        if model.scores:
            print(f"{model.scores['iou']:.3f}  {model.title}")
    for message in (comparison.verdict, *comparison.caveats):
        print(_said(message))
    print(comparison.page)


def _said(message: Message) -> str:
    return spoken().say(message.id, message.args)


COMMANDS = {
    "map": Command(
        "Map vegetation for each date, and clearing and regrowth between dates.",
        _map,
        jobs.MapJob,
        [arguments.add_dated_images, arguments.add_stands_to_map],
    ),
    "inspect": Command(
        "Show each image's date and bands, and the model that would map them, as JSON.",
        _inspect,
        jobs.InspectJob,
        [arguments.add_dated_images],
    ),
    "totals": Command(
        "Give the hectares of a result, after its review.",
        _totals,
        jobs.TotalsJob,
        [arguments.add_json],
    ),
    "stands": Command("Give the hectares of each stand, parcel or plot.", _stands, jobs.StandsJob),
    "permits": Command(
        "Split clearing by felling permits, or by a cut-off date.", _permits, jobs.PermitsJob
    ),
    "sample": Command(
        "Draw a stratified random sample of a map, to label for coppice estimate.",
        _sample,
        jobs.SampleJob,
        exclusive=("margin", "count"),
    ),
    "estimate": Command(
        "Give each class's hectares with a 95 percent interval, from a map and labelled points.",
        _estimate,
        jobs.EstimateJob,
        [arguments.add_json],
    ),
    "report": Command(
        "Write the report on a result, as one HTML file.",
        _report,
        jobs.ReportJob,
        [arguments.add_estimates],
    ),
    "export": Command(
        "Export patches for the field, as GPX, KML or GeoJSON.", _export, jobs.ExportJob
    ),
    "card": Command(
        "Fill in the card of an ONNX segmenter that was made elsewhere, and save it as a new file.",
        _card,
        jobs.CardJob,
    ),
    "models": Command(
        "List the models that can be trained or compared, with the licence of their weights.",
        _models,
        None,
    ),
    "train": Command(
        "Train a model on your own labels. Ctrl+C keeps the best model so far.",
        _train,
        jobs.TrainJob,
        [arguments.add_training_data],
    ),
    "train-clearing": Command(
        "Train a model on your own before and after pairs. Ctrl+C keeps the best model so far.",
        _train_clearing,
        jobs.TrainClearingJob,
        [arguments.add_clearing_pairs],
    ),
    "learn": Command(
        "Fine-tune the model that made a result on the verdicts of its review.",
        _learn,
        jobs.LearnJob,
    ),
    "compare": Command(
        "Compare models on your own labels. Ctrl+C keeps the models that are finished.",
        _compare,
        jobs.CompareJob,
        [arguments.add_comparison_data],
    ),
    "evaluate": Command(
        "Score a map against a raster or vector reference.",
        _evaluate,
        jobs.EvaluateJob,
        [arguments.add_json],
    ),
}
