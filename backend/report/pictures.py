"""The pictures of one place that a reviewer compares."""

from __future__ import annotations

import base64
import functools
from pathlib import Path
from typing import Any

import cv2

from ..analysis.result import Result
from ..change.periods import VEGETATION
from ..contract.errors import CoppiceError
from ..contract.events import Emit
from ..contract.jobs import PicturesJob
from ..io.staging import SUMMARY
from .camera import Camera
from .view import View


def run_pictures(job: PicturesJob, emit: Emit) -> dict[str, Any]:
    result = Result.open(job.result)
    camera = _camera(result.folder, (result.folder / SUMMARY).stat().st_mtime_ns)
    dates = [entry["dates"][0] for entry in result.entries(VEGETATION)]
    if unknown := [date for date in job.dates if date not in dates]:
        raise CoppiceError("imagery_changed", name=unknown[0])
    x, y = ~result.grid.transform @ job.centre
    span = job.span / result.grid.transform.a
    view = View.around((x, y, x, y), span, (job.pixels, job.pixels), result.grid)
    pictures = (camera.picture(dates.index(date), view) for date in job.dates)
    files = (cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes() for picture in pictures)
    return {"pictures": [base64.b64encode(file).decode() for file in files]}


@functools.lru_cache(maxsize=2)
def _camera(folder: Path, written: int) -> Camera:
    """Kept between jobs, as a folder of scenes is slow to open. It holds no file open."""
    return Camera(Result.open(str(folder)), lambda: None)
