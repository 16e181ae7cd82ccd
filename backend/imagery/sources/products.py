"""Sentinel-2, Landsat and PlanetScope products, whose metadata gives their bands and scales."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath

from ...contract.errors import CoppiceError
from ...contract.jobs import REFLECTANCE, Image
from ...io.datasets import opened
from ...io.dates import find_day
from ..bands import LANDSAT_5, LANDSAT_8, SENTINEL_2
from ..frames import frame_of
from ..scenes import Band, Sheet
from .folders import Folder
from .protocol import Query

# Sentinel-2's metadata lists offsets in this order.
_SENTINEL_2_BANDS = ("1", "2", "3", "4", "5", "6", "7", "8", "8a", "9", "10", "11", "12")
# By PlanetScope's number of bands. Its colour tags are not to be trusted.
_PLANETSCOPE_BANDS = {
    4: {"blue": 1, "green": 2, "red": 3, "nir": 4},
    8: {"blue": 2, "green": 4, "red": 6, "nir": 8},
}


@dataclass(frozen=True)
class Product:
    name: str
    date: str | None
    bands: dict[str, Band]  # by role, calibrated to reflectance, with 0 stored for no data


ReadProduct = Callable[[Folder, str], Product]


@dataclass(frozen=True)
class Products:
    """A source of the products in one folder or archive."""

    folder: Folder
    metadata_files: dict[str, ReadProduct]
    image: Image
    resolution: float | None

    @classmethod
    def inside(
        cls, folder: Folder, image: Image, resolution: float | None, prefix: str = ""
    ) -> Products | None:
        """Those whose metadata file starts with `prefix`. None where there are none."""
        found = {
            file: read
            for pattern, read in _READERS.items()
            for file in folder.find(pattern)
            if file.startswith(prefix)
        }
        return cls(folder, found, image, resolution) if found else None

    @classmethod
    def around(cls, path: Path, image: Image, resolution: float | None) -> Products | None:
        """The product whose metadata file this is, or for PlanetScope, whose image."""
        if any(re.search(pattern, path.name) for pattern in _READERS):
            return cls.inside(Folder.at(path.parent), image, resolution, path.name)
        scene = re.match(r".*_AnalyticMS", path.name)
        if not scene:
            return None
        # A scene may come as both radiance and surface reflectance. The user has picked one.
        folder = Folder.at(path.parent)
        others = set(folder.find(r"_AnalyticMS(?!.*udm).*\.tif$")) - {path.name}
        folder = replace(folder, files=tuple(file for file in folder.files if file not in others))
        return cls.inside(folder, image, resolution, scene[0])

    def search(self, query: Query) -> list[Sheet]:
        return [self._describe(file, read) for file, read in self.metadata_files.items()]

    def _describe(self, metadata: str, read: ReadProduct) -> Sheet:
        try:
            product = read(self.folder, metadata)
        except (OSError, LookupError, ValueError) as error:
            name = PurePath(metadata).name
            raise CoppiceError("unreadable", name=name, detail=repr(error)) from error
        if "red" not in product.bands:
            raise CoppiceError("product_incomplete", name=product.name)
        with opened(product.bands["red"].path) as dataset:
            frame = frame_of(dataset, product.name, self.image.crs, self.resolution)
        source = self.folder.path(metadata)
        return Sheet(
            product.name, source, product.date, frame, REFLECTANCE, product.bands, nodata=0
        )


def read_sentinel2(folder: Folder, metadata: str) -> Product:
    """A SAFE product, L1C or L2A."""
    tags = folder.xml(metadata)
    safe = metadata.rpartition("MTD_")[0]
    quantifications = tags.get("BOA_QUANTIFICATION_VALUE") or tags["QUANTIFICATION_VALUE"]
    full_scale = float(quantifications[0])
    stated = tags.get("BOA_ADD_OFFSET") or tags.get("RADIO_ADD_OFFSET")  # from baseline 04.00
    offsets = dict(zip(_SENTINEL_2_BANDS, stated, strict=True)) if stated else {}

    def finest(band: str) -> str | None:
        files = folder.find(rf"^{re.escape(safe)}GRANULE/.*IMG_DATA/.*_{band}(_\d0m)?\.jp2$")
        return folder.path(files[0]) if files else None

    bands: dict[str, Band] = {}
    for number, role in SENTINEL_2.items():
        if path := finest(f"B{number:0>2}"):
            offset = float(offsets.get(number, 0)) / full_scale
            bands.setdefault(role, Band(path, 1, 1 / full_scale, offset))
    if path := finest("SCL"):
        bands["scl"] = Band(path)
    name = PurePosixPath(safe or folder.root.name).stem
    return Product(name, find_day(tags["PRODUCT_START_TIME"][0]), bands)


def read_landsat(folder: Folder, metadata: str) -> Product:
    """A Collection 2 product, Level 1 or Level 2."""
    pairs = re.findall(r'(\w+) = "?([^"\r\n]*)', folder.text(metadata))
    # The first value counts: a Level 2 file repeats each key with that of its Level 1 source.
    fields = dict(reversed(pairs))
    is_surface = fields["PROCESSING_LEVEL"].startswith("L2")
    illumination = 1 if is_surface else math.sin(math.radians(float(fields["SUN_ELEVATION"])))
    scene = metadata[: -len("_MTL.txt")]
    stem = re.escape(scene)
    sensor = LANDSAT_8 if "OLI" in fields["SENSOR_ID"] else LANDSAT_5

    bands = {}
    for number, role in sensor.items():
        for file in folder.find(rf"^{stem}_(SR_)?B{number}\.TIF$"):
            scale = float(fields[f"REFLECTANCE_MULT_BAND_{number}"]) / illumination
            offset = float(fields[f"REFLECTANCE_ADD_BAND_{number}"]) / illumination
            bands[role] = Band(folder.path(file), 1, scale, offset)
    for file in folder.find(rf"^{stem}_QA_PIXEL\.TIF$"):
        bands["qa_pixel"] = Band(folder.path(file))
    return Product(PurePosixPath(scene).name, fields["DATE_ACQUIRED"], bands)


def read_planetscope(folder: Folder, metadata: str) -> Product:
    """An analytic scene of 4 or 8 bands, as surface reflectance where it has that."""
    tags = folder.xml(metadata)
    scene = metadata.rpartition("_AnalyticMS")[0]
    stem = re.escape(scene)
    surface = folder.find(rf"^{stem}_AnalyticMS_SR\w*\.tif$")
    radiance = folder.find(rf"^{stem}_AnalyticMS(_8b)?(_clip)?\.tif$")

    bands = {}
    if files := surface or radiance:
        band_count = int(tags["numBands"][0])
        for role, index in _PLANETSCOPE_BANDS[band_count].items():
            scale = 1e-4 if surface else float(tags["reflectanceCoefficient"][index - 1])
            bands[role] = Band(folder.path(files[0]), index, scale)
    for role in ("udm", "udm2"):
        for file in folder.find(rf"^{stem}\w*_{role}(_clip)?\.tif$"):
            bands[role] = Band(folder.path(file))
    return Product(PurePosixPath(scene).name, find_day(tags["acquisitionDateTime"][0]), bands)


# By the name of each product's metadata file.
_READERS: dict[str, ReadProduct] = {
    r"(^|/)MTD_MSIL(1C|2A)\.xml$": read_sentinel2,
    r"(^|/)L[COTE]0\d_[^/]*_MTL\.txt$": read_landsat,
    r"_AnalyticMS(_8b)?_metadata(_clip)?\.xml$": read_planetscope,
}
