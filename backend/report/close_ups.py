"""Dated pictures of one place, and the section that shows the largest patches so."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import shapely

from ..analysis.patch_table import Patches
from ..arrays import Array
from ..change.periods import CLEARING, REGROWTH
from ..contract.messages.language import say
from ..imagery.frames import WGS84, reproject
from ..outputs.charts import COLOURS
from .document import Block, Section, distance, paragraph, section
from .subject import Subject
from .view import View

_LOW, _TALL = (560, 360), (560, 480)
_LEAST_SPAN = 48  # of the result's pixels, so that a small patch has its surroundings
_SHOWN = {CLEARING: 6, REGROWTH: 3}


def close_up(
    subject: Subject,
    place: shapely.Geometry,
    dates: Sequence[int],
    outlines: Sequence[tuple[Array, str]],
    caption: str,
    is_stand: bool = False,
) -> Iterator[Block]:
    """`outlines` are shapes with their colour. Without imagery there is only the caption."""
    if subject.camera is None:
        yield paragraph(caption)
        return
    left, top, right, bottom = place.bounds
    size = _TALL if is_stand and len(dates) <= 2 else _LOW  # two rows must fit on a sheet
    margin = 1.15 if is_stand else 1.4
    span = max(margin * max(right - left, (bottom - top) * size[0] / size[1]), _LEAST_SPAN)
    view, pictures = View.around(place.bounds, span, size, subject.result.grid), []
    for date in dates:
        picture = subject.camera.picture(date, view)
        if is_stand:
            view.border(picture, np.array([place]))
        for shapes, colour in outlines:
            view.outline(picture, shapes, colour, 2)
        pictures.append({**subject.album.add(picture), "caption": subject.date_shown(date)})
    width = say("report_picture_width", width=distance(view.metres))
    *rows, last = (pictures[start : start + 2] for start in range(0, len(pictures), 2))
    yield from ({"type": "pictures", "pictures": row, "caption": ""} for row in rows)
    yield {"type": "pictures", "pictures": last, "caption": f"{caption} {width}"}


def largest_patches(subject: Subject) -> Iterator[Section]:
    for kind, most in _SHOWN.items():
        if not (patches := subject.ledger.patches(kind)):
            continue
        rows = np.argsort(-shapely.area(patches.outlines), kind="stable")[:most]
        blocks = [paragraph(say("report_largest_of", shown=len(rows), count=len(patches)), "small")]
        for rank, row in enumerate(rows, 1):
            outline = [(patches.outlines[[row]], COLOURS[kind])]
            caption = " ".join(_describe(subject, patches, row, rank))
            dates = dates_of(subject, patches, row)
            blocks += close_up(subject, patches.outlines[row], dates, outline, caption)
        yield section(say(f"report_largest_{kind}"), blocks)


def dates_of(subject: Subject, patches: Patches, row: int) -> list[int]:
    """Those on either side of the change, which under cloud are not its period's."""
    return [subject.dates.index(patches.columns[name][row]) for name in ("last_seen", "first_seen")]


def when(time: str) -> str:
    """The day of a verdict."""
    return time[:10] or say("report_unknown_day")


def _describe(subject: Subject, patches: Patches, row: int, rank: int) -> Iterator[str]:
    said: dict[str, Any] = {name: values[row] for name, values in patches.columns.items()}
    grid, outline = subject.result.grid, patches.outlines[row]
    yield say("report_patch", rank=rank, hectares=subject.figure(subject.hectares_of(outline)))
    if grid.crs:
        inside = grid.transform @ outline.point_on_surface().coords[0]
        longitude, latitude = reproject(np.array([inside]), grid.crs, WGS84)[0]
        yield say("report_patch_place", latitude=latitude, longitude=longitude)
    reviewer = said["reviewer"] or say("report_unnamed")
    yield say(f"report_patch_{said['verdict']}", reviewer=reviewer, time=when(said["time"]))
    for name in ("cause", "note"):
        if said[name]:
            yield say(f"report_patch_{name}", text=said[name])
