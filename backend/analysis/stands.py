"""Hectares for each stand and period. A pixel that a boundary cuts counts by its share."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import numpy as np
import rasterio
import shapely
from exactextract import exact_extract

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import Stands, StandsJob
from ..contract.kinds import CHANGES, CLEARING, KINDS, REGROWTH, VEGETATION
from ..contract.messages import Message
from ..contract.results.account import ADJUSTMENTS, NO_DATA, reasons
from ..contract.results.analysis import StandsResult
from ..contract.results.summary import Layer
from ..imagery.area import in_pixels
from ..imagery.windows import box
from ..io.datasets import file_name
from ..io.tables import MOST_ROWS
from ..io.vectors import Shapes, read_features
from .closing import closing_mask
from .export import write_tables
from .features import FeatureTable
from .result import GriddedResult
from .totals import Account, Totals

_POINT, _LINE = 0, 1  # a geometry's dimension
_ROUNDING = 0.01  # of a pixel; exactextract's shares are single precision
_BATCH = 500  # stands between two chances to cancel


def run_stands(job: StandsJob, emit: Emit) -> StandsResult:
    def on_progress(done: float) -> None:
        emit(Progress(0.9 * done, Message("measuring_stands")))

    totals = Totals.of(job.result, job.forest, emit)
    stands = read_stands(job.stands, totals.result)
    table = stand_table(totals, stands, on_progress)
    files = write_tables(Path(job.out), "stands", table, totals.result.grid, job.overwrite)
    return StandsResult(files.geopackage, files.csv, files.xlsx, len(stands), totals.layers)


def open_stands(stands: Stands) -> Shapes:
    """Reads the user's file, and refuses it unless it holds polygons, or points with a radius."""
    name = file_name(stands.source)
    features = read_features(stands.source)
    present = features.geometries[~shapely.is_empty(features.geometries)]
    dimensions = set(shapely.get_dimensions(present))
    if _LINE in dimensions or not dimensions:
        raise CoppiceError("not_stands", name=name)
    if _POINT in dimensions and stands.radius is None:
        raise CoppiceError("plots_need_radius", name=name)
    return features


def read_stands(stands: Stands, result: GriddedResult) -> FeatureTable:
    """In the result's pixels, with the user's attributes. One with no shape keeps its row."""
    grid = result.grid
    features = open_stands(stands)
    outlines = in_pixels(features, grid, grid.crs)
    is_point = shapely.get_dimensions(outlines) == _POINT
    radius = (stands.radius or 0) / grid.resolution
    outlines[is_point] = shapely.buffer(outlines[is_point], radius, quad_segs=64)
    if not shapely.intersects(outlines, box(grid.window)).any():
        raise CoppiceError("area_off_image", name=file_name(stands.source))
    if len(outlines) * len(result.periods) > MOST_ROWS:
        raise CoppiceError("too_many_rows", limit=MOST_ROWS)
    return FeatureTable(outlines, features.fields)


def stand_table(
    totals: Totals, stands: FeatureTable, on_progress: Callable[[float], None]
) -> FeatureTable:
    """A row for each stand and period, or for each stand if there is one date.

    `stand` is its place in the user's layer, from 1. An area is NaN, and not 0, where none of the
    stand was assessed. Percentages are of the whole stand. The account's columns come last.
    """
    periods = totals.result.periods
    pixel_hectares = totals.result.grid.hectares(1)
    stand_pixels = np.nan_to_num(shapely.area(stands.outlines))
    by_period = _pixels_by_period(totals, stands, stand_pixels, on_progress)

    rows = np.repeat(np.arange(len(stands)), len(periods))
    starts = np.array([period.dates[0] for period in periods], object)
    ends = np.array([period.dates[-1] for period in periods], object)
    columns = {
        "stand": rows + 1,
        "date_from": np.tile(starts, len(stands)),
        "date_to": np.tile(ends, len(stands)),
        "stand_ha": np.round(stand_pixels[rows] * pixel_hectares, 6),
    }
    divisors = np.where(stand_pixels > 0, stand_pixels, np.nan)[rows]
    for name in by_period[0]:
        pixels = np.stack([period[name] for period in by_period], axis=1).ravel().clip(0)
        columns[f"{name}_ha"] = np.round(pixels * pixel_hectares, 6)
        columns[f"{name}_percent"] = np.round(100 * pixels / divisors, 2)

    if totals.result.summary.account:
        account = _account_pixels(totals, stands, stand_pixels, by_period, lambda: on_progress(1))
        for name, pixels in account.items():
            columns[f"{name}_ha"] = np.round(pixels.ravel() * pixel_hectares, 6) + 0  # never -0.0
        columns["not_assessed_reason"] = _reasons(totals.result, stands, by_period).ravel()

    repeated = stands.take(rows)
    return FeatureTable(repeated.outlines, _with_free_names(repeated.columns, columns) | columns)


