"""Patches as files for other programs: tables for the office, and outlines for a GPS or a phone."""

from __future__ import annotations

import html
from pathlib import Path
from typing import NamedTuple

import gpxpy.gpx
import numpy as np
import pyogrio
import shapely

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import ExportJob
from ..contract.messages import Message
from ..contract.results.analysis import ExportResult
from ..imagery.frames import WGS84, reproject
from ..imagery.grid import Grid
from ..io.staging import staged_file
from ..io.tables import rows_of, write_csv, write_workbook
from ..outputs.geopackage import write_table
from .features import FeatureTable
from .totals import Totals

_TABLE_SUFFIXES = ".gpkg", ".csv", ".xlsx"
_GPX_DECIMALS = 7  # of a degree: about a centimetre


class TableFiles(NamedTuple):
    geopackage: str
    csv: str
    xlsx: str


def run_export(job: ExportJob, emit: Emit) -> ExportResult:
    """Writes the patches that count in degrees, named by kind and rank from the largest."""
    out = Path(job.out)
    write = _WRITERS.get(out.suffix.lower())
    if write is None:
        raise CoppiceError("unknown_export", name=out.name)
    totals = Totals.of(job.result, job.forest, emit)
    grid = totals.result.grid
    if grid.crs is None:
        raise CoppiceError("export_needs_crs")
    if not totals.accounts:
        raise CoppiceError("one_date")
    patches = totals.patches(*job.kinds)
    if not patches:
        raise CoppiceError("nothing_to_export")

    emit(Progress(0.5, Message("exporting")))
    patches = totals.with_hectares(patches.take(patches.largest_first()))
    placed = grid.from_pixels(patches.outlines)
    outlines = shapely.transform(placed, lambda xy: reproject(xy, grid.crs, WGS84))
    names = [f"{kind} {rank}" for rank, kind in enumerate(patches.columns["kind"], 1)]
    with staged_file(out, job.overwrite) as draft:
        write(draft, outlines, {"name": np.array(names, object), **patches.columns})
    return ExportResult(str(out), len(patches))


def write_tables(
    out: Path, name: str, table: FeatureTable, grid: Grid, overwrite: bool
) -> TableFiles:
    """Writes one table as a GeoPackage, a CSV file and a workbook, all named after `out`."""
    stem = out.stem if out.suffix.lower() in _TABLE_SUFFIXES else out.name
    geopackage, csv, xlsx = (out.with_name(stem + suffix) for suffix in _TABLE_SUFFIXES)
    with (
        staged_file(geopackage, overwrite) as geopackage_draft,
        staged_file(csv, overwrite) as csv_draft,
        staged_file(xlsx, overwrite) as xlsx_draft,
    ):
        write_table(
            geopackage_draft, name, table.outlines, table.columns, grid, shape="MultiPolygon"
        )
        write_csv(csv_draft, rows_of(table.columns))
        write_workbook(xlsx_draft, name, table.columns)
    return TableFiles(str(geopackage), str(csv), str(xlsx))


def _write_geojson(path: Path, outlines: Array, columns: dict[str, Array]) -> None:
    _write_with_gdal(path, outlines, columns, "GeoJSON", RFC7946="YES")


def _write_kml(path: Path, outlines: Array, columns: dict[str, Array]) -> None:
    # Google Earth shows a name and a description as HTML, so only those are given, and escaped.
    texts = np.array([html.escape(text) for text in _descriptions(columns)], object)
    _write_with_gdal(path, outlines, {"Name": columns["name"], "Description": texts}, "KML")


def _write_gpx(path: Path, outlines: Array, columns: dict[str, Array]) -> None:
    """GPX has no polygons, so each patch is a waypoint inside it, and a track around it."""
    document = gpxpy.gpx.GPX()
    document.creator = "Coppice"
    for outline, name, text in zip(outlines, columns["name"], _descriptions(columns), strict=True):
        inside = outline.point_on_surface()
        waypoint = gpxpy.gpx.GPXWaypoint(inside.y, inside.x, name=name, description=text)
        document.waypoints.append(waypoint)
        track = gpxpy.gpx.GPXTrack(name, text)
        track.segments = [_gpx_segment(part) for part in shapely.get_parts(outline)]
        document.tracks.append(track)
    path.write_text(document.to_xml(), "utf-8")


_WRITERS = {".gpx": _write_gpx, ".kml": _write_kml, ".geojson": _write_geojson}


def _gpx_segment(polygon: shapely.Polygon) -> gpxpy.gpx.GPXTrackSegment:
    points = [
        gpxpy.gpx.GPXTrackPoint(round(latitude, _GPX_DECIMALS), round(longitude, _GPX_DECIMALS))
        for longitude, latitude in polygon.exterior.coords
    ]
    return gpxpy.gpx.GPXTrackSegment(points)


def _write_with_gdal(
    path: Path, outlines: Array, columns: dict[str, Array], driver: str, **options: str
) -> None:
    pyogrio.raw.write(
        path,
        shapely.to_wkb(outlines),
        list(columns.values()),
        list(columns),
        layer="patches",
        driver=driver,
        geometry_type="Unknown",
        crs="EPSG:4326",
        layer_options=options,
    )


def _descriptions(columns: dict[str, Array]) -> list[str]:
    """A line for each patch, for the formats that have no attributes."""
    descriptions = []
    for row, hectares in enumerate(columns["hectares"]):
        period = f"{columns['last_seen'][row]} to {columns['first_seen'][row]}"
        remarks = [columns[name][row] for name in ("verdict", "cause", "note")]
        descriptions.append(", ".join([f"{hectares:.2f} ha", period, *filter(None, remarks)]))
    return descriptions
