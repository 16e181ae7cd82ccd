"""A layer's patches as its review leaves them.

A verdict is about ground and not about a patch's number, so it still holds after a rerun.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.jobs import ACCEPTED, REJECTED, REVIEW_FILE, REVIEW_FORMAT, UNCHECKED, VERDICTS
from ..imagery.grid import Grid
from ..imagery.windows import box
from ..io.vectors import read_features
from .patch_table import Patches, joined
from .result import Entry, Result

_SAID = "cause", "note", "reviewer", "time"
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")  # which no XML file may hold


@dataclass(frozen=True)
class Reviewed:
    """Each table has `patch` (its row in the result, or 0 if it was drawn), `last_seen`,
    `first_seen`, `confidence`, `verdict`, `cause`, `note`, `reviewer` and `time`.
    """

    mapped: Patches
    accepted: Patches  # with what was drawn or reshaped
    rejected: Patches  # only what was mapped
    unchecked: Patches

    @property
    def counted(self) -> Patches:
        return joined([self.accepted, self.unchecked])


def review(result: Result, entry: Entry) -> Reviewed:
    path = result.folder / result.summary["patches"]
    if not path.is_file():
        raise CoppiceError("missing", path=str(path))
    mapped = _mapped(str(path), entry["patch_layer"], result.grid, path.stat().st_mtime_ns)
    verdicts = _verdicts(result, entry, mapped)
    accepted, rejected = (
        verdicts.take(verdicts.columns["verdict"] == v) for v in (ACCEPTED, REJECTED)
    )
    by, rows = mapped.index.query(rejected.outlines, "intersects")
    rejected = rejected.split_by_pairs(mapped.outlines, rows, by)[0]
    return Reviewed(mapped, accepted, rejected, mapped.split(verdicts.outlines)[1])


@functools.lru_cache(maxsize=8)
def _mapped(path: str, layer: str, grid: Grid, modified: int) -> Patches:
    """Kept between jobs, so that the totals follow each verdict at once."""
    features = read_features(path, layer, is_valid=True)
    last, first = (features.fields[name] for name in features.fields if "_seen_" in name)
    columns = {
        "patch": np.arange(len(last)) + 1,
        "last_seen": last,
        "first_seen": first,
        "confidence": features.fields["confidence"],
    }
    patches = Patches(_on_lattice(features.in_pixels(grid, grid.crs)), columns)
    return patches.marked(verdict=UNCHECKED, **dict.fromkeys(_SAID, ""))


def _verdicts(result: Result, entry: Entry, mapped: Patches) -> Patches:
    """Where two overlap, the later stands. Each has the dates of the patch that it covers most."""
    path = result.folder / REVIEW_FILE
    if not path.exists():
        return mapped.take(np.zeros(0, int))
    features = read_features(str(path), VERDICTS)
    if not {"format", "layer", "verdict", *_SAID} <= set(features.fields):
        raise CoppiceError("not_a_review", path=str(path))
    if (features.fields["format"] > REVIEW_FORMAT).any():
        raise CoppiceError("result_too_new", path=str(path))
    texts = {
        name: np.array(
            [_UNPRINTABLE.sub("", value or "") for value in features.fields[name]], object
        )
        for name in ("verdict", *_SAID)
    }
    verdicts = Patches(_on_lattice(features.in_pixels(result.grid, result.grid.crs)), texts)
    is_decided = np.isin(texts["verdict"], (ACCEPTED, REJECTED))
    verdicts = verdicts.take(is_decided & (features.fields["layer"] == entry["patch_layer"]))
    later, earlier = verdicts.index.query(verdicts.outlines, "intersects")
    standing = verdicts.split_by_pairs(
        verdicts.outlines, later[later > earlier], earlier[later > earlier]
    )[1]
    standing = standing.split(np.array([box(result.grid.window)]))[0]

    drawn = {
        "patch": 0,
        "last_seen": entry["dates"][0],
        "first_seen": entry["dates"][-1],
        "confidence": np.nan,
    }
    columns = {
        name: np.full(len(standing), value, mapped.columns[name].dtype)
        for name, value in drawn.items()
    }
    own, rows = mapped.index.query(standing.outlines, "intersects")
    shared = shapely.area(shapely.intersection(standing.outlines[own], mapped.outlines[rows]))
    order = np.argsort(shared)[np.sort(shared) > 0]
    for name in drawn:
        columns[name][own[order]] = mapped.columns[name][
            rows[order]
        ]  # the last write is the largest
    return Patches(standing.outlines, columns | standing.columns)


def _on_lattice(outlines: Array) -> Array:
    """Takes out the rounding of the trip from pixels to coordinates and back."""
    return np.asarray(shapely.transform(outlines, lambda xy: xy.round(5)))
