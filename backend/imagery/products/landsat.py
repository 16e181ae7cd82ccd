"""Landsat Collection 2 products, Level 1 and Level 2."""

from __future__ import annotations

import math
import re
from pathlib import PurePosixPath

from ..band_names import LANDSAT_5, LANDSAT_8
from ..sheet import Band
from .folder import Folder
from .product import Product

METADATA = r"(^|/)L[COTE]0\d_[^/]*_MTL\.txt$"


def read(folder: Folder, metadata: str) -> Product:
    # A Level 2 file repeats each key further down, with the values of its Level 1 source.
    fields = dict(reversed(re.findall(r'(\w+) = "?([^"\r\n]*)', folder.text(metadata))))
    is_surface = fields["PROCESSING_LEVEL"].startswith("L2")
    sun = 1 if is_surface else math.sin(math.radians(float(fields["SUN_ELEVATION"])))
    stem = re.escape(metadata[: -len("_MTL.txt")])

    bands = {}
    for number, role in (LANDSAT_8 if "OLI" in fields["SENSOR_ID"] else LANDSAT_5).items():
        for file in folder.find(rf"^{stem}_(SR_)?B{number}\.TIF$"):
            scale, offset = (
                float(fields[f"REFLECTANCE_{term}_BAND_{number}"]) for term in ("MULT", "ADD")
            )
            bands[role] = Band(folder.path(file), 1, scale / sun, offset / sun)
    for file in folder.find(rf"^{stem}_QA_PIXEL\.TIF$"):
        bands["qa_pixel"] = Band(folder.path(file))
    return Product(PurePosixPath(metadata).name[: -len("_MTL.txt")], fields["DATE_ACQUIRED"], bands)
