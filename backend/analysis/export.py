"""The patches that count, in degrees, for a GPS unit or a phone."""

from __future__ import annotations

import html
from pathlib import Path
from typing import Any

import gpxpy.gpx
import numpy as np
import pyogrio
import shapely

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import ExportJob
from ..contract.messages import Message
from ..imagery.frames import WGS84, reproject
from ..io.staging import staged_file
from .totals import Totals


def run_export(job: ExportJob, emit: Emit) -> dict[str, Any]:
    out = Path(job.out)
    if (write := _WRITERS.get(out.suffix.lower())) is None:
        raise CoppiceError("unknown_export", name=out.name)
    ledger = Totals.of(job.result, job.forest, emit)
    grid = ledger.result.grid
    if grid.crs is None:
        raise CoppiceError("export_needs_crs")
    if not ledger.accounts:
        raise CoppiceError("one_date")
    if not (patches := ledger.patches(*job.kinds)):
        raise CoppiceError("nothing_to_export")
    emit(Progress(0.5, Message("exporting")))
    patches = patches.take(np.argsort(-shapely.area(patches.outlines), kind="stable"))
    outlines = shapely.transform(
        grid.from_pixels(patches.outlines), lambda xy: reproject(xy, grid.crs, WGS84)
    )
    columns = ledger.columns(patches)
    names = [f"{kind} {rank}" for rank, kind in enumerate(columns["kind"], 1)]
    with staged_file(out, job.overwrite) as draft:
        write(draft, outlines, {"name": np.array(names, object), **columns})
    return {"path": str(out), "count": len(patches)}


def _descriptions(columns: dict[str, Array]) -> list[str]:
    fields = ("hectares", "last_seen", "first_seen", "verdict", "cause", "note")
    return [
        ", ".join(filter(None, (f"{hectares:.2f} ha", f"{first} to {last}", *said)))
        for hectares, first, last, *said in zip(*(columns[name] for name in fields), strict=True)
    ]


def _write_geojson(path: Path, outlines: Array, columns: dict[str, Array]) -> None:
    _write_with_gdal(path, outlines, columns, "GeoJSON", RFC7946="YES")


def _write_kml(path: Path, outlines: Array, columns: dict[str, Array]) -> None:
    # A globe shows a name and a description as HTML, so only those are given, and escaped.
    texts = np.array([html.escape(text) for text in _descriptions(columns)], object)
    _write_with_gdal(path, outlines, {"Name": columns["name"], "Description": texts}, "KML")


def _write_with_gdal(
    path: Path, outlines: Array, columns: dict[str, Array], driver: str, **options: str
) -> None:
    table = shapely.to_wkb(outlines), list(columns.values()), list(columns)
    pyogrio.raw.write(
        path,
        *table,
        layer="patches",
        driver=driver,
        geometry_type="Unknown",
        crs="EPSG:4326",
        layer_options=options,
    )


def _write_gpx(path: Path, outlines: Array, columns: dict[str, Array]) -> None:
    """GPX has no polygons, so each patch is a waypoint inside it, and a track around it."""
    document = gpxpy.gpx.GPX()
    document.creator = "Coppice"
    for outline, name, text in zip(outlines, columns["name"], _descriptions(columns), strict=True):
        inside = outline.point_on_surface()
        document.waypoints.append(
            gpxpy.gpx.GPXWaypoint(inside.y, inside.x, name=name, description=text)
        )
        document.tracks.append(track := gpxpy.gpx.GPXTrack(name, text))
        for part in shapely.get_parts(outline):
            points = [
                gpxpy.gpx.GPXTrackPoint(round(y, 7), round(x, 7)) for x, y in part.exterior.coords
            ]
            track.segments.append(gpxpy.gpx.GPXTrackSegment(points))
    path.write_text(document.to_xml(), "utf-8")


_WRITERS = {".gpx": _write_gpx, ".kml": _write_kml, ".geojson": _write_geojson}
