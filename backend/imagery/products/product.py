"""What a product's metadata says."""

from __future__ import annotations

from dataclasses import dataclass

from ..sheet import Band


@dataclass(frozen=True)
class Product:
    name: str
    date: str | None
    bands: dict[str, Band]  # by role, calibrated to reflectance, with 0 stored for no data
