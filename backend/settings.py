"""The range of each setting, checked before a job does any work."""

from __future__ import annotations

from . import jobs
from .errors import CoppiceError

_RANGES = {
    "resolution": (0.0001, 10_000),
    "min_area": (0, 1_000_000),
    "green_up_years": (0, 100),
    "alpha": (jobs.LEAST_ALPHA, jobs.MOST_ALPHA),
    "precision": (0.01, 1),
    "recall": (0.01, 1),
    "beta": (0.01, 100),
    "threads": (1, 256),
    "minutes": (0.05, 10_000),
    "tau": (0.5, 0.999),
    "pseudo_weight": (0, 100),
    "seed": (0, 2**31),
    "count": (1, 100),
}


def check_settings(job: jobs.Job) -> None:
    if not job.images and not isinstance(job, jobs.InspectJob):
        raise CoppiceError("no_images")
    for name, (least, most) in _RANGES.items():
        value = getattr(job, name, None)
        if value is not None and not least <= value <= most:
            setting = name.replace("_", " ")
            raise CoppiceError(
                "bad_setting", name=setting, value=str(value), least=least, most=most
            )
