"""Real imagery, saved again in other forms, and ways to map it."""

import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import rasterio.warp
import shapely
from affine import Affine

from coppice.backend.contract.events import Done, Failed
from coppice.backend.contract.jobs import Image, MapJob
from coppice.backend.runner import run

ROOT = Path(__file__).resolve().parents[2]
SAMPLE = ROOT / "resources/sample"
BEFORE, AFTER = SAMPLE / "2018-07-01.tif", SAMPLE / "2019-07-01.tif"
CLI = [sys.executable, "-m", "coppice.backend.cli"]


@dataclass(frozen=True)
class Raster:
    values: np.ndarray
    crs: object = "EPSG:32635"
    transform: Affine = Affine(0.5, 0, 500_000, 0, -0.5, 5_000_000)  # noqa: RUF009
    names: tuple | None = None
    nodata: float | None = None

    @classmethod
    def open(cls, path):
        with rasterio.open(path) as file:
            return cls(file.read(), file.crs, file.transform, file.descriptions, file.nodata)

    def but(self, **changes):
        return replace(self, **changes)

    def bands(self, *indexes, names=None):
        return self.but(values=self.values[list(indexes)], names=names)

    def crop(self, left, top, right, bottom):
        transform = self.transform @ Affine.translation(left, top)
        return self.but(values=self.values[:, top:bottom, left:right], transform=transform)

    def bordered(self, value, width=30):
        values = np.pad(self.values, ((0, 0), (width, width), (width, 0)), constant_values=value)
        return self.but(
            values=values, transform=self.transform @ Affine.translation(-width, -width)
        )

    def warped(self, crs, transform=None, shape=None):
        if transform is None:
            height, width = self.values.shape[1:]
            bounds = rasterio.transform.array_bounds(height, width, self.transform)
            transform, *size = rasterio.warp.calculate_default_transform(
                self.crs, crs, width, height, *bounds
            )
            shape = size[::-1]
        values = np.zeros((len(self.values), *shape), self.values.dtype)
        rasterio.warp.reproject(
            self.values,
            values,
            src_transform=self.transform,
            src_crs=self.crs,
            dst_transform=transform,
            dst_crs=crs,
        )
        return self.but(values=values, crs=crs, transform=transform, nodata=0)

    def save(self, path, driver="GTiff", scale=None, offset=0, colours=None, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        count, height, width = self.values.shape
        place = {"crs": self.crs, "transform": self.transform, "nodata": self.nodata}
        with rasterio.open(
            path, "w", driver, width, height, count, dtype=self.values.dtype, **place, **options
        ) as file:
            if colours:
                file.colorinterp = [rasterio.enums.ColorInterp[name] for name in colours]
            file.write(self.values)
            if self.names:
                file.descriptions = self.names
            if scale:
                file.scales, file.offsets = [scale] * count, [offset] * count
        return path


def enlarged(path, rows, columns):
    """The image, mirrored until it is this large."""
    raster = Raster.open(path)
    mirrored = np.pad(raster.values, ((0, 0), (0, rows), (0, columns)), "symmetric")
    return raster.but(values=mirrored[:, :rows, :columns])


def picture(rows=200, columns=260):
    """8-bit RGB with the sample's texture, for tests of the read path and not of the model."""
    rgb = enlarged(AFTER, rows, columns).values[[2, 1, 0]]
    return Raster((rgb / 5).clip(3, 250).astype("uint8"))


def save_area(path, geometries, crs, layer=None):
    wkb = shapely.to_wkb(np.array(geometries))
    pyogrio.raw.write(path, wkb, [], [], geometry_type="Unknown", crs=str(crs), layer=layer)
    return str(path)


def outcome(out, *images, **settings):
    images = tuple(i if isinstance(i, Image) else Image(str(i)) for i in images)
    return run(MapJob(images, str(out), **settings), lambda event: None)


def mapped(out, *images, **settings):
    result = outcome(out, *images, **settings)
    assert isinstance(result, Done), str(result.message)
    return result.result


def refusal(out, *images, **settings):
    """The message's id, once it has been seen to format."""
    result = outcome(out, *images, **settings)
    assert isinstance(result, Failed)
    assert "{" not in str(result.message).replace(str(result.message.args.get("detail")), "")
    return result.message.id


def layer(summary, kind):
    return next(entry for entry in summary["layers"] if entry["kind"] == kind)


def mask(out, summary, kind):
    return Raster.open(out / layer(summary, kind)["path"]).values[0]


def command(*arguments, **options):
    return subprocess.run([*CLI, *map(str, arguments)], capture_output=True, text=True, **options)
