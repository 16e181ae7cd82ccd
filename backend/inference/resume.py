"""The folder in which a run keeps its tiles, and which the same run finds again."""

from __future__ import annotations

import hashlib
import math
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..change.predictor import Predictor
from ..contract.errors import CoppiceError
from ..imagery.series import Series
from ..io.datasets import opened

_PREFIX = ".coppice-resume-"
_WORTH_KEEPING = 64  # tiles, after a failure that may pass, such as a dropped connection


def tile_folder(out: Path, predictor: Predictor, engines: Sequence[str]) -> Path:
    folder = out / (_PREFIX + _fingerprint(predictor, engines))
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def tidying_tiles(out: Path) -> Iterator[None]:
    """Wraps a run. Tiles outlive one that is cancelled or killed, and go once one succeeds."""
    is_new, fewest_kept = not os.path.lexists(out), 1.0
    try:
        yield
        fewest_kept = math.inf
    except CoppiceError as error:
        fewest_kept = math.inf if error.message.id == "disk_full" else _WORTH_KEEPING
        raise
    finally:
        with suppress(OSError):
            for folder in list(out.glob(f"{_PREFIX}*")):
                if len(list(folder.glob("*_*"))) < fewest_kept:
                    shutil.rmtree(folder, ignore_errors=True)
            if is_new:
                out.rmdir()  # succeeds only where it is empty


def local_files(series: Series) -> list[Path]:
    """All that the imagery is read from, short of what is on a server."""
    sheets = [sheet for date in series.dates for sheet in date.reader.scene.sheets]
    names = {sheet.source for sheet in sheets}
    for path in {band.path for sheet in sheets for band in sheet.bands.values()}:
        with opened(path) as dataset:
            names.update(dataset.files)
    # QGIS saves a layer's statistics beside it whenever it likes.
    kept = (name for name in sorted(names) if "://" not in name and not name.endswith(".aux.xml"))
    return [path for path in map(Path, kept) if path.is_file()]


def _fingerprint(predictor: Predictor, engines: Sequence[str]) -> str:
    """Of all that a tile depends on. The area and the minimum patch are not among it."""
    series, model = predictor.series, predictor.model
    code = sorted(Path(__file__).parents[1].glob("i*/**/*.py"))  # imagery and inference
    files = [(path, path.stat()) for path in [*local_files(series), *code]]
    facts = (
        [(path.resolve(), found.st_size, found.st_mtime_ns) for path, found in files],
        [(date.reader.scene, date.shift, date.baseline, date.haze) for date in series.dates],
        (series.grid, series.detector is None, model.card, predictor.calendar, predictor.alpha),
        engines,
    )
    return hashlib.sha256(repr(facts).encode() + model.graph.SerializeToString()).hexdigest()[:16]
