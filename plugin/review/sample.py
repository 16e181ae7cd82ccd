"""A layer's accuracy sample, whose points are labelled and saved one by one."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from qgis.core import QgsPointXY

from ...backend.contract.jobs import REFERENCE_FIELD
from ...backend.contract.results.summary import Layer
from .geopackage import open_table, shape_from_blob
from .queue import next_pending
from .verdicts import timestamp

_TABLE = "sample"


@dataclass(frozen=True)
class SamplePoint:
    row: int
    location: QgsPointXY
    label: int | None
    reviewer: str | None
    time: str | None  # a time with no label means that the reviewer could not tell

    @property
    def is_answered(self) -> bool:
        return self.label is not None or bool(self.time)


def sample_path(folder: Path, layer: Layer) -> Path:
    return folder / f"sample_{layer.patch_layer}.gpkg"


class SampleFile:
    """The sample of one layer of the result in `folder`. Its file must exist."""

    def __init__(self, folder: Path, layer: Layer) -> None:
        self.path = sample_path(folder, layer)
        self._description = f"Drawn for a map of {layer.hectares} ha in {layer.patches} patches"
        self._replaced: list[tuple[int, SamplePoint]] = []  # each answer's index and earlier point
        with open_table(self.path, _TABLE) as table:
            rows = [dict(row) for row in table.execute("SELECT * FROM {table} ORDER BY fid")]
            query = "SELECT description FROM gpkg_contents WHERE table_name = ?"
            (description,) = table.execute(query, _TABLE).fetchone()
        self.is_for_another_map = bool(description) and description != self._description
        self.points = [
            SamplePoint(
                row=row["fid"],
                location=shape_from_blob(row["geom"]).asPoint(),
                label=row.get(REFERENCE_FIELD),
                reviewer=row.get("reviewer"),
                time=row.get("time"),
            )
            for row in rows
        ]

    def record_map(self) -> None:
        """Notes which map gave its strata, so that it is known if a rerun replaces that map."""
        with open_table(self.path, _TABLE, write=True) as table:
            query = "UPDATE gpkg_contents SET description = ? WHERE table_name = ?"
            table.execute(query, self._description, _TABLE)

    def next_unanswered(self, after: int) -> int | None:
        return next_pending(after, len(self.points), lambda index: self.points[index].is_answered)

    def answer(self, index: int, label: int | None, reviewer: str) -> None:
        """Saves a point's label. None means that the reviewer can't tell."""
        before = self.points[index]
        self._save(index, replace(before, label=label, reviewer=reviewer, time=timestamp()))
        self._replaced.append((index, before))

    def can_undo(self) -> bool:
        return bool(self._replaced)

    def undo(self) -> int:
        """Takes back the last answer, and returns its point's index."""
        index, before = self._replaced[-1]
        self._save(index, before)
        self._replaced.pop()  # only once it is saved
        return index

    def _save(self, index: int, point: SamplePoint) -> None:
        with open_table(self.path, _TABLE, write=True) as table:
            table.add_text_columns(("reviewer", "time"))
            query = "UPDATE {table} SET reference = ?, reviewer = ?, time = ? WHERE fid = ?"
            table.execute(query, point.label, point.reviewer, point.time, point.row)
        self.points[index] = point
