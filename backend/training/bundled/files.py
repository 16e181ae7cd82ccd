"""The files of the training folder, as arrays."""

from __future__ import annotations

import csv
import gzip
import warnings
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning

from ...arrays import UNKNOWN, Array


def read_image(path: Path) -> Array:
    """[rows, columns, bands]"""
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.open(path) as dataset,
    ):
        return np.ascontiguousarray(dataset.read().transpose(1, 2, 0), np.float32)


def read_label(image: Path) -> Array | None:
    """The label that shares the image's stem, with NaN for unknown."""
    for path in (image.parents[1] / "labels").glob(f"{image.stem}.*"):
        label = read_image(path)[..., 0]
        return np.where(label == UNKNOWN, np.nan, label)
    return None


def read_table(path: Path) -> dict[str, Array]:
    """Each column, as text."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows).T))
