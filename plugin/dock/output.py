"""Where the dock saves what it makes."""

from __future__ import annotations

import os
from datetime import datetime
from itertools import count
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QStandardPaths


def default_parent() -> Path:
    """Beside a saved project, else in Documents: never where QGIS would delete it."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().homePath() or documents) / "Coppice"


def fresh_folder(parent: Path) -> Path:
    return fresh_path(parent, datetime.now().strftime("%Y-%m-%d %H.%M"))


def fresh_path(parent: Path, stem: str, suffix: str = "") -> Path:
    names = (stem if number == 1 else f"{stem} ({number})" for number in count(1))
    paths = (parent / f"{name}{suffix}" for name in names)
    return next(path for path in paths if not os.path.exists(path))  # noqa: PTH110 (Path's may raise)
