"""Build the ZIP that QGIS installs: `plugin_zip.py FOLDER`."""

from __future__ import annotations

import configparser
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAX_BYTES = 25_000_000  # the QGIS plugin repository's limit
CONTENTS = (
    *("metadata.txt", "__init__.py", "LICENSE", "README.md"),
    *("plugin/**/*.py", "plugin/runtime/pins/*.txt", "backend/**/*.py"),
    *("backend/report/*.html", "backend/report/*.css"),
    *("i18n/*.po", "i18n/*.mo"),
    *("resources/icons/*.svg", "resources/*/*.onnx"),
    *("resources/sample/**/*.tif", "resources/sample/*.geojson", "resources/sample/**/*.txt"),
)


def version() -> str:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    return metadata["general"]["version"]


def build(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"coppice-{version()}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for pattern in CONTENTS:
            for file in sorted(ROOT.glob(pattern)):
                archive.write(file, "coppice" / file.relative_to(ROOT))
    if (size := path.stat().st_size) > MAX_BYTES:
        path.unlink()
        sys.exit(f"The ZIP is {size:,} bytes, and the plugin repository takes {MAX_BYTES:,}.")
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
