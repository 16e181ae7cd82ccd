"""What a surveyor can do in the raster calculator: a threshold on an index, and on its change."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import rasterio
from bench import Bench, Layers
from rasterio.vrt import WarpedVRT

from coppice.backend.arrays import Array
from coppice.backend.contract.jobs import PICTURE, Image
from coppice.backend.contract.kinds import CLEARING, REGROWTH, VEGETATION
from coppice.backend.contract.results.summary import Layer
from coppice.backend.imagery.scenes import Sheet
from coppice.backend.imagery.sources import open_image
from coppice.backend.io.datasets import reading

# The least index of vegetation, and its least change: excess green for pictures, else NDVI.
_EXCESS_GREEN, _NDVI = (0.05, 0.05), (0.6, 0.15)


class IndexBench(Bench):
    """Stored values as they are, with no cloud test and no registration."""

    def map(self, *images: Path | Image, resolution: float | None = None) -> Layers:
        given = (i if isinstance(i, Image) else Image(str(i)) for i in images)
        with reading():
            sheets = [open_image(image, resolution)[0] for image in given]
        first, *later = (_index(sheet, sheets[0]) for sheet in sheets)
        least, change = _EXCESS_GREEN if sheets[0].units == PICTURE else _NDVI
        masks = {VEGETATION: first > least}
        for second in later:
            masks[CLEARING] = (first > least) & (first - second > change)
            masks[REGROWTH] = (second > least) & (second - first > change)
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
    roles = ("red", "green", "blue") if sheet.units == PICTURE else ("red", "nir")
    indexes, frame = [sheet.bands[role].index for role in roles], like.frame
    with rasterio.open(sheet.source) as file:
        if sheet.units == PICTURE:
            red, green, blue = file.read(
                indexes, out_shape=(3, frame.height, frame.width), out_dtype="float32"
            )
            return np.asarray((2 * green - red - blue) / (red + green + blue + 1e-6))
        grid = {"transform": frame.transform, "width": frame.width, "height": frame.height}
        red, nir = (WarpedVRT(file, **grid) if frame.crs else file).read(indexes).astype(float)
    return np.asarray((nir - red) / (nir + red + 1e-6))
