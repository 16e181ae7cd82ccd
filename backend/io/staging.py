"""Atomic writes: an output folder or file gets a whole result, or stays as it was."""

from __future__ import annotations

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from pyogrio.errors import DataLayerError, DataSourceError

from ..contract.errors import CoppiceError
from ..contract.events import Emit, Scratch
from ..contract.kinds import KINDS
from ..contract.results.summary import SUMMARY, Summary
from .datasets import GDAL_ERRORS

_UNFINISHED = ".coppice-unfinished-"
_NEARLY_FULL = 2**20
# Stale statistics or a stale journal would be applied to a new file of the same name.
_SIDECARS = (".aux.xml", ".ovr", "-wal", "-shm")


@contextmanager
def staged(out: Path, overwrite: bool, emit: Emit) -> Iterator[Path]:
    """Yields a folder whose files are moved into `out` once all are written."""
    with _stage_in(out) as stage:
        if not overwrite and (out / SUMMARY).exists():
            raise CoppiceError("results_exist", path=str(out))
        emit(Scratch(str(stage)))
        yield stage
        _check_room(stage)
        _publish(stage, out, overwrite)
        for abandoned in out.glob(f"{_UNFINISHED}*"):
            shutil.rmtree(abandoned, ignore_errors=True)


@contextmanager
def staged_file(path: Path, overwrite: bool) -> Iterator[Path]:
    """Yields a name to write under, which becomes `path` once that has gone well."""
    with _stage_in(path.parent, unfinished_prefix(path)) as stage:
        if path.is_dir() or (path.exists() and not overwrite):
            raise CoppiceError("file_exists", path=str(path))
        yield stage / path.name
        _check_room(stage)
        (stage / path.name).replace(path)
        for abandoned in path.parent.iterdir():
            if abandoned.name.startswith(unfinished_prefix(path)):
                shutil.rmtree(abandoned, ignore_errors=True)


def unfinished_prefix(path: Path) -> str:
    """How the names of folders begin that hold work towards this file."""
    return f".{path.name}.unfinished-"


@contextmanager
def _stage_in(folder: Path, prefix: str = _UNFINISHED) -> Iterator[Path]:
    """Yields a temporary folder inside `folder`, and turns failures to write into refusals."""
    is_new = False
    stage = None
    try:
        is_new = not folder.exists()
        folder.mkdir(parents=True, exist_ok=True)
        stage = _new_folder(folder, prefix)
        yield stage
    except (OSError, DataSourceError, DataLayerError, *GDAL_ERRORS) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            raise CoppiceError("disk_full", path=str(folder)) from error
        if stage and stage.exists():
            _check_room(stage)
        detail = getattr(error, "strerror", None) or str(error)
        raise CoppiceError("cannot_write", path=str(folder), detail=detail) from error
    finally:
        if stage:
            shutil.rmtree(stage, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                folder.rmdir()  # succeeds only where it is empty


def _new_folder(parent: Path, prefix: str) -> Path:
    """Not by mkdtemp: on Windows, files moved out of its folder stay closed to colleagues."""
    folder = parent / (prefix + token_hex(4))
    folder.mkdir()
    return folder


def _check_room(stage: Path) -> None:
    """GDAL does not report a write that fails as it closes a file."""
    if shutil.disk_usage(stage).free < _NEARLY_FULL:
        raise CoppiceError("disk_full", path=str(stage.parent))


def _publish(stage: Path, out: Path, overwrite: bool) -> None:
    """The old summary leaves first and the new one comes last, so none describes a mixture."""
    new = [path for path in stage.iterdir() if path.is_file()]
    new.sort(key=lambda path: path.name == SUMMARY)
    names = {path.name for path in new} | _earlier_files(out)
    names |= {name + suffix for name in names for suffix in _SIDECARS}
    old = [path for path in out.iterdir() if path.name in names]
    old.sort(key=lambda path: path.name != SUMMARY)
    if old and not overwrite:
        raise CoppiceError("results_exist", path=str(out))

    # Not in the stage, which is deleted if the backend is killed half way through these moves.
    earlier = _new_folder(out, "earlier-result-")
    moves = [(path, earlier / path.name) for path in old]
    moves += [(path, out / path.name) for path in new]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException as error:
        for moved_from, moved_to in reversed(done):
            moved_to.rename(moved_from)
        earlier.rmdir()
        if isinstance(error, OSError):
            raise CoppiceError("output_locked", name=source.name) from error
        raise
    shutil.rmtree(earlier, ignore_errors=True)


def _earlier_files(out: Path) -> set[str]:
    """The rasters and the chart of a result that is in the folder already."""
    try:
        summary = Summary.read(out)
    except CoppiceError:
        return set()
    names = {name for layer in summary.layers for name in (layer.path, layer.confidence)}
    if summary.series:
        names.add(summary.series.chart)
        names.update(kind.timeline.file for kind in KINDS.values() if kind.timeline)
    return names