def _pixels_by_period(
    totals: Totals, stands: FeatureTable, stand_pixels: Array, on_progress: Callable[[float], None]
) -> list[dict[str, Array]]:
    """For each period, each stand's pixels by the name of their column."""
    result = totals.result
    dates, periods = result.summary.of_kind(VEGETATION), result.summary.of_kind(CLEARING)
    masks = [result.path_of(layer) for layer in (*dates, *periods)]
    found, assessed = _zonal_counts(result, masks, stands, on_progress)
    assessed = _whole_if_nearly(assessed, stand_pixels)
    vegetation = np.where(assessed > 0, found, np.nan)[: len(dates)]
    if not periods:
        return [{"vegetation": vegetation[0], "not_assessed": stand_pixels - assessed[0]}]

    by_period = []
    for number, period in enumerate(periods):
        seen = assessed[len(dates) + number]
        columns = {"vegetation_before": vegetation[number], "vegetation": vegetation[number + 1]}
        for kind, pixels in _changed_pixels(totals, period, stands).items():
            # The review may have drawn change on ground that the model could not assess.
            columns[KINDS[kind].column] = np.where((seen > 0) | (pixels > 0), pixels, np.nan)
        columns["not_assessed"] = stand_pixels - seen
        by_period.append(columns)
    return by_period


def _account_pixels(
    totals: Totals,
    stands: FeatureTable,
    stand_pixels: Array,
    by_period: Sequence[dict[str, Array]],
    on_progress: Callable[[], None],
) -> dict[str, Array]:
    """The lines of the account that `by_period` lacks, each as [stands, periods].

    A series also gets the ends of its whole span, which are the same in each period.
    """
    result, count = totals.result, len(by_period)
    spans = [[period] for period in range(count)] + [list(range(count))] * (count > 1)
    with tempfile.TemporaryDirectory() as scratch:
        masks = [closing_mask(result, span, Path(scratch), on_progress) for span in spans]
        found, assessed = _zonal_counts(result, masks, stands, lambda _: on_progress())
    closing = np.where(assessed > 0, found, np.nan).T

    # No mask holds an opening where cloud hid it, so it is the close before the mapped change.
    lines = {name: np.zeros((len(stands), count)) for name in ("mapped", *ADJUSTMENTS)}
    numbers = {period.dates: number for number, period in enumerate(result.periods)}
    for account in totals.accounts:
        if sign := {CLEARING: 1, REGROWTH: -1}.get(account.layer.kind):
            number = numbers[account.layer.dates]
            counted = np.nan_to_num(by_period[number][KINDS[account.layer.kind].column])
            for name, pixels in _way_to_counted(account, stands, counted).items():
                lines[name][:, number] += sign * pixels
    net_loss = lines.pop("mapped")
    ends = closing[:, :count]
    columns = {"opening": (ends + net_loss).clip(0), **lines, "closing": ends}
    if count > 1:
        span = {
            "span_opening": (closing[:, -1] + net_loss.sum(1)).clip(0),
            "span_closing": closing[:, -1],
            "span_not_assessed": stand_pixels - _whole_if_nearly(assessed[-1], stand_pixels),
        }
        columns |= {name: pixels[:, None].repeat(count, 1) for name, pixels in span.items()}
    return columns


def _way_to_counted(account: Account, stands: FeatureTable, counted: Array) -> dict[str, Array]:
    """Each stand's mapped pixels, and what the review and the forest's rules did to them."""
    reviewed, totals = account.reviewed, account.totals
    in_review = _overlap(stands, reviewed.counted) if totals.total_dropped else counted
    rejected = _overlap(stands, reviewed.rejected)
    mapped = _overlap(stands, reviewed.mapped) if totals.added else in_review + rejected
    return {
        "mapped": mapped,
        "outside_forest": in_review - counted,
        "rejected": rejected,
        "drawn": in_review + rejected - mapped,
    }


