"""A folder, a ZIP or a TAR, and the loose rasters in it. Nothing is unpacked."""

from __future__ import annotations

import re
import tarfile
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath

from ...contract.errors import CoppiceError
from ...contract.jobs import Image
from ...io.datasets import opened
from ..bands import QUALITY, SPECTRAL, band_number, role_of_word, roles_from_names
from ..scenes import Band, Sheet
from .files import describe_bands, describe_file
from .protocol import Query

_ARCHIVES = {".zip": "/vsizip/", ".tar": "/vsitar/"}
_RASTER = r"\.(tiff?|jp2|jpe?g|png|vrt|img|gpkg)$"
_MOST_FILES = 20_000


def is_folder(path: Path) -> bool:
    """An archive counts as one."""
    return path.is_dir() or (path.is_file() and path.suffix.lower() in _ARCHIVES)


@dataclass(frozen=True)
class Folder:
    """The listing of a folder or an archive."""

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
                with tarfile.open(root) as tar:
                    files = tar.getnames()
        except (OSError, zipfile.BadZipFile, tarfile.TarError) as error:
            raise CoppiceError("unreadable", name=root.name, detail=str(error)) from error
        # Dot files are macOS's resource forks, and Coppice's own unfinished work.
        visible = [file for file in files if not re.search(r"(^|/)\.[^/]", file)]
        return cls(root, tuple(sorted(visible)))

    def find(self, pattern: str) -> list[str]:
        """The files whose paths match, in either case."""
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
        with tarfile.open(self.root) as tar:
            member = tar.extractfile(file)
            return member.read().decode() if member else ""

    def xml(self, file: str) -> dict[str, list[str]]:
        """The texts of each tag, in order, without namespaces."""
        texts: dict[str, list[str]] = {}
        # A pattern, since an XML parser would expand any entities that a download defines.
        for tag, text in re.findall(r"<(?:\w+:)?(\w+)[^>]*>([^<]*)", self.text(file)):
            texts.setdefault(tag, []).append(text)
        return texts


@dataclass(frozen=True)
class RasterFolder:
    """A source of loose rasters: one file a band, where the names say so, else one a sheet."""

    folder: Folder
    image: Image
    resolution: float | None

    def search(self, query: Query) -> list[Sheet]:
        files = self._rasters()
        unnamed = replace(self.image, name=None)
        sheets = self._band_sets(files, unnamed)
        if not sheets:
            paths = map(self.folder.path, files)
            sheets = [describe_file(path, unnamed, self.resolution) for path in paths]
        if self.image.name and len(sheets) == 1:
            return [replace(sheets[0], name=self.image.name)]
        return sheets

    def _rasters(self) -> list[str]:
        """Without the subfolders that hold Coppice's own results."""
        folder = self.folder
        results = {PurePath(file).parent for file in folder.find(r"(^|/)patches\.gpkg$")}
        results.discard(PurePath())
        files = [file for file in folder.find(_RASTER) if PurePath(file).parent not in results]
        if not files:
            raise CoppiceError("no_rasters", name=folder.root.name)
        if len(files) > _MOST_FILES:
            raise CoppiceError("too_many_files", name=folder.root.name, limit=_MOST_FILES)
        mosaics = [file for file in files if file.lower().endswith(".vrt")]
        return mosaics or files  # beside a mosaic, the other files are its parts

    def _band_sets(self, files: Sequence[str], image: Image) -> list[Sheet]:
        """A sheet for each set of files whose names differ only in the band."""
        sets: dict[str, dict[str, str]] = {}
        for file in files:
            band, stem = _band_in_name(file)
            if band:
                sets.setdefault(stem, {}).setdefault(band, self.folder.path(file))

        sheets = []
        for stem, path_of_name in sets.items():
            source = str(self.folder.root / stem)
            roles = roles_from_names(list(path_of_name), source)
            if len(set(roles) & set(SPECTRAL)) >= 3:
                path_of_role = dict(zip(roles, path_of_name.values(), strict=True))
                sheets.append(_describe_set(source, path_of_role, image, self.resolution))
        return sheets


def _band_in_name(file: str) -> tuple[str | None, str]:
    """The band that a file's name gives, and what is left of its path."""
    path = PurePath(file)
    stem = re.sub(r"_(\d0m|\(raw\))$", "", path.stem, flags=re.I)
    words = list(re.finditer(r"(?:SR_|ST_|QA_|band[ _])?[^\W_]+", stem, re.I))
    for word in reversed(words):
        if band_number(word[0]) or (len(word[0]) > 1 and role_of_word(word[0])):
            rest = (stem[: word.start()] + stem[word.end() :]).strip("_-. ")
            return word[0], (path.parent / rest).as_posix()
    return None, file


def _describe_set(
    source: str, paths: dict[str | None, str], image: Image, resolution: float | None
) -> Sheet:
    roles = [role for role in (*SPECTRAL, *QUALITY) if role in paths]
    bands = []
    for role in roles:
        with opened(paths[role]) as dataset:
            bands.append(Band(paths[role], 1, dataset.scales[0], dataset.offsets[0]))
    return describe_bands(source, bands, roles, replace(image, bands=None), resolution)
