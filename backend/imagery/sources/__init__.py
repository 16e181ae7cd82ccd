"""Whatever a user points at, as one or more sheets."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path, PurePath

from ...contract.errors import CoppiceError
from ...contract.jobs import REFLECTANCE, Image
from ...contract.messages import redact
from ...io.datasets import opened
from ...io.dates import typed_date
from ..bands import QUALITY, SPECTRAL, band_number, role_of_word, roles_from_names
from ..frames import frame_of
from ..sheet import Band, Sheet
from .files import describe, describe_file
from .products import RASTER, READERS, Folder, is_folder

_MOST_FILES = 20_000
# A URL, a GDAL file system such as /vsizip/, or a driver's prefix such as GPKG:
_NOT_A_PATH = re.compile(r"^(/vsi|\w\w+:)")


def open_image(image: Image, resolution: float | None) -> list[Sheet]:
    path = Path(image.source)
    image = replace(image, name=image.name and redact(image.name))
    if _NOT_A_PATH.match(image.source):
        sheets = [describe_file(image.source, image, resolution)]
    elif not path.exists():
        raise CoppiceError("missing", path=image.source)
    elif is_folder(path):
        folder = Folder.at(path.absolute())
        sheets = _products(folder, image, resolution) or _loose_files(folder, image, resolution)
    else:
        sheets = _product_around(path.absolute(), image, resolution)
        sheets = sheets or [describe_file(str(path.absolute()), image, resolution)]
    return (
        [replace(sheet, date=typed_date(image.date)) for sheet in sheets] if image.date else sheets
    )


def _products(
    folder: Folder, image: Image, resolution: float | None, only: str = ""
) -> list[Sheet]:
    sheets = []
    for pattern, read in READERS.items():
        for metadata in folder.find(pattern):
            if not metadata.startswith(only):
                continue
            try:
                product = read(folder, metadata)
            except (OSError, LookupError, ValueError) as error:
                name = PurePath(metadata).name
                raise CoppiceError("unreadable", name=name, detail=repr(error)) from error
            if "red" not in product.bands:
                raise CoppiceError("product_incomplete", name=product.name)
            with opened(product.bands["red"].path) as dataset:
                frame = frame_of(dataset, product.name, image.crs, resolution)
            source = folder.path(metadata)
            sheets.append(
                Sheet(product.name, source, product.date, frame, REFLECTANCE, product.bands, 0)
            )
    return sheets


def _product_around(path: Path, image: Image, resolution: float | None) -> list[Sheet]:
    """The product whose metadata file this is, or for PlanetScope, whose image."""
    if any(re.search(pattern, path.name) for pattern in READERS):
        return _products(Folder.at(path.parent), image, resolution, path.name)
    if scene := re.match(r".*_AnalyticMS", path.name):
        folder = Folder.at(path.parent)
        others = [
            file for file in folder.find(r"_AnalyticMS(?!.*udm).*\.tif$") if file != path.name
        ]
        folder = replace(folder, files=tuple(file for file in folder.files if file not in others))
        return _products(folder, image, resolution, scene[0])
    return []


def _loose_files(folder: Folder, image: Image, resolution: float | None) -> list[Sheet]:
    """One file a band, where the names say so. Otherwise each raster is a sheet."""
    results = {PurePath(file).parent for file in folder.find(r"(^|/)patches\.gpkg$")}
    files = [
        file for file in folder.find(RASTER) if PurePath(file).parent not in results - {PurePath()}
    ]
    if not files:
        raise CoppiceError("no_rasters", name=folder.root.name)
    if len(files) > _MOST_FILES:
        raise CoppiceError("too_many_files", name=folder.root.name, limit=_MOST_FILES)
    if mosaics := [file for file in files if file.lower().endswith(".vrt")]:
        files = mosaics  # the other files are their parts

    sets: dict[str, dict[str, str]] = {}
    for file in files:
        band, rest = _band_in_name(file)
        if band:
            sets.setdefault(rest, {}).setdefault(band, folder.path(file))
    unnamed = replace(image, name=None)
    sheets = []
    for rest, paths in sets.items():
        source = str(folder.root / rest)
        roles = roles_from_names(list(paths), source)
        if len(set(roles) & set(SPECTRAL)) >= 3:
            sheets.append(
                _band_set(
                    source, dict(zip(roles, paths.values(), strict=True)), unnamed, resolution
                )
            )
    sheets = sheets or [describe_file(folder.path(file), unnamed, resolution) for file in files]
    return [replace(sheets[0], name=image.name)] if image.name and len(sheets) == 1 else sheets


def _band_in_name(file: str) -> tuple[str | None, str]:
    """The band that a file's name gives, and what is left of its path."""
    path = PurePath(file)
    stem = re.sub(r"_(\d0m|\(raw\))$", "", path.stem, flags=re.I)
    for word in reversed(list(re.finditer(r"(?:SR_|ST_|QA_|band[ _])?[^\W_]+", stem, re.I))):
        if band_number(word[0]) or (len(word[0]) > 1 and role_of_word(word[0])):
            rest = (stem[: word.start()] + stem[word.end() :]).strip("_-. ")
            return word[0], (path.parent / rest).as_posix()
    return None, file


def _band_set(
    source: str, paths: dict[str | None, str], image: Image, resolution: float | None
) -> Sheet:
    roles = [role for role in (*SPECTRAL, *QUALITY) if role in paths]
    bands = []
    for role in roles:
        with opened(paths[role]) as dataset:
            bands.append(Band(paths[role], 1, dataset.scales[0], dataset.offsets[0]))
    return describe(source, bands, roles, replace(image, bands=None), resolution)
