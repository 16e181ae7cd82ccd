"""A vector file's shapes, and where they fall on a grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import CoppiceError
from .datasets import GDAL_ERRORS, file_name
from .frames import reproject
from .grid import Grid


@dataclass(frozen=True)
class Shapes:
    geometries: Array  # valid, flat, and of one part each
    fields: dict[str, Array]
    crs: CRS | None

    def in_pixels(self, grid: Grid, imagery_crs: CRS | None) -> Array:
        """Shapes with no CRS are in the imagery's. If projection fails, all come out empty."""
        crs = (self.crs or imagery_crs) if grid.crs else None

        def project(geometries: Array) -> Array:
            if crs != grid.crs:  # a side that is straight in one system bends in another
                geometries = shapely.segmentize(geometries, shapely.length(geometries) / 64 + 1e-9)
            return np.asarray(
                shapely.transform(
                    geometries,
                    lambda xy: np.column_stack(~grid.transform @ reproject(xy, crs, grid.crs).T),
                )
            )

        try:
            return project(self.geometries)
        except GDAL_ERRORS:
            return np.full(len(self.geometries), shapely.Polygon())


def read_shapes(path: str) -> Shapes:
    name = file_name(path)
    try:
        layers = [layer for layer, geometry in pyogrio.list_layers(path) if geometry]
        if len(layers) > 1:
            raise CoppiceError("several_layers", name=name, layers=", ".join(layers))
        meta, _, wkb, columns = pyogrio.raw.read(path, (layers or [None])[0], force_2d=True)
    except (DataSourceError, DataLayerError) as error:
        raise CoppiceError("unreadable", name=name, detail=str(error)) from error
    geometries = shapely.from_wkb([] if wkb is None else wkb, on_invalid="fix")
    geometries = shapely.make_valid(geometries, method="structure", keep_collapsed=False)
    rows = np.arange(len(geometries))
    for _ in ("collections", "their multi-part members"):
        geometries, owners = shapely.get_parts(geometries, return_index=True)
        rows = rows[owners]
    # A GeoPackage with no CRS names a placeholder, which older GDALs make out to be degrees.
    is_stated = meta["crs"] and "undefined" not in meta["crs"][:40].lower()
    fields = {field: column[rows] for field, column in zip(meta["fields"], columns, strict=True)}
    return Shapes(geometries, fields, CRS.from_user_input(meta["crs"]) if is_stated else None)
