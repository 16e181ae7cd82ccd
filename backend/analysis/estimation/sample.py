"""The sample job: a stratified random sample of a map's pixels, to be labelled blind.

It measures the strata, allocates points among them, and draws that many pixels from each.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np
import shapely

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress
from ...contract.jobs import REFERENCE_FIELD, SampleJob
from ...contract.messages import Message
from ...contract.results.estimation import Sample, SampledStratum
from ...imagery.grid import Grid
from ...io.staging import staged_file
from ...outputs.geopackage import write_table
from .olofsson import Z95
from .strata import ClassMap, Stratum, measure_strata, open_class_map

_MAX_POINTS = 10_000
_MIN_CLASS_POINTS = 50  # so that a class's own accuracy is worth stating
_ASSUMED_ACCURACY = 0.8  # of the rarest class, both user's and producer's
_MEASURING_SHARE = 0.5  # of the job's time


def run_sample(job: SampleJob, emit: Emit) -> Sample:
    out = Path(job.out)
    rng = np.random.default_rng(job.seed)
    if out.suffix.lower() != ".gpkg":
        raise CoppiceError("sample_needs_gpkg", name=out.name)

    def on_progress(done: float) -> None:
        emit(Progress(_MEASURING_SHARE + (1 - _MEASURING_SHARE) * done, Message("sampling")))

    # The map is opened inside, so that a failure to read it is not reported as one to write.
    with staged_file(out, job.overwrite) as draft:
        with open_class_map(job.map, emit) as class_map:
            strata = measure_strata(class_map, emit, _MEASURING_SHARE)
            hectares = np.array([stratum.hectares.sum() for stratum in strata.values()])
            pixels = np.array([stratum.pixels.sum() for stratum in strata.values()])
            if job.count is None:
                points = allocate_for_margin(hectares, pixels, job.margin)
            else:
                points = allocate_count(hectares, pixels, job.count)
            centres = draw(class_map, strata, points, rng, on_progress)
            height, width = class_map.dataset.shape
            grid = Grid(class_map.crs, class_map.transform, width, height, pixel_area=np.nan)
        # Shuffled, so that a point's number does not give its class away.
        _write_points(draft, rng.permutation(centres), grid)

    if job.count and len(centres) < job.count:
        emit(Notice(Message("sampled_every_pixel", {"count": len(centres)})))
    if len(strata) == 1:
        emit(Notice(Message("one_stratum", {"name": class_map.name})))
    return Sample(
        path=str(out),
        count=len(centres),
        margin=expected_margin(hectares, points) if len(strata) > 1 else None,
        strata=tuple(
            SampledStratum(value, float(area), int(count))
            for value, area, count in zip(strata, hectares, points, strict=True)
        ),
    )


def allocate_for_margin(hectares: Array, pixels: Array, margin: float) -> Array:
    """The points that each class needs, to have the rarest one's area within `margin` percent."""
    points = np.minimum(pixels, _MIN_CLASS_POINTS)
    if len(hectares) == 1:
        return points
    points = _add_points(points, hectares, pixels, _MAX_POINTS, margin)
    reached = expected_margin(hectares, points)
    if reached > margin:
        raise CoppiceError(
            "margin_out_of_reach",
            margin=margin,
            share=float(100 * hectares.min() / hectares.sum()),
            count=int(points.sum()),
            reached=math.ceil(reached),
        )
    return points


