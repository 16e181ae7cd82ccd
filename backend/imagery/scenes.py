"""Imagery as it is described before it is read: bands make a sheet, and sheets make a date."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.jobs import PICTURE
from ..contract.messages import Message
from ..io.datasets import opened
from ..io.dates import years_between
from . import frames
from .frames import Frame

MOST_DATES = 2000
_ONE_FLIGHT_YEARS = 0.25
# The most that two sheets of one scene overlap. With more, they are two looks at the same ground.
_MOST_OVERLAP_ON_ONE_DAY = 0.9
_MOST_OVERLAP_OTHERWISE = 0.2


@dataclass(frozen=True)
class Band:
    """One band of a file. Its stored values times `scale`, plus `offset`, are in the units."""

    path: str
    index: int = 1
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Sheet:
    """One raster or product, described well enough to read it."""

    name: str
    source: str
    date: str | None
    frame: Frame
    units: str
    bands: dict[str, Band]  # by role
    nodata: float | None = None  # in place of the files' own
    white: float | None = None  # the stored value of a white border
    notices: tuple[Message, ...] = ()

    @property
    def band_list(self) -> str:
        """The roles as a user would type them: in file order, where there is one file."""
        if len({band.path for band in self.bands.values()}) > 1:
            return ",".join(self.bands)
        roles = {band.index: role for role, band in self.bands.items()}
        return ",".join(roles.get(index + 1, "-") for index in range(max(roles)))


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


def gather(images: Sequence[Sequence[Sheet]]) -> list[Scene]:
    """Groups sheets into scenes, in order of date if all have one.

    `images` holds the sheets of each file or folder that the user gave.
    """
    sheets = [sheet for image in images for sheet in image]
    origins = np.array([index for index, image in enumerate(images) for _ in image])
    _check_they_line_up(sheets)
    outlines = frames.outlines([sheet.frame for sheet in sheets])
    groups = _group_by_date(sheets, origins, outlines)
    scenes = [Scene(tuple(sheets[index] for index in group)) for group in groups]

    # Unless the user or a date says that sheets belong together, they have to adjoin.
    for scene, group in zip(scenes, groups, strict=True):
        dates = {sheet.date for sheet in scene.sheets}
        is_one_image = len(set(origins[group])) == 1
        is_one_day = len(dates) == 1 and None not in dates
        if not (is_one_image or is_one_day or _adjoin(outlines[group])):
            raise CoppiceError("no_overlap", names=", ".join(sheet.name for sheet in scene.sheets))

    extents = [shapely.box(*shapely.total_bounds(outlines[group])) for group in groups]
    if not shapely.intersection_all(extents).area:
        raise CoppiceError("no_overlap", names=", ".join(scene.name for scene in scenes))
    if all(scene.date for scene in scenes):
        scenes.sort(key=lambda scene: scene.date or "")
    return scenes


def local_files(scenes: Sequence[Scene]) -> list[Path]:
    """All that the imagery is read from, short of what is on a server."""
    sheets = [sheet for scene in scenes for sheet in scene.sheets]
    names = {sheet.source for sheet in sheets}
    for path in {band.path for sheet in sheets for band in sheet.bands.values()}:
        with opened(path) as dataset:
            names.update(dataset.files)
    # QGIS saves a layer's statistics beside it whenever it likes.
    kept = (name for name in sorted(names) if "://" not in name and not name.endswith(".aux.xml"))
    return [path for path in map(Path, kept) if path.is_file()]


def _group_by_date(sheets: Sequence[Sheet], origins: Array, outlines: Array) -> list[list[int]]:
    """The indexes of each scene's sheets. `origins` numbers the image that each came from."""

    def belongs(index: int, group: list[int]) -> bool:
        sheet, first = sheets[index], sheets[group[0]]
        overlap = _greatest_overlap(outlines[index], outlines[group])
        if sheet.date and sheet.date == first.date:
            return overlap < _MOST_OVERLAP_ON_ONE_DAY
        return overlap < _MOST_OVERLAP_OTHERWISE and (
            origins[index] == origins[group[0]] or _one_flight(first, sheet)
        )

    groups: list[list[int]] = []
    for index, sheet in enumerate(sheets):
        open_groups = groups if sheet.date else groups[-1:]  # undated sheets go by their order
        group = next((group for group in reversed(open_groups) if belongs(index, group)), None)
        if group:
            group.append(index)
        elif len(groups) < MOST_DATES:
            groups.append([index])
        else:
            raise CoppiceError("too_many_dates", limit=MOST_DATES)
    return groups


def _check_they_line_up(sheets: Sequence[Sheet]) -> None:
    first = sheets[0]
    for sheet in sheets[1:]:
        a, b = first.frame, sheet.frame
        if a.placed != b.placed or (a.crs is None) != (b.crs is None):
            raise CoppiceError("partly_georeferenced", first=first.name, second=sheet.name)
        if not a.placed and (a.width, a.height) != (b.width, b.height):
            raise CoppiceError("sizes_differ", first=first.name, second=sheet.name)


def _greatest_overlap(outline: shapely.Geometry, others: Array) -> float:
    """With any of `others`, as a share of the smaller of the two."""
    smaller = np.minimum(outline.area, shapely.area(others))
    return float((shapely.area(shapely.intersection(outline, others)) / smaller).max())


def _one_flight(first: Sheet, second: Sheet) -> bool:
    if first.date and second.date:
        return years_between(first.date, second.date) < _ONE_FLIGHT_YEARS
    return first.date == second.date


def _adjoin(outlines: Array) -> bool:
    slack = shapely.length(outlines).min() / 1000
    union = shapely.union_all(shapely.buffer(outlines, slack))
    return bool(shapely.get_num_geometries(union) == 1)
