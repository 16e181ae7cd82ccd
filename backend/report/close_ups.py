"""Dated pictures of one place, and the sections that show the largest patches in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import shapely

from ..analysis.features import FeatureTable
from ..analysis.pairs import scenes_around
from ..arrays import Array
from ..contract.kinds import KINDS
from ..contract.messages.language import say
from ..contract.results.report import Block, CaptionedPicture, PicturesBlock, Section
from ..imagery.frames import WGS84, reproject
from .context import ReportContext
from .document import distance, paragraph, section
from .pictures import Viewport

_LOW, _TALL = (560, 360), (560, 480)  # a picture's width and height
_PICTURES_A_ROW = 2
_LEAST_SPAN = 48  # of the result's pixels, so that a small patch has its surroundings


def largest_patches(context: ReportContext) -> Iterator[Section]:
    """A section for each kind of change, with its largest patches before and after."""
    for kind in KINDS.values():
        patches = context.totals.patches(kind.name) if kind.close_ups else None
        if not patches:
            continue
        rows = patches.largest_first()[: kind.close_ups]
        blocks = [paragraph(say("report_largest_of", shown=len(rows), count=len(patches)), "small")]
        for rank, row in enumerate(rows, 1):
            dates = scenes_around(patches, row, context.scenes)
            outlines = [(patches.outlines[[row]], kind.colour)]
            caption = " ".join(_describe(context, patches, row, rank))
            blocks += close_up(context, patches.outlines[row], dates, outlines, caption)
        yield section(say(f"report_largest_{kind.name}"), blocks)


def close_up(
    context: ReportContext,
    place: shapely.Geometry,
    dates: Sequence[str],
    outlines: Sequence[tuple[Array, str]],
    caption: str,
    is_stand: bool = False,
) -> Iterator[Block]:
    """A picture of the place on each date. Without imagery there is only the caption.

    `outlines` are shapes to draw, with their colour.
    """
    if context.renderer is None:
        yield paragraph(caption)
        return
    # A stand's pictures are taller, unless two rows of them must fit on its sheet.
    width, height = _TALL if is_stand and len(dates) <= _PICTURES_A_ROW else _LOW
    left, top, right, bottom = place.bounds
    tightest = max(right - left, (bottom - top) * width / height)
    margin = 1.15 if is_stand else 1.4
    span = max(margin * tightest, _LEAST_SPAN)
    viewport = Viewport.around(place.bounds, span, (width, height), context.result.grid)

    pictures = []
    for date in dates:
        picture = context.renderer.render(date, viewport)
        if is_stand:
            viewport.border(picture, np.array([place]))
        for shapes, colour in outlines:
            viewport.outline(picture, shapes, colour, 2)
        file = context.pictures.add(picture)
        pictures.append(CaptionedPicture(file, width, height, context.date_caption(date)))

    while len(pictures) > _PICTURES_A_ROW:
        yield PicturesBlock(tuple(pictures[:_PICTURES_A_ROW]))
        del pictures[:_PICTURES_A_ROW]
    scale = say("report_picture_width", width=distance(viewport.metres))
    yield PicturesBlock(tuple(pictures), f"{caption} {scale}")


def day_of_verdict(time: str) -> str:
    return time[:10] or say("report_unknown_day")


def _describe(context: ReportContext, patches: FeatureTable, row: int, rank: int) -> Iterator[str]:
    """The sentences of a patch's caption: its area, its place and its verdict."""
    grid, outline = context.result.grid, patches.outlines[row]
    area = context.format_area(context.hectares_of(outline))
    yield say("report_patch", rank=rank, hectares=area)
    if grid.crs:
        inside = grid.transform @ outline.point_on_surface().coords[0]
        longitude, latitude = reproject(np.array([inside]), grid.crs, WGS84)[0]
        yield say("report_patch_place", latitude=latitude, longitude=longitude)
    columns = patches.columns
    reviewer = columns["reviewer"][row] or say("report_unnamed")
    day = day_of_verdict(columns["time"][row])
    yield say(f"report_patch_{columns['verdict'][row]}", reviewer=reviewer, time=day)
    for name in ("cause", "note"):
        if text := columns[name][row]:
            yield say(f"report_patch_{name}", text=text)
