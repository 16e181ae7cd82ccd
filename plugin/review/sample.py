"""A sample's points, whose labels are saved one by one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from qgis.core import QgsPointXY

from ...backend.contract.jobs import REFERENCE_FIELD
from .geopackage import opened, shape_of
from .result import Entry, Result
from .verdicts import now

_TABLE = "sample"


@dataclass(frozen=True)
class Point:
    row: int
    place: QgsPointXY
    label: int | None
    reviewer: str | None
    time: str | None  # with no label, someone looked and could not tell

    @property
    def is_answered(self) -> bool:
        return self.label is not None or bool(self.time)


def sample_path(result: Result, entry: Entry) -> Path:
    return result.folder / f"sample_{entry['patch_layer']}.gpkg"


class Sample:
    def __init__(self, result: Result, entry: Entry) -> None:
        self.path = sample_path(result, entry)
        self._map = f"Drawn for a map of {entry['hectares']} ha in {entry['patches']} patches"
        self.earlier: list[tuple[int, Point]] = []  # what each answer replaced, for Undo
        with opened(self.path, _TABLE) as table:
            rows = map(dict, table.run("SELECT * FROM {table} ORDER BY fid").fetchall())
            query = "SELECT description FROM gpkg_contents WHERE table_name = ?"
            (drawn_for,) = table.run(query, _TABLE).fetchone()
        self.is_for_another_map = bool(drawn_for) and drawn_for != self._map
        self.points = [
            Point(
                row["fid"],
                shape_of(row["geom"]).asPoint(),
                *map(row.get, (REFERENCE_FIELD, "reviewer", "time")),
            )
            for row in rows
        ]

    def note_map(self) -> None:
        """So that it is known if a rerun replaces the map whose classes were its strata."""
        with opened(self.path, _TABLE, write=True) as table:
            query = "UPDATE gpkg_contents SET description = ? WHERE table_name = ?"
            table.run(query, self._map, _TABLE)

    def answer(self, index: int, label: int | None, reviewer: str) -> None:
        before = self.points[index]
        self._save(index, replace(before, label=label, reviewer=reviewer, time=now()))
        self.earlier.append((index, before))

    def undo(self) -> int:
        """Gives the point's index."""
        self._save(*self.earlier[-1])
        return self.earlier.pop()[0]

    def _save(self, index: int, point: Point) -> None:
        with opened(self.path, _TABLE, write=True) as table:
            table.add_texts(("reviewer", "time"))
            query = "UPDATE {table} SET reference = ?, reviewer = ?, time = ? WHERE fid = ?"
            table.run(query, point.label, point.reviewer, point.time, point.row)
        self.points[index] = point
