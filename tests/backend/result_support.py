"""A result whose layers are drawn by the test, and shapes over it. One pixel is 0.01 ha."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from support import AFTER, Raster

from coppice.backend.analysis.result import GriddedResult
from coppice.backend.arrays import OBSCURED
from coppice.backend.change.history import DATE_BITS
from coppice.backend.change.periods import LayerPlan
from coppice.backend.contract.codec import encode
from coppice.backend.contract.events import Done
from coppice.backend.imagery.area import Area
from coppice.backend.io.datasets import reading
from coppice.backend.outputs.layers import LayerWriter
from coppice.backend.runner import run

GRID = Raster.open(AFTER)
CLEARING = "clearing_2018-07-01_2019-07-01"


def redrawn(mapped, folder, before, cleared, hidden=None):
    """A copy of the Romanian pair's result, with these masks in place of its own."""
    states = [90 * before, 90 * (before & ~cleared)]
    changes = {"clearing": [90 * cleared]}
    if hidden is not None:
        states[1] = np.where(hidden, OBSCURED, states[1])
    return repainted(mapped, folder, states, changes)


def repainted(mapped, folder, states, changes):
    """A copy of a result, written again from these confidences: a plane for each date, and by
    kind one for each period. A change is not assessed where its closing date is not, or where no
    earlier date is.
    """
    shutil.copytree(mapped, folder)
    (folder / "patches.gpkg").unlink()
    with reading():
        result = GriddedResult.open(folder)
    whole, dates = result.grid.window, result.dates
    hidden = [np.where(state > 100, state, 0) for state in states]
    plans, planes = [], []
    for layer in result.summary.layers:
        number = dates.index(layer.dates[0])
        plans.append(LayerPlan(layer.kind, number, layer.dates, layer.patch_layer))
        plane = states[number]
        if layer.is_change:
            plane = changes[layer.kind][number] if layer.kind in changes else 0 * plane
            plane = np.max([plane, hidden[number + 1], np.min(hidden[: number + 1], 0)], 0)
        planes.append(plane)
    for plan in plans[len(dates) :]:  # each patch has its period's dates
        code = plan.number << DATE_BITS | plan.number + 1
        planes += [np.full((100, 100), code >> 8 * byte & 255) for byte in range(3)]

    def in_order(function, blocks):
        return (function(block) for block in blocks)

    writer = LayerWriter(folder, result.grid, Area(whole), [whole], 1, in_order, dates)
    layers, account = writer.write(
        plans, lambda plane, window: planes[plane].astype("uint8"), lambda done: None
    )
    summary = replace(result.summary, layers=tuple(layers), account=account)
    (folder / "summary.json").write_text(json.dumps(encode(summary)))
    return str(folder)


def squares(*bounds):
    """A mask, from (left, top, right, bottom) in pixels."""
    mask = np.zeros((100, 100), bool)
    for left, top, right, bottom in bounds:
        mask[top:bottom, left:right] = True
    return mask


def save(path, shapes, table=None, **fields):
    """`shapes` are in pixels, each a geometry or its bounds."""
    shapes = [shapely.box(*shape) if isinstance(shape, tuple) else shape for shape in shapes]
    placed = shapely.transform(
        np.array(shapes, object), lambda xy: np.column_stack(GRID.transform @ xy.T)
    )
    columns = [np.array(v, object if isinstance(v[0], str) else None) for v in fields.values()]
    pyogrio.raw.write(
        path,
        shapely.to_wkb(placed),
        columns,
        list(fields),
        layer=table,
        geometry_type="Unknown",
        crs=GRID.crs.to_wkt(),
    )
    return str(path)


def save_review(result, *verdicts, layer=CLEARING, note=""):
    """Each verdict is its word and its shape. `layer` is that of all, or a list of each one's."""
    words, shapes = zip(*verdicts, strict=True)
    same = {
        "format": 1,
        "layer": layer,
        "cause": "",
        "note": note,
        "reviewer": "A",
        "time": "2027-01-01",
    }
    fields = {name: [value] * len(words) for name, value in same.items()}
    if isinstance(layer, list):
        fields["layer"] = layer
    save(Path(result, "review.gpkg"), shapes, "verdicts", verdict=words, **fields)


def finish(job):
    outcome = run(job, lambda event: None)
    assert isinstance(outcome, Done), str(outcome.message)
    return outcome.result


def refused(job):
    message = run(job, lambda event: None).message
    assert str(message)
    return message.id


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
