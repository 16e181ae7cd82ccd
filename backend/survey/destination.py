"""The output folder, which gets a whole result or stays as it was."""

from __future__ import annotations

import errno
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pyogrio.errors import DataLayerError, DataSourceError

from ..errors import CoppiceError
from ..events import Emit, Scratch
from ..imagery.datasets import GDAL_ERRORS

SUMMARY = "summary.json"
_UNFINISHED = ".coppice-unfinished-"
_NEARLY_FULL = 2**20


@contextmanager
def staged(out: Path, overwrite: bool, emit: Emit) -> Iterator[Path]:
    """Yields a folder whose files are moved into `out` once all are written."""
    is_new, stage = False, None
    try:
        if not overwrite and (out / SUMMARY).exists():
            raise CoppiceError("results_exist", path=str(out))
        is_new = not out.exists()
        out.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=_UNFINISHED, dir=out))
        emit(Scratch(str(stage)))
        yield stage
        # GDAL does not report a write that fails as it closes a file.
        if shutil.disk_usage(stage).free < _NEARLY_FULL:
            raise CoppiceError("disk_full", path=str(out))
        _publish(stage, out, overwrite)
        for abandoned in out.glob(f"{_UNFINISHED}*"):
            shutil.rmtree(abandoned, ignore_errors=True)
    except (OSError, DataSourceError, DataLayerError, *GDAL_ERRORS) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or (
            stage and stage.exists() and shutil.disk_usage(stage).free < _NEARLY_FULL
        ):
            raise CoppiceError("disk_full", path=str(out)) from error
        detail = getattr(error, "strerror", None) or str(error)
        raise CoppiceError("cannot_write", path=str(out), detail=detail) from error
    finally:
        if stage:
            shutil.rmtree(stage, ignore_errors=True)
        if is_new:
            with suppress(OSError):
                out.rmdir()  # succeeds only where it is empty


def _publish(stage: Path, out: Path, overwrite: bool) -> None:
    new = sorted(
        (path for path in stage.iterdir() if path.is_file()), key=lambda p: p.name == SUMMARY
    )
    names = {path.name for path in new} | _earlier_files(out)
    # Stale statistics or a stale journal would be applied to the new file of the same name.
    sidecars = {name + suffix for name in names for suffix in (".aux.xml", ".ovr", "-wal", "-shm")}
    old = sorted(
        (path for path in out.iterdir() if path.name in names | sidecars),
        key=lambda p: p.name != SUMMARY,
    )
    if old and not overwrite:
        raise CoppiceError("results_exist", path=str(out))

    # Not in the stage, which is deleted if the backend is killed half way through these moves.
    earlier = Path(tempfile.mkdtemp(prefix="earlier-result-", dir=out))
    moves = [(path, earlier / path.name) for path in old] + [
        (path, out / path.name) for path in new
    ]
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
    try:
        layers = json.loads((out / SUMMARY).read_bytes())["layers"]
        return {layer[key] for layer in layers for key in ("path", "confidence")}
    except (OSError, ValueError, LookupError, TypeError):
        return set()
