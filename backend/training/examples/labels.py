"""Labels in any form, as 1, 0 and unknown on a grid. Unlabelled ground is never background."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import LABEL_FIELD, VEGETATION, Labels
from ...imagery.grid import Grid
from ...imagery.labels import (
    CLEARING_FIELDS,
    Classes,
    LabelReader,
    Mask,
    holds_shapes,
    kinds_of,
    shape_reader,
    stated_kinds,
)
from ...imagery.sheet import Sheet
from ...io.vectors import Shapes, read_shapes


def open_labels(labels: Labels, of_clearing: bool = False) -> Shapes | None:
    """The shapes of a vector file, each with its kind in LABEL_FIELD. None for a raster."""
    if not Path(labels.source).exists():
        raise CoppiceError("missing", path=labels.source)
    if not holds_shapes(labels.source):
        return None
    shapes = read_shapes(labels.source)
    other = VEGETATION if of_clearing else "clearing"
    if other in shapes.fields.get("teaches", np.zeros(0)).tolist():  # a layer from the Train tab
        raise CoppiceError("labels_teach_other", name=Path(labels.source).name, purpose=other)
    stated = (
        stated_kinds(shapes, labels, CLEARING_FIELDS) if of_clearing else kinds_of(shapes, labels)
    )
    kinds = np.full(len(shapes.geometries), VEGETATION) if stated is None else stated
    return Shapes(shapes.geometries, {LABEL_FIELD: kinds}, shapes.crs)


def label_reader(labels: Labels, shapes: Shapes | None, sheet: Sheet, grid: Grid) -> LabelReader:
    if shapes is not None:
        pixels = shapes.in_pixels(grid, sheet.frame.crs)
        return shape_reader(pixels, shapes.fields[LABEL_FIELD], grid.resolution)
    mask = Mask.onto(labels.source, grid, placed=sheet.frame.placed, name=sheet.name)
    classes = Classes.of(mask, labels.vegetation)

    def read(window: Window) -> Array | None:
        label = classes.read(window)
        return None if np.isnan(label).all() else label

    return read
