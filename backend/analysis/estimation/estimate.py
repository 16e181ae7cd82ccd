"""A map's hectares, corrected by labelled points, with their intervals and the map's accuracy."""

from __future__ import annotations

import re
from dataclasses import asdict
from typing import Any

import numpy as np
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress
from ...contract.jobs import EstimateJob
from ...contract.messages import Message
from .olofsson import Estimates, estimates, unseen_hectares
from .points import Plots, read_points
from .strata import MOST_CLASSES, ClassMap, Stratum, measure_strata, open_class_map

# MERGED The class that a point's label means.

_WHOLE_NUMBER = re.compile(r"'?([+-]?\d{1,10})(?:[.,]0*)?")
# In Coppice's languages, and with what spreadsheets in some others write for true and false.
_YES = (
    *("yes", "y", "sí", "si", "sim", "是"),
    *("true", "t", "wahr", "vrai", "verdadero", "verdadeiro", "vero"),
)
_NO = ("no", "n", "não", "nao", "否", "false", "f", "falsch", "faux", "falso")


def classes_of(plots: Plots, mapped: set[int], kind: str | None, emit: Emit) -> Array:
    """A mask takes 1, 0 and words for them. Any other map takes whole numbers."""
    is_mask, words = mapped <= {0, 1}, _words(kind)
    classes = []
    for row, label in zip(plots.rows, plots.labels, strict=True):
        number = _WHOLE_NUMBER.fullmatch(label.strip())
        value = int(number[1]) if number else words.get(_plain(label))
        where = {"name": plots.name, "row": row, "value": label.strip()}
        if is_mask and value not in (0, 1):
            raise CoppiceError("not_yes_or_no", **where)
        if not is_mask and not number:
            raise CoppiceError("not_a_class", **where, classes=", ".join(map(str, sorted(mapped))))
        classes.append(value)
    if not is_mask and (unmapped := ~np.isin(np.array(classes), list(mapped))).any():
        if len(set(classes)) > MOST_CLASSES:
            raise CoppiceError("too_many_labels", name=plots.name, most=MOST_CLASSES)
        emit(Notice(Message("classes_not_mapped", plots.listed(unmapped))))
    return np.array(classes)


def _words(kind: str | None) -> dict[str, int]:
    words = dict.fromkeys(_YES, 1) | dict.fromkeys(_NO, 0)
    if kind:
        words |= {_plain(kind): 1} | {_plain(no + kind): 0 for no in ("no", "not", "non")}
    return words


def _plain(label: str) -> str:
    return re.sub(r"[\s_-]", "", label.casefold())


# MERGED A map's hectares, corrected by labelled points, with their intervals and the map

_MEASURING = 0.8  # of the job's time
_FEW = 20  # points in a class, under which the normal approximation is poor


def run_estimate(job: EstimateJob, emit: Emit) -> dict[str, Any]:
    with open_class_map(job.map, emit) as class_map:
        plots = read_points(job, class_map.crs, emit)
        pixels = class_map.to_pixels(plots.places, plots.crs)
        is_on_map = ((pixels >= 0) & (pixels < class_map.dataset.shape[::-1])).all(1)
        if not is_on_map.any():
            x, y = (f"{number:.10g}" for number in plots.places[0])
            raise CoppiceError("points_off_map", name=plots.name, map=class_map.name, x=x, y=y)
        strata = measure_strata(class_map, emit, _MEASURING)
        truth = classes_of(plots, set(strata), class_map.kind, emit)
        mapped = np.full(len(pixels), np.nan)
        mapped[is_on_map] = _classes_at(class_map, pixels[is_on_map].astype(int), emit)

    is_used = np.isin(mapped, list(strata))
    left_out = _left_out(plots, ~is_on_map, is_on_map & ~is_used, emit)
    # A mask with no clearing on it still gets a figure for clearing.
    values = np.union1d([0, 1] if set(strata) <= {0, 1} else list(strata), truth[is_used])
    counts = np.zeros((len(values), len(values)), int)
    np.add.at(counts, tuple(np.searchsorted(values, [mapped[is_used], truth[is_used]])), 1)
    hectares = np.array([strata[v].hectares.sum() if v in strata else 0 for v in values])
    points = dict(zip(values, counts.sum(1), strict=True))
    _check_points(strata, points, left_out, class_map.kind, emit)
    found = estimates(hectares, counts)
    _warn_of_unseen(values, hectares, counts, found, class_map.kind, emit)
    return {**_described(values, hectares, counts, found), **left_out}


