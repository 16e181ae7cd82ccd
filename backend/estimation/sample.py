"""A stratified random sample of a map's pixels, to be labelled blind."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from ..arrays import Array
from ..errors import CoppiceError
from ..events import Emit, Notice, Progress
from ..imagery.grid import Grid
from ..jobs import REFERENCE_FIELD, SampleJob
from ..messages import Message
from ..survey.destination import staged_file
from ..survey.geopackage import write_table
from . import allocation
from .class_map import open_class_map
from .drawing import draw
from .strata import measure_strata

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
                points = allocation.for_margin(hectares, pixels, job.margin)
            else:
                points = allocation.for_count(hectares, pixels, job.count)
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
        "margin": allocation.expected_margin(hectares, points) if len(strata) > 1 else None,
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
