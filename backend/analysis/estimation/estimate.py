"""The estimate job: a map's hectares adjusted by labelled points, with intervals and accuracy."""

from __future__ import annotations

from dataclasses import asdict, dataclass

import numpy as np
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress
from ...contract.jobs import EstimateJob
from ...contract.messages import Message
from ...contract.results.estimation import AreaEstimate, ClassEstimate
from .olofsson import Estimates, estimates, unseen_hectares
from .points import ReferencePoints, read_points, reference_classes
from .strata import ClassMap, Stratum, measure_strata, open_class_map

_MEASURING_SHARE = 0.8  # of the job's time
_FEW_POINTS = 20  # in a class; under this, the normal approximation is poor


@dataclass(frozen=True)
class ErrorMatrix:
    classes: list[int]  # rising: those on the map, and those that the points found
    counts: Array  # points by [map class, true class]
    mapped_hectares: Array

    @classmethod
    def of(cls, strata: dict[int, Stratum], mapped: Array, reference: Array) -> ErrorMatrix:
        """`mapped` and `reference` are each point's class, on the map and on the ground."""
        # A mask with no clearing on it still gets an estimate of clearing.
        map_classes = [0, 1] if set(strata) <= {0, 1} else list(strata)
        classes = np.union1d(map_classes, reference).tolist()
        counts = np.zeros((len(classes), len(classes)), int)
        cells = np.searchsorted(classes, mapped), np.searchsorted(classes, reference)
        np.add.at(counts, cells, 1)
        hectares = [strata[value].hectares.sum() if value in strata else 0 for value in classes]
        return cls(classes, counts, np.array(hectares))

    def points_in(self, map_class: int) -> int:
        return int(self.counts[self.classes.index(map_class)].sum())


@dataclass(frozen=True)
class ExcludedPoints:
    unlabelled: int
    off_map: int
    not_assessed: int


def run_estimate(job: EstimateJob, emit: Emit) -> AreaEstimate:
    with open_class_map(job.map, emit) as class_map:
        points = read_points(job, class_map.crs, emit)
        pixels = class_map.to_pixels(points.coordinates, points.crs)
        size = class_map.dataset.width, class_map.dataset.height
        is_on_map = ((pixels >= 0) & (pixels < size)).all(axis=1)
        if not is_on_map.any():
            x, y = (f"{number:.10g}" for number in points.coordinates[0])
            raise CoppiceError("points_off_map", name=points.name, map=class_map.name, x=x, y=y)
        strata = measure_strata(class_map, emit, _MEASURING_SHARE)
        reference = reference_classes(points, set(strata), class_map.kind, emit)
        mapped = np.full(len(pixels), np.nan)
        mapped[is_on_map] = _classes_at(class_map, pixels[is_on_map].astype(int), emit)

    is_used = np.isin(mapped, list(strata))
    excluded = _report_excluded(points, ~is_on_map, is_on_map & ~is_used, emit)
    _warn_of_repeats(points, emit)
    matrix = ErrorMatrix.of(strata, mapped[is_used], reference[is_used])
    _check_sample_size(matrix, strata, excluded, class_map.kind, emit)
    estimated = estimates(matrix.mapped_hectares, matrix.counts)
    _warn_of_unseen(matrix, estimated, class_map.kind, emit)
    return AreaEstimate(
        classes=tuple(
            _class_estimate(matrix, estimated, index) for index in range(len(matrix.classes))
        ),
        overall_accuracy=float(estimated.overall.value),
        overall_ci95=float(estimated.overall.ci95),
        counts=tuple(tuple(row) for row in matrix.counts.tolist()),
        points=int(matrix.counts.sum()),
        unlabelled=excluded.unlabelled,
        off_map=excluded.off_map,
        not_assessed=excluded.not_assessed,
    )


