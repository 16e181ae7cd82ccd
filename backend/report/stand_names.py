"""What the user calls each stand."""

from __future__ import annotations

import re

import numpy as np

from ..errors import CoppiceError
from ..figures.patch_table import Patches

# In order of preference.
_NAMELIKE = r"(^|_)name?($|_)", r"stand|parcel|compart|plot|label", r"(^|_)(id|no|nr|code)($|_)"


def named(stands: Patches, field: str | None, source_name: str) -> Patches:
    """With `name` alone, which is empty where a stand has none."""
    if field and field not in stands.columns:
        fields = ", ".join(stands.columns)
        raise CoppiceError("no_such_field", name=source_name, field=field, fields=fields)
    field = field or _likeliest(stands)
    names = _texts(stands, field) if field else [""] * len(stands)
    return Patches(stands.outlines, {"name": np.array(names, object)})


def _likeliest(stands: Patches) -> str | None:
    """A field such as `stand_age` sounds right, but doesn't tell the stands apart."""
    telling = [f for f in stands.columns if len(set(_texts(stands, f))) > len(stands) / 2]
    worded = [f for f in telling if stands.columns[f].dtype == object]
    whole = [f for f in telling if stands.columns[f].dtype.kind in "iu"]
    likely = [f for pattern in _NAMELIKE for f in worded + whole if re.search(pattern, f, re.I)]
    return next(iter(likely + worded), None)


def _texts(stands: Patches, field: str) -> list[str]:
    return [
        "" if value is None or value != value else str(value)
        for value in stands.columns[field].tolist()
    ]