def _reasons(
    result: GriddedResult, stands: FeatureTable, by_period: Sequence[dict[str, Array]]
) -> Array:
    """Why ground may not have been assessed, as [stands, periods].

    A mask does not say why, so these are all the reasons that the period had.
    """
    extent = box(result.grid.window)
    may_lie_outside = ~shapely.covers(extent, stands.outlines) | bool(result.summary.job.area)
    is_off_grid = ~shapely.intersects(extent, stands.outlines)
    texts = np.full((len(stands), len(by_period)), "", object)
    for number, (layer, pixels) in enumerate(zip(result.periods, by_period, strict=True)):
        inside, outside = reasons(layer), dict.fromkeys([*reasons(layer), NO_DATA])
        for names, rows in ((inside, True), (outside, may_lie_outside), ([NO_DATA], is_off_grid)):
            texts[rows & (pixels["not_assessed"] > 0), number] = " or ".join(names)
    return texts


def _whole_if_nearly(assessed: Array, stand_pixels: Array) -> Array:
    return np.where(stand_pixels - assessed < _ROUNDING, stand_pixels, assessed)


def _changed_pixels(totals: Totals, period: Layer, stands: FeatureTable) -> dict[str, Array]:
    """The change that counts in each stand, by kind. A kind that the period lacks is 0."""
    pixels = {kind: np.zeros(len(stands)) for kind in CHANGES}
    for account in totals.accounts:
        if account.layer.dates == period.dates:
            pixels[account.layer.kind] = _overlap(stands, account.counted)
    return pixels


def _overlap(stands: FeatureTable, patches: FeatureTable) -> Array:
    """The area of patches in each stand. Unlike a mask's, it has the review's changes."""
    stand_rows, patch_rows = patches.index.query(stands.outlines, "intersects")
    shapely.prepare(stands.outlines)
    boundaries, parts = stands.outlines[stand_rows], patches.outlines[patch_rows]
    is_cut = ~shapely.covers(boundaries, parts)
    parts[is_cut] = shapely.intersection(boundaries[is_cut], parts[is_cut])
    return np.bincount(stand_rows, shapely.area(parts), len(stands))


def _zonal_counts(
    result: GriddedResult,
    masks: Sequence[Path],
    stands: FeatureTable,
    on_progress: Callable[[float], None],
) -> tuple[Array, Array]:
    """The pixels that are 1, and those that are assessed, each as [masks, stands]."""
    extent = box(result.grid.window)
    # In the index's order neighbours follow each other, and so share the raster's blocks.
    on_grid = stands.index.query(extent, "intersects")
    clipped = FeatureTable(stands.outlines[on_grid], {"row": on_grid}).clip(extent)
    rows = clipped.columns["row"]
    features = [
        {"type": "Feature", "geometry": shapely.geometry.mapping(outline)}
        for outline in result.grid.from_pixels(clipped.outlines)
    ]

    found, assessed = np.zeros((2, len(masks), len(stands)))
    for number, mask in enumerate(masks):
        with rasterio.open(mask) as file:
            for start in range(0, len(rows), _BATCH):
                on_progress((number + start / len(rows)) / len(masks))
                batch = slice(start, start + _BATCH)
                zones = exact_extract(
                    file, features[batch], ["sum", "count"], max_cells_in_memory=2**22
                )
                found[number, rows[batch]] = [zone["properties"]["sum"] for zone in zones]
                assessed[number, rows[batch]] = [zone["properties"]["count"] for zone in zones]
    return found, assessed


def _with_free_names(fields: dict[str, Array], taken: Collection[str]) -> dict[str, Array]:
    """A user's field that is named like one of ours gets an underscore, so that both are kept."""
    used = {name.casefold() for name in (*taken, "fid", "geom")}
    renamed = {}
    for name, values in fields.items():
        while name.casefold() in used:
            name += "_"
        used.add(name.casefold())
        renamed[name] = values
    return renamed
