"""A layer's patches, split by the verdicts of its review."""

from __future__ import annotations

import functools
import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.kinds import KINDS
from ..contract.results.summary import Layer
from ..contract.review import (
    ACCEPTED,
    REJECTED,
    REVIEW_FILE,
    UNCHECKED,
    StoredReview,
    Verdict,
    read_review,
    standing_parts,
)
from ..imagery.area import in_pixels
from ..imagery.grid import Grid
from ..imagery.windows import box
from ..io.vectors import Shapes, read_features
from .features import FeatureTable, concatenate, cut
from .result import GriddedResult

_REVIEWER_FIELDS = "cause", "note", "reviewer", "time"
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # which no XML file may hold


@dataclass(frozen=True)
class ReviewedPatches:
    """Each table has `patch` (its row in the result, or 0 if it was drawn), `last_seen`,
    `first_seen`, `confidence`, `verdict`, `cause`, `note`, `reviewer` and `time`.
    """

    mapped: FeatureTable
    accepted: FeatureTable  # with what was drawn or reshaped
    rejected: FeatureTable  # only what was mapped
    unchecked: FeatureTable

    @property
    def counted(self) -> FeatureTable:
        return concatenate([self.accepted, self.unchecked])


class ShapelyOverlay:
    """The contract's `Overlay`, for shapes in a grid's pixels."""

    def area(self, shape: shapely.Geometry) -> float:
        return float(shape.area)

    def difference(
        self, shape: shapely.Geometry, others: Sequence[shapely.Geometry]
    ) -> shapely.Geometry:
        if shapely.covers(others, shape).any():  # the usual case: a patch that was judged again
            return shapely.Polygon()
        _, outside = cut(shape, others)
        return shapely.Polygon() if outside is None else outside


def read_verdicts(result: GriddedResult) -> list[Verdict[shapely.Geometry]]:
    """Those that accept or reject, earliest first, in the result's pixels."""
    path = result.folder / REVIEW_FILE
    if not path.exists():
        return []
    try:
        stored = read_review(path)
    except (sqlite3.Error, OSError) as error:
        raise CoppiceError("unreadable", name=path.name, detail=str(error)) from error
    if not stored.has_all_fields:
        raise CoppiceError("not_a_review", path=str(path))

    verdicts = [verdict for verdict in stored.verdicts if verdict.is_decided]
    shapes = Shapes(_geometries(verdicts), {}, _crs(stored))
    outlines = _snapped(in_pixels(shapes, result.grid, result.grid.crs))
    return [
        verdict.with_shape(outline) for verdict, outline in zip(verdicts, outlines, strict=True)
    ]


def apply_review(
    result: GriddedResult, layer: Layer, verdicts: Sequence[Verdict[shapely.Geometry]]
) -> ReviewedPatches:
    """Splits a change layer's patches by those of the verdicts that are about it."""
    path = result.patches_path
    if not path.is_file():
        raise CoppiceError("missing", path=str(path))
    mapped = _read_patches(str(path), layer, result.grid, path.stat().st_mtime_ns)

    standing = _standing([verdict for verdict in verdicts if verdict.layer == layer.patch_layer])
    standing = standing.clip(box(result.grid.window))
    standing = _with_patch_columns(standing, mapped, layer)

    # Only ground that was mapped can be rejected.
    rejections = standing.where("verdict", REJECTED)
    rows, patch_rows = mapped.index.query(rejections.outlines, "intersects")
    rejected, _ = rejections.split_by_pairs(mapped.outlines, patch_rows, rows)
    _, unchecked = mapped.split(standing.outlines)
    return ReviewedPatches(mapped, standing.where("verdict", ACCEPTED), rejected, unchecked)


