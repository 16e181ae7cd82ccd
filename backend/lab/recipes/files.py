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


def label_path(image: Path) -> Path | None:
    return next((image.parents[1] / "labels").glob(f"{image.stem}.*"), None)


def read_label(image: Path) -> Array:
    """The label that shares the image's stem, with NaN for unknown."""
    path = label_path(image)
    if path is None:
        raise FileNotFoundError(f"{image} has no label")
    label = read_image(path)[..., 0]
    return np.where(label == UNKNOWN, np.nan, label)


def read_table(path: Path) -> dict[str, Array]:
    """Each column, as text."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, np.array(rows).T, strict=True))
