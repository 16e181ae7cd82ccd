"""The hidden folders that a map leaves in its output folder when it is stopped."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from qgis.core import QgsProcessingException

from ...backend.contract.jobs import MapJob
from ...backend.contract.messages import Message
from ..wording import say

TILES, COPIES, ANY = ".coppice-resume-", ".coppice-copies-", ".coppice-"


@contextmanager
def folder_for_copies(job: MapJob, scratch: Path) -> Iterator[Path]:
    """A cluster's workers can't read this computer's temporary files, but share the output."""
    if job.scheduler is None:
        yield scratch
        return
    folder = Path(job.out, COPIES + token_hex(4))
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        reason = Message("cannot_write", {"path": job.out, "detail": error.strerror})
        raise QgsProcessingException(say(reason)) from error
    try:
        yield folder
    finally:
        delete([folder])


def left_in(out: Path, prefix: str = ANY) -> set[Path]:
    try:
        return {path for path in out.iterdir() if path.name.startswith(prefix) and path.is_dir()}
    except OSError:
        return set()


def size_of(folders: Iterable[Path]) -> int:
    size = 0
    for folder in folders:
        for parent, _, names in os.walk(folder):
            with suppress(OSError):
                size += sum(Path(parent, name).stat().st_size for name in names)
    return size


def delete(folders: Iterable[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def delete_if_empty(out: Path) -> None:
    with suppress(OSError):
        out.rmdir()