@functools.lru_cache(maxsize=8)
def _read_patches(path: str, layer: Layer, grid: Grid, modified: int) -> FeatureTable:
    """Kept between jobs until the file is modified, so that totals follow a verdict at once."""
    features = read_features(path, layer.patch_layer, is_valid=True)
    outlines = _snapped(in_pixels(features, grid, grid.crs))
    last_seen, first_seen = KINDS[layer.kind].date_fields
    columns = {
        "patch": np.arange(len(outlines)) + 1,
        "last_seen": features.fields[last_seen],
        "first_seen": features.fields[first_seen],
        "confidence": features.fields["confidence"],
    }
    blanks = dict.fromkeys(_REVIEWER_FIELDS, "")
    return FeatureTable(outlines, columns).with_constants(verdict=UNCHECKED, **blanks)


def _standing(verdicts: Sequence[Verdict[shapely.Geometry]]) -> FeatureTable:
    """A row for each verdict, outlining the ground that no later one has taken over."""
    shapes = [verdict.shape for verdict in verdicts]
    later, earlier = shapely.STRtree(shapes).query(np.array(shapes, object), "intersects")
    overlaps = zip(earlier.tolist(), later.tolist(), strict=True)
    parts = standing_parts(shapes, ShapelyOverlay(), overlaps)
    columns = {}
    for name in ("verdict", *_REVIEWER_FIELDS):
        texts = [_CONTROL_CHARACTERS.sub("", getattr(verdict, name)) for verdict in verdicts]
        columns[name] = np.array(texts, object)
    return FeatureTable(np.array(parts, object), columns)


def _with_patch_columns(verdicts: FeatureTable, mapped: FeatureTable, layer: Layer) -> FeatureTable:
    """Each verdict takes the number, dates and confidence of the patch that it covers most.

    Its part over a patch of other dates becomes a row of its own, with that patch's.
    """
    rows, patch_rows = mapped.index.query(verdicts.outlines, "intersects")
    shared = shapely.area(
        shapely.intersection(verdicts.outlines[rows], mapped.outlines[patch_rows])
    )
    # From the smallest overlap up, since the last value that is assigned to a row stays.
    pairs = np.argsort(shared)
    pairs = pairs[shared[pairs] > 0]

    if_drawn = {
        "patch": 0,
        "last_seen": layer.dates[0],
        "first_seen": layer.dates[-1],
        "confidence": np.nan,
    }
    columns = {}
    for name, default in if_drawn.items():
        columns[name] = np.full(len(verdicts), default, mapped.columns[name].dtype)
        columns[name][rows[pairs]] = mapped.columns[name][patch_rows[pairs]]
    table = FeatureTable(verdicts.outlines, columns | verdicts.columns)

    rows, patch_rows = rows[pairs], patch_rows[pairs]
    differs = np.zeros(len(rows), bool)
    for name in ("last_seen", "first_seen"):
        differs |= columns[name][rows] != mapped.columns[name][patch_rows]
    rows, patch_rows = rows[differs], patch_rows[differs]
    own = {name: mapped.columns[name][patch_rows] for name in if_drawn}
    others = FeatureTable(table.outlines[rows], table.take(rows).columns | own)
    others, _ = others.split_by_pairs(mapped.outlines, patch_rows, np.arange(len(rows)))
    _, rest = table.split_by_pairs(mapped.outlines, patch_rows, rows)
    return concatenate([rest, others])


def _geometries(verdicts: Sequence[Verdict[bytes]]) -> Array:
    """Valid and flat, since the file may have been edited by hand."""
    wkb = np.array([verdict.shape or None for verdict in verdicts], object)
    geometries = shapely.force_2d(shapely.from_wkb(wkb, on_invalid="fix"))
    geometries = shapely.make_valid(geometries, method="structure", keep_collapsed=False)
    geometries[shapely.is_missing(geometries)] = shapely.Polygon()
    return np.asarray(geometries)


def _crs(review: StoredReview) -> CRS | None:
    """By its code where it has one, as GDAL reads the patches' own."""
    if review.epsg:
        return CRS.from_epsg(review.epsg)
    return CRS.from_wkt(review.crs) if review.crs else None


def _snapped(outlines: Array) -> Array:
    """Back on the pixels' edges, which the trip to coordinates and back leaves slightly off."""
    return np.asarray(shapely.transform(outlines, lambda xy: xy.round(5)))
