"""The range of each setting, and the language, checked before a job does any work."""

from __future__ import annotations

from dataclasses import is_dataclass

from . import jobs
from .errors import CoppiceError
from .messages.catalogues import ENGLISH, codes, nearest
from .messages.language import Language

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
    "training_minutes": (0.01, 10_000),
    "megapixels": (0.01, 100),
    "tau": (0.5, 0.999),
    "pseudo_weight": (0, 100),
    "seed": (0, 2**31),
    "count": (1, 100),
    "min_cover": (0, 100),
    "min_width": (0, 200),
    "radius": (0.1, 10_000),
    "tolerance": (0, 1000),
    "margin": (1, 100),
    "threshold": (0.001, 0.999),
    "scale": (0.001, 100_000),
}
_OWN_RANGES = {(jobs.SampleJob, "count"): (10, 10_000), (jobs.Forest, "min_area"): (0, 100)}


def check_settings(job: object) -> None:
    if getattr(job, "images", None) == () and not isinstance(job, jobs.InspectJob):
        raise CoppiceError("no_images")
    for name, value in vars(job).items():
        if is_dataclass(value):
            check_settings(value)
        elif value is not None and name in _RANGES:
            least, most = _OWN_RANGES.get((type(job), name), _RANGES[name])
            if not least <= value <= most:
                setting = name.replace("_", " ")
                raise CoppiceError("bad_setting", name=setting, value=value, least=least, most=most)


def language_of(asker: object) -> Language:
    """By its `language`, which may be a locale such as es_MX, and its `decimal_mark`."""
    wanted = getattr(asker, "language", None) or ENGLISH
    if (code := nearest(wanted)) is None:
        raise CoppiceError("unknown_language", language=wanted, choices=", ".join(codes()))
    return Language(code, getattr(asker, "decimal_mark", None))
