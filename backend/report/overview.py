"""The map of the whole result, with its legend, scale bar and north arrow."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..analysis.features import FeatureTable
from ..arrays import Array
from ..contract.kinds import CHANGES, KINDS, VEGETATION
from ..contract.messages.language import say
from ..contract.results.report import LegendItem, MapBlock, NorthArrow, ScaleBar, Section
from ..contract.results.scenes import latest_well_assessed
from ..imagery.frames import WGS84, reproject
from ..imagery.grid import Grid
from ..imagery.windows import box
from .context import ReportContext
from .document import distance, length_and_unit, section
from .pictures import BORDER_COLOUR, Viewport, tint

_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 1400, 500, 1100  # the most leaves room for the findings
_NOT_ASSESSED_COLOUR = "#999999"
_MOST_NUMBERED_STANDS = 60


def overview(context: ReportContext) -> Section:
    grid = context.result.grid
    viewport = _whole_area(grid)
    date = _last_clear_date(context)
    picture = context.renderer.render(date, viewport) if context.renderer else viewport.blank()

    # Stands go under the patches, which a fine mesh of them would hide.
    drawn = _draw_mask(context, viewport, picture)
    if context.stands:
        drawn.append(_draw_stands(context.stands, viewport, picture))
    drawn += _draw_changes(context, viewport, picture)
    if context.stands and _are_numbered(context.stands):
        for number, outline in enumerate(context.stands.outlines, 1):
            viewport.label(picture, outline, number)

    block = MapBlock(
        file=context.pictures.add(picture),
        width=viewport.grid.width,
        height=viewport.grid.height,
        caption=_caption(context, viewport, date),
        extent=_extent(viewport.grid),
        crs=grid.crs.to_wkt() if grid.crs else None,
        scale_bar=_scale_bar(viewport),
        north=_north_arrow(grid),
        legend=tuple(reversed(drawn)),  # what lies on top comes first
    )
    return section(say("report_map"), [block])


def _whole_area(grid: Grid) -> Viewport:
    """As near to the grid's own shape as the page allows."""
    aspect = grid.height / grid.width
    height = round(min(max(_WIDTH * aspect, _LEAST_HEIGHT), _MOST_HEIGHT))
    width = max(min(round(height / aspect), _WIDTH), _MOST_HEIGHT)
    span = max(grid.width, grid.height * width / height)
    return Viewport.around(box(grid.window).bounds, span, (width, height), grid)


def _last_clear_date(context: ReportContext) -> str:
    if context.scenes.is_by_period:
        return context.scenes.clearest_span()[1]
    return latest_well_assessed(context.result.summary.of_kind(VEGETATION)).dates[0]


def _draw_mask(context: ReportContext, viewport: Viewport, picture: Array) -> list[LegendItem]:
    """What was not assessed, and the vegetation if there is only one date.

    A series may end in a stub of winter, so there it is the last period that was mostly assessed.
    """
    context.on_progress()
    result = context.result
    layer = context.periods[-1]
    if context.scenes.is_by_period:
        layer = latest_well_assessed(context.periods)
    mask = replace(result.mask(layer), grid=viewport.grid)
    values = mask.values(viewport.grid.window)
    on_grid = viewport.mask_of(np.array([box(result.grid.window)]))
    picture[~on_grid] = 255  # the imagery may reach beyond what was mapped

    legend = []
    if context.changes is None:
        colour = KINDS[VEGETATION].colour
        tint(picture, values == 1, colour, 0.5)
        legend.append(LegendItem(say(VEGETATION), colour))
    not_assessed = on_grid & (values != 0) & (values != 1)
    if not_assessed.any():
        tint(picture, not_assessed, _NOT_ASSESSED_COLOUR, 0.85)
        if result.summary.job.area:
            label = say("report_unseen_or_outside")
        elif layer is not context.periods[-1]:
            label = say("report_unseen_in", period=context.scenes.period_name(layer.dates[-1]))
        else:
            label = say("report_unseen_last" if context.is_series else "report_unseen")
        legend.append(LegendItem(label, _NOT_ASSESSED_COLOUR))
    return legend


def _draw_stands(stands: FeatureTable, viewport: Viewport, picture: Array) -> LegendItem:
    if _are_numbered(stands):
        viewport.border(picture, stands.outlines)
    else:
        viewport.outline(picture, stands.outlines, BORDER_COLOUR)
    return LegendItem(say("report_stand_boundary"), BORDER_COLOUR, filled=False)


def _draw_changes(context: ReportContext, viewport: Viewport, picture: Array) -> list[LegendItem]:
    if not context.changes:
        return []
    legend = []
    for kind in reversed(CHANGES):
        context.on_progress()
        if patches := context.changes.where("kind", kind):
            viewport.fill(picture, patches.outlines, KINDS[kind].colour)
            legend.append(LegendItem(say(kind), KINDS[kind].colour))
    return legend


def _are_numbered(stands: FeatureTable) -> bool:
    return len(stands) <= _MOST_NUMBERED_STANDS


def _caption(context: ReportContext, viewport: Viewport, date: str) -> str:
    if context.renderer:
        sentences = [say("report_map_caption", date=context.date_caption(date))]
    else:
        sentences = [say("report_bare_map_caption")]
    if context.stands and _are_numbered(context.stands):
        sentences.append(say("report_map_numbers"))
    if context.changes and viewport.step > 1:
        sentences.append(say("report_map_enlarges"))
    return " ".join(sentences)


def _extent(grid: Grid) -> tuple[float, ...]:
    """West, south, east and north. With no georeference, y grows downwards."""
    west, top = grid.transform @ (0, 0)
    east, bottom = grid.transform @ (grid.width, grid.height)
    return west, min(top, bottom), east, max(top, bottom)


def _scale_bar(viewport: Viewport) -> ScaleBar:
    """A round number of metres on the ground, whatever the CRS's unit."""
    longest = viewport.metres / 4
    power = 10.0 ** math.floor(math.log10(longest))
    metres = max(power * times for times in (1, 2, 5) if power * times <= longest)
    length, unit = length_and_unit(metres)
    return ScaleBar(distance(metres), length, unit, share=metres / viewport.metres)


def _north_arrow(grid: Grid) -> NorthArrow | None:
    """True north at the centre, which differs from grid north by the convergence."""
    if not grid.crs:
        return None
    centre = grid.transform @ (grid.width / 2, grid.height / 2)
    in_degrees = reproject(np.array([centre]), grid.crs, WGS84)
    here, further_north = reproject(in_degrees + np.array([(0, 0), (0, 1e-4)]), WGS84, grid.crs)
    east, north = further_north - here
    return NorthArrow(say("report_north"), round(math.degrees(math.atan2(east, north)), 1))
