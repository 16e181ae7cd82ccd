"""Labelled points, whatever file they came from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import CoppiceError

_NO_LABEL = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_MOST_LISTED = 5


@dataclass(frozen=True)
class Plots:
    name: str  # of the file
    places: Array  # [n, 2], east then north
    crs: CRS | None  # None for the map's
    labels: list[str]
    rows: list[int]  # each one's line in a text file, or its place in a layer, from 1
    unlabelled: int  # how many more the file holds

    def listed(self, chosen: Array) -> dict[str, Any]:
        """The arguments of a message about some of the points."""
        rows = [str(row) for row in np.array(self.rows)[chosen]]
        shown = rows[:_MOST_LISTED] + ["..."] * (len(rows) > _MOST_LISTED)
        return {"name": self.name, "count": len(rows), "rows": ", ".join(shown)}


def labelled(labels: Sequence[str], name: str, field: str) -> list[int]:
    """Where the labels are that say something."""
    found = [n for n, label in enumerate(labels) if label.strip().casefold() not in _NO_LABEL]
    if not found:
        raise CoppiceError("no_point_labelled", name=name, field=field)
    return found


def fields_named(field: str, fields: Sequence[str]) -> list[int]:
    """Case and spacing count only where they tell two fields apart."""

    def plain(text: str) -> str:
        return "".join(text.casefold().replace("_", " ").split())

    exact = [n for n, name in enumerate(fields) if name == field]
    return exact or [n for n, name in enumerate(fields) if plain(name) == plain(field)]


def find_field(field: str, fields: Sequence[str], name: str) -> int:
    found = fields_named(field, fields)
    if not found:
        choices = ", ".join(filter(None, fields))
        raise CoppiceError("no_class_field", name=name, field=field, fields=choices)
    if len(found) > 1:
        raise CoppiceError("columns_alike", name=name, columns=", ".join(fields[n] for n in found))
    return found[0]
