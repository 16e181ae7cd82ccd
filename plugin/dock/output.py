"""Where the dock saves a run."""

from __future__ import annotations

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
    stamp = datetime.now().strftime("%Y-%m-%d %H.%M")
    names = (stamp if number == 1 else f"{stamp} ({number})" for number in count(1))
    return next(parent / name for name in names if not (parent / name).exists())
