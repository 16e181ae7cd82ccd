"""Sheets gathered into dates, in order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.jobs import PICTURE
from ..io.dates import years_between
from . import frames
from .sheet import Sheet

MOST_DATES = 200
_ONE_FLIGHT_YEARS = 0.25


@dataclass(frozen=True)
class Scene:
    """One date. Where its sheets overlap, the first that has a clear pixel gives it."""

    sheets: tuple[Sheet, ...]

    @property
    def name(self) -> str:
        return self.sheets[0].name

    @property
    def date(self) -> str | None:
        return min((sheet.date for sheet in self.sheets if sheet.date), default=None)

    @property
    def resolution(self) -> float:
        return max(sheet.frame.resolution for sheet in self.sheets)

    @property
    def roles(self) -> set[str]:
        return set.intersection(*(set(sheet.bands) for sheet in self.sheets))

    @property
    def shown(self) -> tuple[list[str], float]:
        """The bands to show as red, green and blue, and the value to show as white."""
        roles: list[str] = [
            role if role in self.roles else "green" for role in ("red", "green", "blue")
        ]
        return roles, 1.0 if self.sheets[0].units == PICTURE else 0.15


def gather(images: Sequence[Sequence[Sheet]], most: int = MOST_DATES) -> list[Scene]:
    """`images` holds the sheets of each file or folder that the user gave."""
    sheets = [sheet for image in images for sheet in image]
    origins = np.array([index for index, image in enumerate(images) for _ in image])
    _check_they_line_up(sheets)
    outlines = frames.outlines([sheet.frame for sheet in sheets])

    groups: list[list[int]] = []
    for index, sheet in enumerate(sheets):
        for group in reversed(groups if sheet.date else groups[-1:]):
            first = sheets[group[0]]
            shared = _most_shared(outlines[index], outlines[group])
            if sheet.date and sheet.date == first.date:
                fits = shared < 0.9
            else:
                fits = shared < 0.2 and (
                    origins[index] == origins[group[0]] or _one_flight(first, sheet)
                )
            if fits:
                group.append(index)
                break
        else:
            groups.append([index])
            if len(groups) > most:
                raise CoppiceError("too_many_dates", limit=most)

    for group in groups:
        dates = {sheets[index].date for index in group}
        is_stated = len(set(origins[group])) == 1 or (len(dates) == 1 and None not in dates)
        if not is_stated and not _adjoin(outlines[group]):
            raise CoppiceError("no_overlap", names=", ".join(sheets[index].name for index in group))
    scenes = [Scene(tuple(sheets[index] for index in group)) for group in groups]
    extents = (shapely.box(*shapely.total_bounds(outlines[group])) for group in groups)
    if not shapely.intersection_all(list(extents)).area:
        raise CoppiceError("no_overlap", names=", ".join(scene.name for scene in scenes))
    return sorted(scenes, key=lambda s: s.date or "") if all(s.date for s in scenes) else scenes


def _check_they_line_up(sheets: Sequence[Sheet]) -> None:
    first = sheets[0]
    for sheet in sheets[1:]:
        a, b = first.frame, sheet.frame
        if a.placed != b.placed or (a.crs is None) != (b.crs is None):
            raise CoppiceError("partly_georeferenced", first=first.name, second=sheet.name)
        if not a.placed and (a.width, a.height) != (b.width, b.height):
            raise CoppiceError("sizes_differ", first=first.name, second=sheet.name)


def _most_shared(outline: shapely.Geometry, others: Array) -> float:
    smaller = np.minimum(outline.area, shapely.area(others))
    return float((shapely.area(shapely.intersection(outline, others)) / smaller).max())


def _one_flight(first: Sheet, second: Sheet) -> bool:
    if first.date and second.date:
        return years_between(first.date, second.date) < _ONE_FLIGHT_YEARS
    return first.date == second.date


def _adjoin(outlines: Array) -> bool:
    slack = shapely.length(outlines).min() / 1000
    return bool(shapely.get_num_geometries(shapely.union_all(shapely.buffer(outlines, slack))) == 1)
