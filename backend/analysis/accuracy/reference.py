"""A map and its reference, each read as 1, 0 and NaN on the same pixels."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Notice
from ...contract.jobs import (
    COMPLETE,
    OTHER,
    REFERENCE_FIELD,
    UNCHECKED,
    VEGETATION,
    EvaluateJob,
    Labels,
)
from ...contract.messages import Message
from ...imagery.area import Area, in_pixels, read_area
from ...imagery.grid import Grid
from ...imagery.labels import (
    CLEARING_FIELDS,
    LabelRaster,
    LabelReader,
    holds_shapes,
    shape_reader,
    stated_classes,
)
from ...imagery.windows import around, grown, overlap
from ...io.datasets import file_name
from ...io.vectors import read_shapes
from .grid import ReadWindow, ScoringGrid

_MAX_PIXELS = 2**28  # more are not read for the sake of ground that only one of the two shows


@dataclass(frozen=True)
class MapAndReference:
    scoring: ScoringGrid
    read_map: ReadWindow
    read_reference: LabelReader
    read_scores: ReadWindow | None
    scores_path: str | None
    area: Area
    reference_window: Window  # as far as the reference is read
    map_window: Window  # the part of that which the map may cover

    @classmethod
    def open(cls, job: EvaluateJob, emit: Emit) -> MapAndReference:
        is_vector = holds_shapes(job.reference)
        base = job.prediction if is_vector else job.reference
        scoring = ScoringGrid.of(base, job.prediction, emit)
        read_map = scoring.at_centres(
            job.prediction, lambda mask: LabelRaster.of(mask, job.values).read
        )
        scores_path = job.scores or _confidence_beside(job)
        if job.curve and not scores_path:
            raise CoppiceError("curve_needs_scores", name=file_name(job.prediction))

        area = read_area(job.area, scoring.grid, scoring.grid.crs)
        if is_vector:
            read_reference, window = _vector_reference(job, scoring.grid, area.window, emit)
        else:
            read_reference, window = _raster_reference(job, scoring, area.window, emit)
        map_window = overlap(window, scoring.window) if window else None
        if not map_window:
            raise nothing_to_score(job)

        read_scores = None
        if scores_path:
            read_scores = scoring.at_centres(scores_path, lambda mask: mask.values)
        return cls(
            scoring, read_map, read_reference, read_scores, scores_path, area, window, map_window
        )


def nothing_to_score(job: EvaluateJob) -> CoppiceError:
    return CoppiceError(
        "nothing_to_score", prediction=file_name(job.prediction), reference=file_name(job.reference)
    )


def _confidence_beside(job: EvaluateJob) -> str | None:
    """The confidence raster that a map job writes beside each mask."""
    prediction = Path(job.prediction)
    confidence = prediction.parent / f"{prediction.stem}_confidence.tif"
    may_be_ours = not job.values and job.prediction.endswith(".tif")
    return str(confidence) if may_be_ours and confidence.is_file() else None


def _raster_reference(
    job: EvaluateJob, scoring: ScoringGrid, area: Window, emit: Emit
) -> tuple[LabelReader, Window | None]:
    """Its reader, and the window to read."""
    name = file_name(job.reference)
    if job.field:
        raise CoppiceError("field_of_raster", name=name)
    read = LabelRaster.of(scoring.mask(job.reference), job.reference_values).read
    under_map = overlap(area, scoring.window)
    if area.width * area.height <= _MAX_PIXELS or under_map == area:
        return read, area
    emit(Notice(Message("reference_read_in_part", {"name": name})))
    return read, under_map


def _vector_reference(
    job: EvaluateJob, grid: Grid, area: Window, emit: Emit
) -> tuple[LabelReader, Window | None]:
    """Its reader, and the window to read. Where it is complete, ground with no shape is a no."""
    name = file_name(job.reference)
    shapes = read_shapes(job.reference)
    labels = Labels(job.reference, job.field, job.reference_values)
    classes = stated_classes(shapes, labels, (*CLEARING_FIELDS, REFERENCE_FIELD))
    if classes is None:
        classes = np.full(len(shapes.geometries), VEGETATION)
        if shapes.fields:
            emit(Notice(Message("reference_all_yes", {"name": name})))
    # A shape with no class stays unknown, even in a complete reference.
    classes = np.where(classes == "", UNCHECKED, classes)

    geometries = in_pixels(shapes, grid, grid.crs)
    bounds = shapely.total_bounds(geometries)
    if not np.isfinite(bounds).all():
        raise nothing_to_score(job)
    around_shapes = overlap(grown(around(*bounds), 1), area)

    is_complete = bool(job.area)
    marks_absence = np.isin(classes, (OTHER, COMPLETE)).any()
    has_polygons = shapely.area(geometries).any()  # points say nothing of the ground between them
    if around_shapes and not is_complete and not marks_absence and has_polygons:
        if area.width * area.height > _MAX_PIXELS:
            raise CoppiceError("reference_needs_area", name=name)
        emit(Notice(Message("reference_taken_as_complete", {"name": name})))
        is_complete = True

    rasterise = shape_reader(_points_as_pixels(geometries), classes, grid.resolution)

    def read(window: Window) -> Array | None:
        values = rasterise(window)
        if values is None:
            return np.zeros((window.height, window.width), np.float32) if is_complete else None
        if is_complete:
            values[np.isnan(values)] = 0
        return np.where((values == 0) | (values == 1), values, np.nan)

    return read, area if is_complete else around_shapes


def _points_as_pixels(geometries: Array) -> Array:
    """Each point becomes the square of the one pixel that it falls in."""
    is_point = shapely.get_type_id(geometries) == shapely.GeometryType.POINT
    x, y = np.floor(shapely.get_coordinates(geometries[is_point])).T
    squared = geometries.copy()
    squared[is_point] = shapely.box(x, y, x + 1, y + 1)
    return squared
