"""The vegetation that closes an account, as a mask that stands can be measured on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import rasterio

from ..arrays import UNKNOWN
from ..contract.kinds import CLEARING, VEGETATION
from ..inference.tiles import Tiling
from ..outputs.geotiff import cloud_optimized
from .result import GriddedResult

_BLOCK = 2048


def closing_mask(
    result: GriddedResult, periods: Sequence[int], scratch: Path, on_progress: Callable[[], None]
) -> Path:
    """Each pixel as it was after the last of these periods in which its change was assessed."""
    changes, states = result.summary.of_kind(CLEARING), result.summary.of_kind(VEGETATION)[1:]
    last = periods[-1]
    is_all_compared = changes[last].assessed_hectares == states[last].assessed_hectares
    if is_all_compared and (len(periods) == 1 or not changes[last].not_assessed_hectares):
        return result.path_of(states[last])

    path, whole = scratch / f"closing_{periods[0]}_{last}.tif", result.grid.window
    with cloud_optimized(path, result.grid, whole) as write:
        for block in Tiling(whole, _BLOCK, 0).tiles(whole):
            on_progress()
            block = block.intersection(whole)
            closing = np.full((block.height, block.width), UNKNOWN, np.uint8)
            for period in periods:
                with (
                    rasterio.open(result.path_of(changes[period])) as change,
                    rasterio.open(result.path_of(states[period])) as state,
                ):
                    is_compared = change.read(1, window=block) != UNKNOWN
                    np.copyto(closing, state.read(1, window=block), where=is_compared)
            write(block, closing)
    return path
