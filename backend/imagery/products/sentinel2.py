"""Sentinel-2 SAFE products, L1C and L2A."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from ..band_names import SENTINEL_2
from ..dates import find_day
from ..sheet import Band
from .folder import Folder
from .product import Product

METADATA = r"(^|/)MTD_MSIL(1C|2A)\.xml$"
# The metadata lists offsets in this order.
_BANDS = ("1", "2", "3", "4", "5", "6", "7", "8", "8a", "9", "10", "11", "12")


def read(folder: Folder, metadata: str) -> Product:
    tags = folder.xml(metadata)
    safe = metadata.rpartition("MTD_")[0]
    quantum = float((tags.get("BOA_QUANTIFICATION_VALUE") or tags["QUANTIFICATION_VALUE"])[0])
    stated = tags.get("BOA_ADD_OFFSET") or tags.get("RADIO_ADD_OFFSET")  # from baseline 04.00
    offsets = dict(zip(_BANDS, stated, strict=True)) if stated else {}

    def finest(band: str) -> list[str]:
        return folder.find(rf"^{re.escape(safe)}GRANULE/.*IMG_DATA/.*_{band}(_\d0m)?\.jp2$")[:1]

    bands: dict[str, Band] = {}
    for number, role in SENTINEL_2.items():
        for file in finest(f"B{number:0>2}"):
            offset = float(offsets.get(number, 0)) / quantum
            bands.setdefault(role, Band(folder.path(file), 1, 1 / quantum, offset))
    for file in finest("SCL"):
        bands["scl"] = Band(folder.path(file))
    name = PurePosixPath(safe or folder.root.name).stem
    return Product(name, find_day(tags["PRODUCT_START_TIME"][0]), bands)
