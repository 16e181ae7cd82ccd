"""A stratified random sample of a map's pixels, to be labelled blind."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice, Progress
from ...contract.jobs import REFERENCE_FIELD, SampleJob
from ...contract.messages import Message
from ...imagery.grid import Grid
from ...io.staging import staged_file
from ...outputs.geopackage import write_table
from .olofsson import Z95
from .strata import ClassMap, Stratum, measure_strata, open_class_map

# MERGED Picks pixels of each class at random, reading only the windows that hold one.


def draw(
    class_map: ClassMap,
    strata: dict[int, Stratum],
    points: Array,
    rng: np.random.Generator,
    on_progress: Callable[[float], None],
) -> Array:
    """Pixels' centres, none twice. A pixel's chance within its class follows its ground area."""
    quotas = np.transpose(
        [_quotas(stratum, n, rng) for stratum, n in zip(strata.values(), points, strict=True)]
    )
    windows, wanted, centres = class_map.windows(), np.flatnonzero(quotas.any(1)), []
    for done, number in enumerate(wanted):
        on_progress(done / len(wanted))
        window = windows[number]
        values, assessed = class_map.read(window)
        row_hectares = class_map.row_hectares(window, assessed)
        for value, quota in zip(strata, quotas[number], strict=True):
            if not quota:
                continue
            is_class = assessed & (values == value)
            in_rows = is_class.sum(1)
            row_quotas = _quotas(Stratum(in_rows, in_rows * row_hectares), quota, rng)
            centres += [
                (window.col_off + column + 0.5, window.row_off + row + 0.5)
                for row in np.flatnonzero(row_quotas)
                for column in rng.choice(np.flatnonzero(is_class[row]), row_quotas[row], False)
            ]
    return np.array(centres)


def _quotas(parts: Stratum, count: int, rng: np.random.Generator) -> Array:
    """Deals points at random to windows or rows by their area, and none more than its pixels."""
    quotas = np.zeros_like(parts.pixels)
    while short := count - quotas.sum():
        free = np.flatnonzero(quotas < parts.pixels)
        left = parts.hectares[free] * (1 - quotas[free] / parts.pixels[free])
        quotas[free] += rng.multinomial(short, left / left.sum())
        quotas = np.minimum(quotas, parts.pixels)
    return quotas


# MERGED How many points each class needs, for the rarest class's area to come within a m

MOST_POINTS = 10_000
_FLOOR = 50  # points in a class, so that its own accuracy is worth stating
_ACCURACY = 0.8  # assumed of the rarest class, as user's and as producer's accuracy


def for_margin(hectares: Array, pixels: Array, margin: float) -> Array:
    points = np.minimum(pixels, _FLOOR)
    if len(hectares) == 1:
        return points
    points = _grown(points, hectares, pixels, MOST_POINTS, margin)
    if (reached := expected_margin(hectares, points)) > margin:
        raise CoppiceError(
            "margin_out_of_reach",
            margin=margin,
            share=float(100 * hectares.min() / hectares.sum()),
            count=int(points.sum()),
            reached=math.ceil(reached),
        )
    return points


def for_count(hectares: Array, pixels: Array, count: int) -> Array:
    """The floors take at most half of a small sample."""
    if count < 2 * len(hectares):
        raise CoppiceError("sample_too_small", count=count, least=2 * len(hectares))
    floor = np.clip(count // (2 * len(hectares)), 2, _FLOOR)
    return _grown(np.minimum(pixels, floor), hectares, pixels, count, 0)


def expected_margin(hectares: Array, points: Array) -> float:
    """The 95% half-width, in percent of the rarest class's area, if the assumptions hold."""
    return _margin(_spreads(hectares), points)


def _grown(points: Array, hectares: Array, pixels: Array, count: int, margin: float) -> Array:
    """Each further point goes where it takes most off the variance: Neyman's allocation."""
    spreads, points = _spreads(hectares), points.copy()
    for _ in range(min(count, pixels.sum()) - points.sum()):
        if _margin(spreads, points) <= margin:
            break
        gains = spreads / np.maximum(points * (points - 1), 1)
        points[np.where(points < pixels, gains, -1).argmax()] += 1
    return points


def _spreads(hectares: Array) -> Array:
    """Each stratum's W^2 q (1 - q), with areas in units of the rarest class.

    The map is taken to miss as much of that class as it wrongly adds, evenly over the others.
    A large stratum hides that thinly, which is why it needs most of the points.
    """
    sizes = hectares / hectares.min()
    shares = np.full(len(sizes), (1 - _ACCURACY) / max(sizes.sum() - 1, 1))
    shares[sizes.argmin()] = _ACCURACY
    return np.asarray(sizes**2 * shares * (1 - shares))


def _margin(spreads: Array, points: Array) -> float:
    return 100 * Z95 * math.sqrt((spreads / np.maximum(points - 1, 1)).sum())


# MERGED A stratified random sample of a map's pixels, to be labelled blind.

_MEASURING = 0.5  # of the job's time


def run_sample(job: SampleJob, emit: Emit) -> dict[str, Any]:
    out, rng = Path(job.out), np.random.default_rng(job.seed)
    if out.suffix.lower() != ".gpkg":
        raise CoppiceError("sample_needs_gpkg", name=out.name)

    def on_progress(done: float) -> None:
        emit(Progress(_MEASURING + (1 - _MEASURING) * done, Message("sampling")))

    # The map is opened inside, so that a failure to read it is not taken for one to write.
    with staged_file(out, job.overwrite) as draft:
        with open_class_map(job.map, emit) as class_map:
            strata = measure_strata(class_map, emit, _MEASURING)
            hectares = np.array([stratum.hectares.sum() for stratum in strata.values()])
            pixels = np.array([stratum.pixels.sum() for stratum in strata.values()])
            if job.count is None:
                points = for_margin(hectares, pixels, job.margin)
            else:
                points = for_count(hectares, pixels, job.count)
            centres = draw(class_map, strata, points, rng, on_progress)
            height, width = class_map.dataset.shape
            grid = Grid(class_map.crs, class_map.transform, width, height, pixel_area=np.nan)
        _write(draft, rng.permutation(centres), grid)

    if job.count and len(centres) < job.count:
        emit(Notice(Message("sampled_every_pixel", {"count": len(centres)})))
    if len(strata) == 1:
        emit(Notice(Message("one_stratum", {"name": class_map.name})))
    return {
        "path": str(out),
        "count": len(centres),
        "margin": expected_margin(hectares, points) if len(strata) > 1 else None,
        "strata": [
            {"value": value, "mapped_hectares": float(area), "points": int(count)}
            for value, area, count in zip(strata, hectares, points, strict=True)
        ],
    }


def _write(path: Path, centres: Array, grid: Grid) -> None:
    columns = {
        "point": np.arange(1, len(centres) + 1, dtype=np.int32),
        REFERENCE_FIELD: np.ma.masked_array(np.zeros(len(centres), np.int32), True),
    }
    write_table(path, "sample", shapely.points(centres), columns, grid, shape="Point")
