"""What the backend can be asked to do. Each default is written here, once.

QGIS imports this module, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any, Union

AUTO = "auto"
DEVICES = (AUTO, "cpu", "cuda")
CLOUD_TESTS = ("built-in", "omnicloudmask")


@dataclass(frozen=True)
class Image:
    """A raster, URL, product or folder, with whatever the user says in place of its metadata."""

    source: str
    name: str | None = None
    date: str | None = None  # YYYY-MM-DD or YYYY
    bands: str | None = None  # in file order, such as "blue,green,red,nir"; "-" skips a band
    crs: str | None = None
    nodata: float | None = None


@dataclass(frozen=True)
class InspectJob:
    """Say what each image holds and which model would map them.

    The result has `images` (each with `name`, `date`, `bands`, `resolution` and `problem`),
    `models` (every bundled card), `model` (the chosen card), `reason` and `problem`.
    A reason or a problem is a message as a dict, or None.
    """

    images: tuple[Image, ...] = ()
    model: str = AUTO
    resolution: float | None = None


@dataclass(frozen=True)
class MapJob:
    """Map the images into the folder `out`. The result is the content of `summary.json`."""

    images: tuple[Image, ...]
    out: str
    model: str = AUTO  # or a bundled model's name, or a model file
    resolution: float | None = None  # metres a pixel, for imagery with no georeference
    area: str | None = None  # a polygon file
    min_area: float | None = None  # hectares; None takes the model's few pixels
    green_up_years: float = 3.0
    clouds: str = CLOUD_TESTS[0]
    device: str = AUTO
    threads: int | None = None  # None takes one a core
    overwrite: bool = False


Job = Union[InspectJob, MapJob]
_JOBS: dict[str, Any] = {job.__name__: job for job in (InspectJob, MapJob)}

# Sent to the worker, on a line of its own, to stop the job that it is running.
CANCEL = "cancel"


def to_json(job: Job) -> str:
    return json.dumps({"type": type(job).__name__, **asdict(job)})


def from_json(line: str) -> Job:
    fields = json.loads(line)
    fields["images"] = tuple(Image(**image) for image in fields["images"])
    job: Job = _JOBS[fields.pop("type")](**fields)
    return job
