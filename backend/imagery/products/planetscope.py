"""PlanetScope analytic scenes, of 4 or 8 bands. Their colour tags are not to be trusted."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from ..dates import find_day
from ..sheet import Band
from .folder import Folder
from .product import Product

METADATA = r"_AnalyticMS(_8b)?_metadata(_clip)?\.xml$"
_INDEXES = {4: (1, 2, 3, 4), 8: (2, 4, 6, 8)}


def read(folder: Folder, metadata: str) -> Product:
    tags = folder.xml(metadata)
    scene = metadata.rpartition("_AnalyticMS")[0]
    stem = re.escape(scene)
    surface = folder.find(rf"^{stem}_AnalyticMS_SR\w*\.tif$")
    radiance = folder.find(rf"^{stem}_AnalyticMS(_8b)?(_clip)?\.tif$")

    bands = {}
    for file in (surface or radiance)[:1]:
        for role, index in zip(
            ("blue", "green", "red", "nir"), _INDEXES[int(tags["numBands"][0])], strict=True
        ):
            scale = 1e-4 if surface else float(tags["reflectanceCoefficient"][index - 1])
            bands[role] = Band(folder.path(file), index, scale)
    for role in ("udm", "udm2"):
        for file in folder.find(rf"^{stem}\w*_{role}(_clip)?\.tif$"):
            bands[role] = Band(folder.path(file))
    return Product(PurePosixPath(scene).name, find_day(tags["acquisitionDateTime"][0]), bands)
