"""Reads labelled points from a vector layer, a GPX file's waypoints or a table of plots."""

from __future__ import annotations

from pathlib import Path

import shapely
from rasterio.crs import CRS
from rasterio.errors import CRSError

from ..errors import CoppiceError
from ..events import Emit
from ..imagery.datasets import file_name
from ..imagery.vectors import read_features
from ..jobs import EstimateJob
from .plot_table import read_plot_table
from .plots import Plots, find_field, labelled


def read_points(job: EstimateJob, map_crs: CRS | None, emit: Emit) -> Plots:
    try:
        crs = CRS.from_user_input(job.crs) if job.crs else None
    except (CRSError, ValueError) as error:
        raise CoppiceError("unknown_points_crs", crs=job.crs) from error
    suffix = Path(job.points).suffix.lower()
    if suffix in (".csv", ".tsv", ".txt"):
        return read_plot_table(Path(job.points), job.field, crs, map_crs, emit)
    return _read_layer(job.points, "waypoints" if suffix == ".gpx" else None, job.field, crs)


def _read_layer(path: str, layer: str | None, field: str, crs: CRS | None) -> Plots:
    name, features = file_name(path), read_features(path, layer)
    if not (shapely.get_num_coordinates(features.geometries) == 1).any():
        raise CoppiceError("not_points", name=name)
    column = list(features.fields.values())[find_field(field, list(features.fields), name)]
    labels = ["" if value is None else str(value) for value in column.tolist()]
    kept = labelled(labels, name, field)
    for number in kept:
        if shapely.get_num_coordinates(features.geometries[number]) != 1:
            raise CoppiceError("not_one_point", name=name, row=number + 1)
    return Plots(
        name,
        shapely.get_coordinates(features.geometries[kept]),
        features.crs or crs,
        [labels[number] for number in kept],
        [number + 1 for number in kept],
        len(labels) - len(kept),
    )
