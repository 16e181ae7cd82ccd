"""Reads a vector file's shapes and fields."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ..arrays import Array
from ..contract.errors import CoppiceError
from .datasets import file_name


@dataclass(frozen=True)
class Shapes:
    geometries: Array  # valid and flat
    fields: dict[str, Array]
    crs: CRS | None


def read_features(path: str, layer: str | None = None, is_valid: bool = False) -> Shapes:
    """A row for each feature. `path` may name its layer as QGIS does: file|layername=name.

    Geometries are repaired, unless the caller knows that each `is_valid`.
    """
    path, _, layer_in_path = path.partition("|layername=")
    try:
        layer = layer or layer_in_path or _only_layer(path)
        meta, _, wkb, columns = pyogrio.raw.read(
            path, layer, force_2d=True, datetime_as_string=True
        )
    except (DataSourceError, DataLayerError) as error:
        raise CoppiceError("unreadable", name=file_name(path), detail=str(error)) from error

    geometries = shapely.from_wkb([] if wkb is None else wkb, on_invalid="fix")
    if not is_valid:
        geometries = shapely.make_valid(geometries, method="structure", keep_collapsed=False)
    geometries[shapely.is_missing(geometries)] = shapely.Polygon()

    fields = {}
    for field, column, dtype, ogr_type in zip(
        meta["fields"], columns, meta["dtypes"], meta["ogr_types"], strict=True
    ):
        if ogr_type != "OFTBinary" and not ogr_type.endswith("List"):
            fields[field] = _with_own_type(column[: len(geometries)], dtype)
    return Shapes(geometries, fields, _stated_crs(meta["crs"]))


def read_shapes(path: str) -> Shapes:
    """A row for each part of each feature."""
    features = read_features(path)
    geometries = features.geometries
    rows = np.arange(len(geometries))
    for _ in range(2):  # a collection may hold multi-part geometries
        geometries, parents = shapely.get_parts(geometries, return_index=True)
        rows = rows[parents]
    is_kept = ~shapely.is_empty(geometries)
    fields = {name: values[rows[is_kept]] for name, values in features.fields.items()}
    return Shapes(geometries[is_kept], fields, features.crs)


def _only_layer(path: str) -> str | None:
    """The one layer that has geometries, or None if none has."""
    layers: list[str] = [name for name, geometry in pyogrio.list_layers(path) if geometry]
    if len(layers) > 1:
        raise CoppiceError("several_layers", name=file_name(path), layers=", ".join(layers))
    return layers[0] if layers else None


def _with_own_type(column: Array, dtype: str) -> Array:
    """Whole numbers with gaps are read as floats. Masking the gaps keeps them whole."""
    if column.dtype.kind == "f" and dtype.startswith(("int", "bool")):
        return np.ma.masked_array(np.nan_to_num(column).astype(dtype), np.isnan(column))
    return column


def _stated_crs(text: str | None) -> CRS | None:
    """A GeoPackage with no CRS names a placeholder, which older GDALs make out to be degrees."""
    if not text or "undefined" in text[:40].lower():
        return None
    return CRS.from_user_input(text)
