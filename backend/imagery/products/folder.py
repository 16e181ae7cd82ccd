"""The files of a download, whether in a folder, a ZIP or a TAR. Nothing is unpacked."""

from __future__ import annotations

import re
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ...errors import CoppiceError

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