def allocate_count(hectares: Array, pixels: Array, count: int) -> Array:
    """Shares `count` points among the classes. Their minimums take at most half of them."""
    least = 2 * len(hectares)
    if count < least:
        raise CoppiceError("sample_too_small", count=count, least=least)
    minimum = np.clip(count // least, 2, _MIN_CLASS_POINTS)
    return _add_points(np.minimum(pixels, minimum), hectares, pixels, count, margin=0)


def expected_margin(hectares: Array, points: Array) -> float:
    """The 95% half-width, in percent of the rarest class's area, if the map is as assumed."""
    return _margin(_variance_terms(hectares), points)


def draw(
    class_map: ClassMap,
    strata: dict[int, Stratum],
    points: Array,
    rng: np.random.Generator,
    on_progress: Callable[[float], None],
) -> Array:
    """The centres of `points` random pixels of each class, with no pixel drawn twice.

    A pixel's chance follows its area on the ground. Only windows that get a point are read.
    """
    by_class = [
        _distribute(stratum, count, rng)
        for stratum, count in zip(strata.values(), points, strict=True)
    ]
    quotas = np.transpose(by_class)  # [window, class]
    windows = class_map.windows()
    wanted = np.flatnonzero(quotas.any(axis=1))
    centres = []
    for done, index in enumerate(wanted):
        on_progress(done / len(wanted))
        window = windows[index]
        values, assessed = class_map.read(window)
        row_hectares = class_map.areas.row_hectares(window, assessed)
        for value, quota in zip(strata, quotas[index], strict=True):
            if not quota:
                continue
            for column, row in _draw_pixels(assessed & (values == value), row_hectares, quota, rng):
                centres.append((window.col_off + column + 0.5, window.row_off + row + 0.5))
    return np.array(centres)


def _add_points(points: Array, hectares: Array, pixels: Array, count: int, margin: float) -> Array:
    """Neyman's allocation: each point goes to the class where it lowers the variance most.

    It stops at `count` points, or sooner once `margin` is reached.
    """
    terms = _variance_terms(hectares)
    points = points.copy()
    for _ in range(min(count, pixels.sum()) - points.sum()):
        if _margin(terms, points) <= margin:
            break
        gains = terms / np.maximum(points * (points - 1), 1)
        gains[points >= pixels] = -1
        points[gains.argmax()] += 1
    return points


def _variance_terms(hectares: Array) -> Array:
    """Each stratum's W^2 q (1 - q): W is its area over the rarest class's, q its share of that.

    The map is assumed to omit as much of the rarest class as it commits, evenly over the others.
    Omissions are then rare in a large stratum, which is why it needs most of the points.
    """
    weights = hectares / hectares.min()
    omitted_share = (1 - _ASSUMED_ACCURACY) / max(weights.sum() - 1, 1)
    shares = np.full(len(weights), omitted_share)
    shares[weights.argmin()] = _ASSUMED_ACCURACY
    return np.asarray(weights**2 * shares * (1 - shares))


def _margin(terms: Array, points: Array) -> float:
    variance = (terms / np.maximum(points - 1, 1)).sum()
    return 100 * Z95 * math.sqrt(variance)


def _draw_pixels(
    is_class: Array, row_hectares: Array, count: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """Columns and rows within one window."""
    row_pixels = is_class.sum(axis=1)
    quotas = _distribute(Stratum(row_pixels, row_pixels * row_hectares), count, rng)
    drawn = []
    for row in np.flatnonzero(quotas):
        columns = rng.choice(np.flatnonzero(is_class[row]), quotas[row], replace=False)
        drawn += [(int(column), int(row)) for column in columns]
    return drawn


def _distribute(stratum: Stratum, count: int, rng: np.random.Generator) -> Array:
    """Shares points at random among windows or rows, by area. None gets more than its pixels."""
    quotas = np.zeros_like(stratum.pixels)
    while (missing := count - quotas.sum()) > 0:
        with_room = np.flatnonzero(quotas < stratum.pixels)
        taken = quotas[with_room] / stratum.pixels[with_room]
        free_hectares = stratum.hectares[with_room] * (1 - taken)
        quotas[with_room] += rng.multinomial(missing, free_hectares / free_hectares.sum())
        quotas = np.minimum(quotas, stratum.pixels)
    return quotas


def _write_points(path: Path, centres: Array, grid: Grid) -> None:
    columns = {
        "point": np.arange(1, len(centres) + 1, dtype=np.int32),
        REFERENCE_FIELD: np.ma.masked_array(np.zeros(len(centres), np.int32), mask=True),
    }
    write_table(path, "sample", shapely.points(centres), columns, grid, shape="Point")
