"""A vector file's shapes, and where they fall on a grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..imagery.frames import reproject
from ..imagery.grid import Grid
from ..imagery.windows import box
from .datasets import GDAL_ERRORS, file_name


@dataclass(frozen=True)
class Shapes:
    geometries: Array  # valid and flat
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


def read_features(path: str, layer: str | None = None, is_valid: bool = False) -> Shapes:
    """A row for each feature. `path` may name its layer as QGIS does: file|layername=name."""
    path, _, named = path.partition("|layername=")
    name = file_name(path)
    try:
        layers = (
            [layer or named]
            if layer or named
            else [n for n, kind in pyogrio.list_layers(path) if kind]
        )
        if len(layers) > 1:
            raise CoppiceError("several_layers", name=name, layers=", ".join(layers))
        meta, _, wkb, columns = pyogrio.raw.read(
            path, (layers or [None])[0], force_2d=True, datetime_as_string=True
        )
    except (DataSourceError, DataLayerError) as error:
        raise CoppiceError("unreadable", name=name, detail=str(error)) from error
    geometries = shapely.from_wkb([] if wkb is None else wkb, on_invalid="fix")
    if not is_valid:
        geometries = shapely.make_valid(geometries, method="structure", keep_collapsed=False)
    geometries[shapely.is_missing(geometries)] = shapely.Polygon()
    fields = {
        field: _typed(column[: len(geometries)], kind)
        for field, column, kind, stored in zip(
            meta["fields"], columns, meta["dtypes"], meta["ogr_types"], strict=True
        )
        if stored != "OFTBinary" and not stored.endswith("List")
    }
    # A GeoPackage with no CRS names a placeholder, which older GDALs make out to be degrees.
    is_stated = meta["crs"] and "undefined" not in meta["crs"][:40].lower()
    return Shapes(geometries, fields, CRS.from_user_input(meta["crs"]) if is_stated else None)


def read_shapes(path: str) -> Shapes:
    """A row for each part of each feature."""
    features = read_features(path)
    geometries, rows = features.geometries, np.arange(len(features.geometries))
    for _ in ("collections", "their multi-part members"):
        geometries, owners = shapely.get_parts(geometries, return_index=True)
        rows = rows[owners]
    geometries, rows = (values[~shapely.is_empty(geometries)] for values in (geometries, rows))
    return Shapes(
        geometries, {name: values[rows] for name, values in features.fields.items()}, features.crs
    )


def read_polygons(path: str, grid: Grid, imagery_crs: CRS | None) -> Array:
    """Those that meet the grid, in its pixels."""
    shapes = read_shapes(path)
    is_polygon = shapely.area(shapes.geometries) > 0
    if not is_polygon.any():
        raise CoppiceError("area_has_no_polygons", name=file_name(path))
    polygons = shapes.in_pixels(grid, imagery_crs)[is_polygon]
    if not (meets := shapely.intersects(polygons, box(grid.window))).any():
        raise CoppiceError("area_off_image", name=file_name(path))
    return np.asarray(polygons[meets])


def _typed(column: Array, kind: str) -> Array:
    """Whole numbers with gaps are read as floats. Masking the gaps keeps them whole."""
    if column.dtype.kind == "f" and kind.startswith(("int", "bool")):
        return np.ma.masked_array(np.nan_to_num(column).astype(kind), np.isnan(column))
    return column
