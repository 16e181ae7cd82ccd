"""A series at a glance: when each place changed, and the hectares of each year."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import rasterio
from rasterio.windows import Window

from ..arrays import UNKNOWN
from ..change.periods import Calendar
from ..contract.kinds import CHANGES, KINDS
from ..contract.results.summary import Layer, SeriesFiles, Year
from ..imagery.windows import overlap, within
from ..inference.tiles import Tiling
from .charts import bar_chart
from .geotiff import cloud_optimized
from .layers import LayerWriter

CHART = "hectares_by_year.svg"
_BLOCK = 2048


def write_timeline(
    writer: LayerWriter,
    layers: Sequence[Layer],
    calendar: Calendar,
    on_progress: Callable[[float], None],
) -> SeriesFiles | None:
    """From the masks that `writer` has written. It takes two periods or more."""
    if len(calendar.ends) < 3:
        return None
    rasters = {kind.name: kind.timeline.file for kind in KINDS.values() if kind.timeline}
    for kind, name in rasters.items():
        periods = [layer for layer in layers if layer.kind == kind]
        _write_change_dates(writer, periods, name, on_progress)
    labels = [calendar.labels[end] for end in calendar.ends]
    years = by_year(layers, labels, [calendar.dates[end] for end in calendar.ends])
    (writer.folder / CHART).write_text(bar_chart(years), "utf-8")
    return SeriesFiles(dates=tuple(labels), chart=CHART, years=years, **rasters)


def by_year(
    layers: Sequence[Layer], labels: Sequence[str], dates: Sequence[str | None]
) -> tuple[Year, ...]:
    """A change belongs to the year in which it was first seen. An undated image is its own year."""
    year_of = {
        label: date[:4] if date else label for label, date in zip(labels, dates, strict=True)
    }
    years = {year_of[label]: dict.fromkeys(CHANGES, 0.0) for label in labels[1:]}
    for layer in layers:
        if layer.is_change:
            hectares = years[year_of[layer.dates[-1]]]
            hectares[layer.kind] = round(hectares[layer.kind] + layer.hectares, 8)
    return tuple(Year(year, **hectares) for year, hectares in years.items())


def _write_change_dates(
    writer: LayerWriter, periods: Sequence[Layer], name: str, on_progress: Callable[[float], None]
) -> None:
    """The number of the date on which each pixel was last found changed, or 0."""
    extent = writer.area.window
    with cloud_optimized(writer.folder / name, writer.grid, extent) as write:
        for tile in Tiling(writer.grid.window, _BLOCK, 0).tiles(extent):
            block = overlap(tile, extent)
            if not block or not writer.area.touches(block):
                continue
            on_progress(1)
            in_file = Window.from_slices(*within(block, extent))
            dates = np.zeros((block.height, block.width), np.uint8)
            never_assessed = np.ones_like(dates, bool)
            for number, layer in enumerate(periods, 1):
                with rasterio.open(writer.folder / layer.path) as file:
                    mask = file.read(1, window=in_file)
                np.maximum(dates, (mask == 1) * np.uint8(number), out=dates)
                never_assessed &= mask == KINDS[layer.kind].nodata
            dates[never_assessed] = UNKNOWN
            write(block, dates)
