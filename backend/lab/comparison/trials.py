"""Everything that is measured of one model file."""

from __future__ import annotations

import statistics
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from ...arrays import Array
from ...contract.errors import CancelledError, explain
from ...contract.jobs import CompareJob, CostJob
from ...contract.messages import Message
from ...models.catalogue import named
from .cost import measure_cost
from .ground import Ground, Transfer
from .ranking import Row
from .schedule import Tick
from .scoring import CONDITIONS, Scorer, Trial, altered, pooled


def run_trials(
    job: CompareJob,
    row: Row,
    ground: Ground,
    part: Callable[[float, float, bool], Tick],
    counts: dict[str, Array],
) -> None:
    """Fills in the row and its `counts` as it goes, so that a cancel keeps what is finished."""
    name = row.model or row.name
    tick = partial(part(0, 0.1, True), 0)
    tick()
    scorer = Scorer(named(name, job.classes), job.device, ground.test)
    cost = measure_cost(CostJob(name, job.classes, scorer.engine.choice), tick)
    counts[row.name] = scorer.counts(ground.test, part(0.1, 0.6, True))
    row.scores, row.cost = _scores(counts[row.name]), cost

    unfinished = {"reason": asdict(Message("compare_cancelled"))}
    row.robustness = unfinished if job.robustness else {}
    row.transfer = [unfinished] * len(ground.transfer)
    if job.robustness:
        row.robustness = _or_reason(_robustness, scorer, ground.robustness, part(0.6, 0.8, False))
    for number, data in enumerate(ground.transfer):
        share = _nth(part(0.8, 1, False), number, len(ground.transfer))
        row.transfer[number] = _or_reason(_transfer, scorer, data, share)


def reason_for(error: Exception) -> Message:
    """One model's failure, whatever it is, must not cost the user the others."""
    if isinstance(error, CancelledError):
        raise error
    return explain(error)


def _or_reason(measure: Callable[..., dict[str, Any]], *arguments: object) -> dict[str, Any]:
    try:
        return measure(*arguments)
    except Exception as error:
        return {"reason": asdict(reason_for(error))}


def _robustness(scorer: Scorer, trial: Trial, tick: Tick) -> dict[str, Any]:
    tick(0)
    usual = pooled(scorer.counts(trial, _nth(tick, 0, len(CONDITIONS) + 1))).iou
    results: list[dict[str, Any]] = []
    for number, (kind, level) in enumerate(CONDITIONS, 1):
        alter = partial(altered, kind=kind, level=level)
        counts = scorer.counts(trial, _nth(tick, number, len(CONDITIONS) + 1), alter)
        results.append({"kind": kind, "level": level, "change": pooled(counts).iou - usual})
    return {
        "iou": usual,
        "mean": statistics.mean(result["change"] for result in results),
        "worst": min(results, key=lambda result: result["change"]),
        "conditions": results,
    }


def _transfer(scorer: Scorer, data: Transfer, tick: Tick) -> dict[str, Any]:
    tick(0)
    return {
        "native": _scores(scorer.counts(data.native, _nth(tick, 0, 2))),
        "matched": _scores(scorer.counts(data.matched, _nth(tick, 1, 2))),
    }


def _scores(counts: Array) -> dict[str, float]:
    confusion = pooled(counts)
    return {**confusion.scores(), "miou": confusion.miou}


def _nth(tick: Tick, number: int, count: int) -> Tick:
    return lambda done: tick((number + done) / count)
