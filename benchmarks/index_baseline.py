"""What a surveyor can do in the raster calculator: a threshold on excess green, and its change."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import rasterio
from bench import Bench, Layers

from coppice.backend.arrays import Array
from coppice.backend.contract.jobs import Image
from coppice.backend.contract.kinds import CLEARING, REGROWTH, VEGETATION
from coppice.backend.contract.results.summary import Layer
from coppice.backend.imagery.scenes import Sheet
from coppice.backend.imagery.sources import open_image
from coppice.backend.io.datasets import reading

_LEAST, _LEAST_CHANGE = 0.05, 0.05  # of excess green


class IndexBench(Bench):
    """For pictures: stored values as they are, with no registration."""

    def map(self, *images: Path | Image, resolution: float | None = None) -> Layers:
        given = (i if isinstance(i, Image) else Image(str(i)) for i in images)
        with reading():
            sheets = [open_image(image, resolution)[0] for image in given]
        first, *later = (_index(sheet, sheets[0]) for sheet in sheets)
        masks = {VEGETATION: first > _LEAST}
        for second in later:
            masks[CLEARING] = (first > _LEAST) & (first - second > _LEAST_CHANGE)
            masks[REGROWTH] = (second > _LEAST) & (second - first > _LEAST_CHANGE)
        return {kind: self._saved(kind, mask, sheets[0]) for kind, mask in masks.items()}

    def _saved(self, kind: str, mask: Array, sheet: Sheet) -> Layer:
        (self.scratch / "out").mkdir(exist_ok=True)
        path, frame = self.scratch / "out" / f"{kind}.tif", sheet.frame
        place = {"crs": frame.crs, "transform": frame.transform, "dtype": "uint8"}
        with rasterio.open(path, "w", "GTiff", frame.width, frame.height, 1, **place) as file:
            file.write(mask.view(np.uint8), 1)
        pixel_hectares = frame.resolution**2 / 10_000
        return Layer(
            kind=kind,
            path=path.name,
            confidence="",
            dates=(),
            hectares=float(mask.sum() * pixel_hectares),
            assessed_hectares=mask.size * pixel_hectares,
            not_assessed_hectares=0,
            obscured_hectares=0,
            patches=0,
            patch_layer="",
        )


def _index(sheet: Sheet, like: Sheet) -> Array:
    indexes = [sheet.bands[role].index for role in ("red", "green", "blue")]
    shape = 3, like.frame.height, like.frame.width
    with rasterio.open(sheet.source) as file:
        red, green, blue = file.read(indexes, out_shape=shape, out_dtype="float32")
    return np.asarray((2 * green - red - blue) / (red + green + blue + 1e-6))
