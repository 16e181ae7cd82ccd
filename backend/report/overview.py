"""The map of the whole result."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from rasterio.crs import CRS

from ..arrays import Array
from ..change.periods import CHANGES, VEGETATION
from ..contract.messages.language import say
from ..imagery.frames import reproject
from ..imagery.grid import Grid
from ..imagery.windows import box
from ..outputs.charts import COLOURS
from .camera import blank
from .document import Section, distance, length_and_unit, section
from .subject import Subject
from .view import BORDER, View, tint

_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 1400, 500, 1100  # the most leaves room for the findings
_VEGETATION, _UNSEEN = "#009e73", "#999999"
_MOST_NUMBERS = 60


def overview(subject: Subject) -> Iterator[Section]:
    grid, date = subject.result.grid, _last_clear_date(subject)
    shape = grid.height / grid.width
    height = round(min(max(_WIDTH * shape, _LEAST_HEIGHT), _MOST_HEIGHT))
    width = max(min(round(height / shape), _WIDTH), _MOST_HEIGHT)
    span = max(grid.width, grid.height * width / height)
    view = View.around(box(grid.window).bounds, span, (width, height), grid)
    picture = subject.camera.picture(date, view) if subject.camera else blank(view)
    legend = list(_draw(subject, view, picture))[::-1]  # what lies on top comes first
    (west, north), (east, south) = (view.grid.transform @ xy for xy in ((0, 0), (width, height)))
    words = "report_map_caption" if subject.camera else "report_bare_map_caption"
    caption = say(words, date=subject.date_shown(date))
    if subject.stands and len(subject.stands) <= _MOST_NUMBERS:
        caption += " " + say("report_map_numbers")
    if subject.changes and view.step > 1:
        caption += " " + say("report_map_enlarges")
    block = {
        "type": "map",
        **subject.album.add(picture),
        "caption": caption,
        "extent": [west, min(south, north), east, max(south, north)],
        "crs": grid.crs.to_wkt() if grid.crs else None,
        "scale_bar": _scale_bar(view),
        "north": _north(grid),
        "legend": legend,
    }
    yield section(say("report_map"), [block])


def _last_clear_date(subject: Subject) -> int:
    clear = np.array([entry["assessed_hectares"] for entry in subject.result.entries(VEGETATION)])
    return int(np.flatnonzero(clear >= 0.7 * clear.max())[-1])


def _draw(subject: Subject, view: View, picture: Array) -> Iterator[dict[str, Any]]:
    """Yields the legend's line for each thing that it draws."""
    subject.on_progress()
    mask = replace(subject.result.mask(subject.periods[-1]), grid=view.grid)
    values, inside = mask.values(view.grid.window), view.covered_by(box(subject.result.grid.window))
    picture[~inside] = 255  # the imagery may go on, but the survey does not
    if subject.changes is None:
        tint(picture, values == 1, _VEGETATION, 0.5)
        yield _key(VEGETATION, _VEGETATION)
    if (unseen := inside & (values != 0) & (values != 1)).any():
        tint(picture, unseen, _UNSEEN, 0.85)
        words = "report_unseen_last" if len(subject.periods) > 1 else "report_unseen"
        yield _key("report_unseen_or_outside" if subject.result.job.area else words, _UNSEEN)
    # Under the patches, which a fine mesh of stands would hide.
    if stands := subject.stands:
        if len(stands) <= _MOST_NUMBERS:
            view.border(picture, stands.outlines)
        else:
            view.outline(picture, stands.outlines, BORDER)
        yield _key("report_stand_boundary", BORDER, filled=False)
    if changes := subject.changes:
        for kind in reversed(CHANGES):
            subject.on_progress()
            if (rows := changes.columns["kind"] == kind).any():
                view.fill(picture, changes.outlines[rows], COLOURS[kind])
                yield _key(kind, COLOURS[kind])
    if stands and len(stands) <= _MOST_NUMBERS:
        for number, outline in enumerate(stands.outlines, 1):
            view.label(picture, outline, number)


def _key(label: str, colour: str, filled: bool = True) -> dict[str, Any]:
    return {"label": say(label), "colour": colour, "filled": filled}


def _scale_bar(view: View) -> dict[str, Any]:
    """In metres of ground, whatever the CRS's unit."""
    most = view.metres / 4
    power = 10.0 ** math.floor(math.log10(most))
    metres = max(power * times for times in (1, 2, 5) if power * times <= most)
    length, unit = length_and_unit(metres)
    return {
        "label": distance(metres),
        "length": length,
        "unit": unit,
        "share": metres / view.metres,
    }


def _north(grid: Grid) -> dict[str, Any] | None:
    """True north, which a grid's own leans away from."""
    if not grid.crs:
        return None
    degrees, centre = CRS.from_epsg(4326), grid.transform @ (grid.width / 2, grid.height / 2)
    place = reproject(np.array([centre]), grid.crs, degrees)
    here, ahead = reproject(place + np.array([(0, 0), (0, 1e-4)]), degrees, grid.crs)
    lean = math.degrees(math.atan2(*(ahead - here)))
    return {"label": say("report_north"), "degrees": round(lean, 1)}
