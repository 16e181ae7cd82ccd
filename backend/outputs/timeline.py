"""A series at a glance: when each place changed, and the hectares of each year."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from ..arrays import UNKNOWN
from ..change.periods import CHANGES, CLEARING, REGROWTH, Calendar
from ..imagery.windows import overlap, within
from ..inference.tiles import Tiling
from .charts import bar_chart
from .geotiff import cloud_optimized
from .layers import LayerWriter

_BLOCK = 2048
FILES = {
    CLEARING: "when_cleared.tif",
    REGROWTH: "when_regrown.tif",
    "chart": "hectares_by_year.svg",
}


def write_timeline(
    survey: LayerWriter,
    entries: Sequence[dict[str, Any]],
    calendar: Calendar,
    on_progress: Callable[[float], None],
) -> dict[str, Any]:
    """From the masks that `entries` name. Returns the summary's `series`."""
    for kind in (CLEARING, REGROWTH):
        _write_dates(survey, [e for e in entries if e["kind"] == kind], FILES[kind], on_progress)
    years = by_year(entries, calendar.labels, calendar.dates)
    (survey.folder / FILES["chart"]).write_text(bar_chart(years), "utf-8")
    return {"dates": calendar.labels, **FILES, "years": years}


def by_year(
    entries: Sequence[dict[str, Any]], labels: Sequence[str], dates: Sequence[str | None]
) -> list[dict[str, Any]]:
    """A change belongs to the year in which it was first seen. An undated image is its own year."""
    year_of = {
        label: date[:4] if date else label for label, date in zip(labels, dates, strict=True)
    }
    years = {year_of[label]: dict.fromkeys(CHANGES, 0.0) for label in labels[1:]}
    for entry in entries:
        if entry["kind"] in CHANGES:
            totals = years[year_of[entry["dates"][-1]]]
            totals[entry["kind"]] = round(totals[entry["kind"]] + entry["hectares"], 8)
    return [{"year": year, **totals} for year, totals in years.items()]


def _write_dates(
    survey: LayerWriter,
    entries: Sequence[dict[str, Any]],
    name: str,
    on_progress: Callable[[float], None],
) -> None:
    """The number of the date on which each pixel was last found changed, or 0."""
    whole = survey.area.window
    with cloud_optimized(survey.folder / name, survey.grid, whole) as write:
        for window in Tiling(survey.grid.window, _BLOCK, 0).tiles(whole):
            if not (block := overlap(window, whole)) or not survey.area.touches(block):
                continue
            on_progress(1)
            dates = np.zeros((block.height, block.width), np.uint8)
            unseen = np.ones_like(dates, bool)
            for number, entry in enumerate(entries, 1):
                with rasterio.open(survey.folder / entry["path"]) as file:
                    mask = file.read(1, window=Window.from_slices(*within(block, whole)))
                np.maximum(dates, (mask == 1) * np.uint8(number), out=dates)
                unseen &= mask == UNKNOWN
            dates[unseen] = UNKNOWN
            write(block, dates)
