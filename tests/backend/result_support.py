"""A result whose layers are drawn by the test, and shapes over it. One pixel is 0.01 ha."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from support import AFTER, Raster

from coppice.backend.analysis.result import GriddedResult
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
    shutil.copytree(mapped, folder)
    (folder / "patches.gpkg").unlink()
    with reading():
        result = GriddedResult.open(folder)
    summary = json.loads((folder / "summary.json").read_bytes())
    whole, dates = result.grid.window, ["2018-07-01", "2019-07-01"]
    writer = LayerWriter(
        folder,
        result.grid,
        Area(whole),
        [whole],
        1,
        lambda f, blocks: (f(b) for b in blocks),
        dates,
    )
    masks = iter([before, before & ~cleared, cleared])
    for number, entry in enumerate(summary["layers"]):
        values = np.where(next(masks, np.zeros_like(before)), 90, 0).astype("uint8")
        if hidden is not None and number:
            values[hidden] = 254
        layer = LayerPlan(entry["kind"], (), tuple(entry["dates"]), entry["patch_layer"])
        (written,) = writer.write([layer], lambda plane, window, v=values: v, lambda done: None)
        entry.update(encode(written))
    (folder / "summary.json").write_text(json.dumps(summary))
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
    """Each verdict is its word and its shape."""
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
