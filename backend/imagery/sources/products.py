"""What a product's metadata says."""

from __future__ import annotations

import math
import re
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ...contract.errors import CoppiceError
from ...io.dates import find_day
from ..bands import LANDSAT_5, LANDSAT_8, SENTINEL_2
from ..sheet import Band

# MERGED What a product's metadata says.


@dataclass(frozen=True)
class Product:
    name: str
    date: str | None
    bands: dict[str, Band]  # by role, calibrated to reflectance, with 0 stored for no data


# MERGED The files of a download, whether in a folder, a ZIP or a TAR. Nothing is unpacke

_ARCHIVES = {".zip": "/vsizip/", ".tar": "/vsitar/"}
RASTER = r"\.(tiff?|jp2|jpe?g|png|vrt|img|gpkg)$"


def is_folder(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.suffix.lower() in _ARCHIVES)


@dataclass(frozen=True)
class Folder:
    root: Path
    files: tuple[str, ...]  # below the root, with forward slashes

    @classmethod
    def at(cls, root: Path) -> Folder:
        try:
            if root.is_dir():
                files = [path.relative_to(root).as_posix() for path in root.rglob("*.*")]
            elif root.suffix.lower() == ".zip":
                with zipfile.ZipFile(root) as archive:
                    files = archive.namelist()
            else:
                with tarfile.open(root) as bundle:
                    files = bundle.getnames()
        except (OSError, zipfile.BadZipFile, tarfile.TarError) as error:
            raise CoppiceError("unreadable", name=root.name, detail=str(error)) from error
        # Dot files are macOS's resource forks, and Coppice's own unfinished work.
        return cls(
            root, tuple(sorted(file for file in files if not re.search(r"(^|/)\.[^/]", file)))
        )

    def find(self, pattern: str) -> list[str]:
        return [file for file in self.files if re.search(pattern, file, re.I)]

    def path(self, file: str) -> str:
        """As GDAL opens it."""
        if self.root.is_dir():
            return str(self.root / file)
        return f"{_ARCHIVES[self.root.suffix.lower()]}{self.root.as_posix()}/{PurePosixPath(file)}"

    def text(self, file: str) -> str:
        if self.root.is_dir():
            return (self.root / file).read_text("utf-8")
        if self.root.suffix.lower() == ".zip":
            return zipfile.Path(self.root, file).read_text("utf-8")
        with tarfile.open(self.root) as bundle:
            member = bundle.extractfile(file)
            return member.read().decode() if member else ""

    def xml(self, file: str) -> dict[str, list[str]]:
        """The texts of each tag, in order, without namespaces."""
        texts: dict[str, list[str]] = {}
        # A pattern, since an XML parser would expand any entities that a download defines.
        for tag, text in re.findall(r"<(?:\w+:)?(\w+)[^>]*>([^<]*)", self.text(file)):
            texts.setdefault(tag, []).append(text)
        return texts


# MERGED Sentinel-2 SAFE products, L1C and L2A.


METADATA_SENTINEL2 = r"(^|/)MTD_MSIL(1C|2A)\.xml$"
# The metadata lists offsets in this order.
_BANDS = ("1", "2", "3", "4", "5", "6", "7", "8", "8a", "9", "10", "11", "12")


def read_sentinel2(folder: Folder, metadata: str) -> Product:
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


# MERGED PlanetScope analytic scenes, of 4 or 8 bands. Their colour tags are not to be tr


METADATA_PLANETSCOPE = r"_AnalyticMS(_8b)?_metadata(_clip)?\.xml$"
_INDEXES = {4: (1, 2, 3, 4), 8: (2, 4, 6, 8)}


def read_planetscope(folder: Folder, metadata: str) -> Product:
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


# MERGED Landsat Collection 2 products, Level 1 and Level 2.


METADATA_LANDSAT = r"(^|/)L[COTE]0\d_[^/]*_MTL\.txt$"


def read_landsat(folder: Folder, metadata: str) -> Product:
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


# By the name of each product's metadata file.
READERS = {
    METADATA_SENTINEL2: read_sentinel2,
    METADATA_LANDSAT: read_landsat,
    METADATA_PLANETSCOPE: read_planetscope,
}
