"""Labels in any form, as 1, 0 and unknown on a grid. Unlabelled ground is never background."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataSourceError
from rasterio.windows import Window

from ...arrays import Array
from ...errors import CoppiceError
from ...imagery.grid import Grid
from ...imagery.masks import Mask
from ...imagery.sheet import Sheet
from ...imagery.vectors import Shapes, read_shapes
from ...imagery.windows import box, burn
from ...jobs import COMPLETE, LABEL_FIELD, OTHER, UNCHECKED, VEGETATION, Labels

# None where the window holds no label.
LabelReader = Callable[[Window], Array | None]

_WORDS = {
    **dict.fromkeys((VEGETATION, "1", "true", "yes"), VEGETATION),
    **dict.fromkeys((OTHER, "0", "false", "no", "not vegetation"), OTHER),
    COMPLETE: COMPLETE,
}
_LIKELY = 0.75  # more yes than no, but not a label that somebody has checked
_POINT_METRES = 1.5  # the radius that a point or a line labels, and never under a pixel


def open_labels(labels: Labels, of_clearing: bool = False) -> Shapes | None:
    """The shapes of a vector file, each with its kind in LABEL_FIELD. None for a raster."""
    if not Path(labels.source).exists():
        raise CoppiceError("missing", path=labels.source)
    try:
        if not len(pyogrio.list_layers(labels.source)):
            return None
    except DataSourceError:
        return None
    shapes = read_shapes(labels.source)
    other = VEGETATION if of_clearing else "clearing"
    if other in shapes.fields.get("teaches", np.zeros(0)).tolist():  # a layer from the Train tab
        raise CoppiceError("labels_teach_other", name=Path(labels.source).name, purpose=other)
    kinds = _clearing_kinds(shapes, labels) if of_clearing else _kinds(shapes, labels)
    return Shapes(shapes.geometries, {LABEL_FIELD: kinds}, shapes.crs)


def label_reader(labels: Labels, shapes: Shapes | None, sheet: Sheet, grid: Grid) -> LabelReader:
    if shapes is None:
        return _mask_reader(labels, sheet, grid)
    pixels, kinds = shapes.in_pixels(grid, sheet.frame.crs), shapes.fields[LABEL_FIELD]
    thin = shapely.area(pixels) == 0
    pixels[thin] = shapely.buffer(pixels[thin], max(_POINT_METRES / grid.resolution, 0.71))
    index = shapely.STRtree(pixels)

    def read(window: Window) -> Array | None:
        near = index.query(box(window), "intersects")
        if not len(near):
            return None
        label = np.full((window.height, window.width), np.nan, np.float32)
        label[burn(pixels[near][kinds[near] == COMPLETE], window)] = 0
        label[burn(pixels[near][kinds[near] == UNCHECKED], window)] = _LIKELY
        # Largest first, so that a glade drawn inside a wood stays a glade, and a copse a copse.
        drawn = near[np.isin(kinds[near], (VEGETATION, OTHER))]
        drawn = drawn[np.argsort(-shapely.area(pixels[drawn]))]
        for run in np.split(drawn, np.flatnonzero(kinds[drawn][1:] != kinds[drawn][:-1]) + 1):
            label[burn(pixels[run], window)] = (kinds[run] == VEGETATION).any()
        return label

    return read


def _mask_reader(labels: Labels, sheet: Sheet, grid: Grid) -> LabelReader:
    mask = Mask.onto(labels.source, grid, placed=sheet.frame.placed, name=sheet.name)
    try:
        wanted = [float(value) for value in _listed(labels)]
    except ValueError:
        raise CoppiceError("not_a_mask_value", value=labels.vegetation) from None

    def read(window: Window) -> Array | None:
        if wanted:
            values = mask.values(window)
            label = np.where(np.isnan(values), np.nan, np.isin(values, wanted))
        else:
            label = mask.labels(window)
        return None if np.isnan(label).all() else label

    return read


def _kinds(shapes: Shapes, labels: Labels) -> Array:
    name, fields = Path(labels.source).name, shapes.fields
    if labels.field and labels.field not in fields:
        raise CoppiceError("no_such_field", name=name, field=labels.field, fields=", ".join(fields))
    wanted = set(_listed(labels))
    texts = {field: np.array([_text(v) for v in fields[field].tolist()], str) for field in fields}
    if labels.field:
        choices = [labels.field]
    elif wanted:
        choices = [field for field in texts if wanted & set(texts[field])]
    else:
        choices = [field for field in texts if set() < set(texts[field]) - {""} <= set(_WORDS)]
    choices = [LABEL_FIELD] if LABEL_FIELD in choices else choices
    if not len(shapes.geometries):
        raise CoppiceError("no_labels", name=name)
    if len(choices) != 1:
        raise CoppiceError("choose_field", name=name, fields=", ".join(fields) or "-")

    values = texts[choices[0]]
    present = set(values) - {""}
    if not (wanted & present if wanted else present <= set(_WORDS)):
        listed = ", ".join(sorted(present)[:12])
        raise CoppiceError("choose_values", name=name, field=choices[0], values=listed)
    if not wanted:
        return np.array([_WORDS.get(value, "") for value in values])
    kinds = [np.isin(values, list(wanted)), values == COMPLETE, values != ""]
    return np.select(kinds, [VEGETATION, COMPLETE, OTHER], "")


def _clearing_kinds(shapes: Shapes, labels: Labels) -> Array:
    """A yes or no in a layer of clearings may be about anything, so none is taken for the class."""
    if labels.field or labels.vegetation or not len(shapes.geometries):
        return _kinds(shapes, labels)
    for field in (LABEL_FIELD, "clearing", "cleared"):
        texts = [_text(value) for value in shapes.fields.get(field, np.zeros(0)).tolist()]
        if any(texts) and set(texts) <= {*_WORDS, UNCHECKED, ""}:
            return np.array([_WORDS.get(text, text) for text in texts])
    return np.full(len(shapes.geometries), VEGETATION)


def _listed(labels: Labels) -> list[str]:
    return [_text(value) for value in (labels.vegetation or "").split(",") if value.strip()]


def _text(value: object) -> str:
    text = str(value).strip().casefold().removesuffix(".0")
    return "" if value is None or text == "nan" else text
