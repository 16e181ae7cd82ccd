"""Keeps two jobs, in this QGIS or another, from writing to one place."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QLockFile

from .environment import home


@contextmanager
def claimed(path: Path, refusal: str) -> Iterator[None]:
    """Hold the lock on a path, or raise `refusal` if another job has it.

    The lock file is in the profile, to keep it out of results. If it can't be made, the job runs.
    """
    folder = home() / "locks"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    canonical = os.path.normcase(os.path.realpath(path))
    name = sha256(os.fsencode(canonical)).hexdigest()[:16]
    lock = QLockFile(str(folder / name))
    lock.setStaleLockTime(0)  # stale only once its process has gone, however long it takes
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        raise QgsProcessingException(refusal)
    try:
        yield
    finally:
        lock.unlock()
