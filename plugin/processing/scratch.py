"""Files in Processing's temporary folder, which QGIS deletes on exit."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qgis.core import QgsProcessingFeedback, QgsProcessingUtils

from ..wording import tr


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder())
    try:
        yield Path(folder)
    finally:  # on Windows a virus scanner may hold a file, which is no reason to fail a job
        shutil.rmtree(folder, ignore_errors=True)


def is_temporary(path: Path) -> bool:
    return Path(QgsProcessingUtils.tempFolder()) in path.parents


def warn_if_temporary(path: Path, feedback: QgsProcessingFeedback) -> None:
    if is_temporary(path):
        feedback.pushWarning(tr("QGIS deletes these files on exit. To keep them, choose a place."))