def _classes_at(class_map: ClassMap, pixels: Array, emit: Emit) -> Array:
    """NaN on ground that is not assessed."""
    classes = np.full(len(pixels), np.nan)
    top_down = np.argsort(pixels[:, 1])  # so that the raster's blocks stay cached
    for done, index in enumerate(top_down):
        if done % 100 == 0:
            fraction = _MEASURING_SHARE + (1 - _MEASURING_SHARE) * done / len(pixels)
            emit(Progress(fraction, Message("comparing_points")))
        column, row = pixels[index]
        value, assessed = class_map.read(Window(column, row, 1, 1))
        if assessed.item():
            classes[index] = value.item()
    return classes


def _report_excluded(
    points: ReferencePoints, off_map: Array, not_assessed: Array, emit: Emit
) -> ExcludedPoints:
    if points.unlabelled:
        emit(Notice(Message("points_unlabelled", {"count": points.unlabelled})))
    if off_map.any():
        emit(points.notice("some_off_map", off_map))
    if not_assessed.any():
        emit(points.notice("some_not_assessed", not_assessed))
    return ExcludedPoints(points.unlabelled, int(off_map.sum()), int(not_assessed.sum()))


def _warn_of_repeats(points: ReferencePoints, emit: Emit) -> None:
    _, firsts = np.unique(points.coordinates, axis=0, return_index=True)
    is_repeat = np.ones(len(points.coordinates), bool)
    is_repeat[firsts] = False
    if is_repeat.any():
        emit(points.notice("points_repeated", is_repeat))


def _check_sample_size(
    matrix: ErrorMatrix,
    strata: dict[int, Stratum],
    excluded: ExcludedPoints,
    kind: str | None,
    emit: Emit,
) -> None:
    """A stratum needs two points to have a variance, unless it is a single pixel."""
    for value, stratum in strata.items():
        count = matrix.points_in(value)
        pixels = stratum.pixels.sum()
        if count < min(2, pixels):
            raise CoppiceError("stratum_needs_points", value=value, count=count, **asdict(excluded))
        if count < min(_FEW_POINTS, pixels):
            args = {"value": _named(value, kind), "count": count, "few": _FEW_POINTS}
            emit(Notice(Message("few_points", args)))


def _warn_of_unseen(
    matrix: ErrorMatrix, estimated: Estimates, kind: str | None, emit: Emit
) -> None:
    """Warns where more of a class could lie unsampled in one stratum than its interval allows."""
    unseen = unseen_hectares(matrix.mapped_hectares, matrix.counts)
    for column, value in enumerate(matrix.classes):
        row = unseen[:, column].argmax()
        if unseen[row, column] > estimated.hectares.ci95[column]:
            stratum = matrix.classes[row]
            args = {
                "value": _named(value, kind),
                "stratum": _named(stratum, kind),
                "count": matrix.points_in(stratum),
                "hectares": float(unseen[row, column]),
            }
            emit(Notice(Message("interval_may_be_narrow", args)))


def _named(value: int, kind: str | None) -> object:
    """A class as a message's argument. In our own masks, its number has a name too."""
    if kind is None or value not in (0, 1):
        return value
    name = Message(kind if value else "report_other_ground")
    return asdict(Message("named_class", {"value": value, "name": name}))


def _class_estimate(matrix: ErrorMatrix, estimated: Estimates, index: int) -> ClassEstimate:
    def if_known(values: Array) -> float | None:
        return None if np.isnan(values[index]) else float(values[index])

    value = matrix.classes[index]
    return ClassEstimate(
        value=value,
        hectares=float(estimated.hectares.value[index]),
        ci95=float(estimated.hectares.ci95[index]),
        mapped_hectares=float(matrix.mapped_hectares[index]),
        users_accuracy=if_known(estimated.users.value),
        users_ci95=if_known(estimated.users.ci95),
        producers_accuracy=if_known(estimated.producers.value),
        producers_ci95=if_known(estimated.producers.ci95),
        points=matrix.points_in(value),
    )