def _classes_at(class_map: ClassMap, pixels: Array, emit: Emit) -> Array:
    """NaN on ground that is not assessed. Read from the top down, so that blocks stay cached."""
    classes = np.full(len(pixels), np.nan)
    for done, number in enumerate(np.argsort(pixels[:, 1])):
        if done % 100 == 0:
            fraction = _MEASURING + (1 - _MEASURING) * done / len(pixels)
            emit(Progress(fraction, Message("comparing_points")))
        value, assessed = class_map.read(Window(*pixels[number], 1, 1))
        if assessed.item():
            classes[number] = value.item()
    return classes


def _left_out(plots: Plots, off_map: Array, not_assessed: Array, emit: Emit) -> dict[str, int]:
    if plots.unlabelled:
        emit(Notice(Message("points_unlabelled", {"count": plots.unlabelled})))
    for message, is_out in (("some_off_map", off_map), ("some_not_assessed", not_assessed)):
        if is_out.any():
            emit(Notice(Message(message, plots.listed(is_out))))
    is_repeat = np.ones(len(plots.places), bool)
    is_repeat[np.unique(plots.places, axis=0, return_index=True)[1]] = False
    if is_repeat.any():
        emit(Notice(Message("points_repeated", plots.listed(is_repeat))))
    return {
        "unlabelled": plots.unlabelled,
        "off_map": int(off_map.sum()),
        "not_assessed": int(not_assessed.sum()),
    }


def _check_points(
    strata: dict[int, Stratum],
    points: dict[int, int],
    left_out: dict[str, int],
    kind: str | None,
    emit: Emit,
) -> None:
    for value, stratum in strata.items():
        count, pixels = int(points[value]), stratum.pixels.sum()
        if count < min(2, pixels):
            raise CoppiceError("stratum_needs_points", value=value, count=count, **left_out)
        if count < min(_FEW, pixels):
            args = {"value": _named(value, kind), "count": count, "few": _FEW}
            emit(Notice(Message("few_points", args)))


def _warn_of_unseen(
    values: Array, hectares: Array, counts: Array, found: Estimates, kind: str | None, emit: Emit
) -> None:
    unseen = unseen_hectares(hectares, counts)
    for column, row in enumerate(unseen.argmax(0)):
        if unseen[row, column] > found.hectares.ci95[column]:
            args = {
                "value": _named(int(values[column]), kind),
                "stratum": _named(int(values[row]), kind),
                "count": int(counts[row].sum()),
                "hectares": float(unseen[row, column]),
            }
            emit(Notice(Message("interval_may_be_narrow", args)))


def _named(value: int, kind: str | None) -> object:
    """A message's argument. In Coppice's own masks, the number has a known meaning."""
    if kind is None or value not in (0, 1):
        return value
    name = Message(kind if value else "report_other_ground")
    return asdict(Message("named_class", {"value": value, "name": name}))


def _described(values: Array, hectares: Array, counts: Array, found: Estimates) -> dict[str, Any]:
    columns = {
        "value": values,
        "hectares": found.hectares.value,
        "ci95": found.hectares.ci95,
        "mapped_hectares": hectares,
        "users_accuracy": found.users.value,
        "users_ci95": found.users.ci95,
        "producers_accuracy": found.producers.value,
        "producers_ci95": found.producers.ci95,
        "points": counts.sum(1),
    }
    return {
        "classes": [
            {key: None if np.isnan(n[row]) else n[row].item() for key, n in columns.items()}
            for row in range(len(values))
        ],
        "overall_accuracy": float(found.overall.value),
        "overall_ci95": float(found.overall.ci95),
        "counts": counts.tolist(),
        "points": int(counts.sum()),
    }
