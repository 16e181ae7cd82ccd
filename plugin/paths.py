"""Where Coppice saves what it makes, under names that are not yet taken."""

from __future__ import annotations

import os
from datetime import datetime
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths


def default_parent() -> Path:
    """Beside a saved project, else in Documents: never where QGIS would delete it."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or documents) / "Coppice"


def fresh_folder(parent: Path) -> Path:
    return fresh_path(parent, datetime.now().strftime("%Y-%m-%d %H.%M"))


def fresh_model(name: str) -> Path:
    return fresh_path(default_parent() / "Models", name, ".onnx")


def fresh_path(parent: Path, stem: str, suffix: str = "", *companions: str) -> Path:
    """A path whose name is free under this suffix, and under the companion suffixes too."""
    name, number = stem, 1
    # Not Path.exists, which raises where a folder is forbidden.
    while any(os.path.exists(parent / f"{name}{end}") for end in (suffix, *companions)):  # noqa: PTH110
        number += 1
        name = f"{stem} ({number})"
    return parent / f"{name}{suffix}"
