"""A result's patches, read one at a time so that their number does not matter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

from qgis.core import QgsGeometry

from ..wording import tr
from .geopackage import Table, opened, refusal, shape_of
from .result import Result

Key = tuple[str, int]  # a patch's layer and row
LARGEST = "SELECT -hectares, fid FROM {table}"
LEAST_CERTAIN = "SELECT confidence - 1e-9 * hectares, fid FROM {table}"  # then the largest
_NEAR = (
    "SELECT fid, geom FROM {index} CROSS JOIN {table} ON fid = id "
    "WHERE minx < ? AND maxx > ? AND miny < ? AND maxy > ?"
)


@dataclass(frozen=True)
class Patch:
    key: Key
    shape: QgsGeometry
    hectares: float
    confidence: float
    dates: tuple[str, ...]  # on either side of the change, which under cloud are not its period's


def in_order(result: Result, layers: Sequence[str], order: str) -> list[Key]:
    ranked: list[tuple[float, Key]] = []
    for layer in layers:
        with opened(result.folder / result.summary["patches"], layer) as table:
            ranked += [(rank, (layer, row)) for rank, row in table.run(order)]
    return [key for _, key in sorted(ranked, key=itemgetter(0))]


def read_patch(result: Result, key: Key) -> Patch:
    path = result.folder / result.summary["patches"]
    with opened(path, key[0]) as table:
        row = dict(table.run("SELECT * FROM {table} WHERE fid = ?", key[1]).fetchone() or {})
    if not row:
        raise refusal(path, tr("its patches have changed"), write=False)
    dates = tuple(value for name, value in row.items() if "_seen_" in name)
    return Patch(key, shape_of(row["geom"]), row["hectares"], row["confidence"], dates)


def near(table: Table, shape: QgsGeometry) -> Iterator[tuple[Key, QgsGeometry]]:
    box = shape.boundingBox()
    for row, blob in table.run(
        _NEAR, box.xMaximum(), box.xMinimum(), box.yMaximum(), box.yMinimum()
    ):
        yield (table.name, row), shape_of(blob)
