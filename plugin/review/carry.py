"""Gives a rerun in a new folder the verdicts of the earlier results for the same job."""

from __future__ import annotations

import heapq
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...backend.contract.jobs import ACCEPTED, REJECTED, REVIEW_FILE
from ..wording import tr
from .result import Result, read_summary, written
from .verdicts import UNDONE, Verdict, VerdictFile

_DECIDED = ACCEPTED, REJECTED


def carry_over(result: Result, others: Iterable[Path]) -> str:
    """From those folders and the ones beside it, unless it has a review. Says what it did."""
    target = VerdictFile(result.folder, result.crs)
    if target.stamp() is not None:
        return ""
    beside = (path.parent for path in result.folder.parent.glob(f"*/{REVIEW_FILE}"))
    earlier = (f for f in {*others, *beside} if 0 < written(f) < written(result.folder))
    found = {folder: _verdicts_for(result, folder) for folder in sorted(earlier, key=written)}

    # A verdict that was carried before is in several files, and may be undone in one of them.
    undone = {v.action: v for verdicts in found.values() for v in verdicts if v.verdict == UNDONE}
    seen, fresh = set(undone), {}
    for folder, verdicts in reversed(found.items()):
        fresh[folder] = [v for v in verdicts if v.action not in seen and v.verdict in _DECIDED]
        seen |= {verdict.action for verdict in verdicts}
    carried = list(heapq.merge(*fresh.values(), key=lambda verdict: verdict.time))
    if not carried:
        return ""
    target.add([*undone.values(), *carried])
    return tr("Verdicts carried over from {results}: {count}.").format(
        results=", ".join(folder.name for folder, verdicts in fresh.items() if verdicts),
        count=len({verdict.action for verdict in carried}),
    )


def _verdicts_for(result: Result, folder: Path) -> list[Verdict]:
    summary, layers = read_summary(folder), result.changes()
    if summary is None or not any(entry["patch_layer"] in layers for entry in summary["layers"]):
        return []
    # Without a georeference, all imagery has much the same coordinates.
    if not result.crs.isValid() and _sources(summary) != _sources(result.summary):
        return []
    verdicts = VerdictFile(folder, result.crs).read()
    return [v for v in verdicts if v.layer in layers and v.shape.intersects(result.extent)]


def _sources(summary: dict[str, Any]) -> list[list[str]]:
    return [image["sources"] for image in summary["images"]]
