"""The order of unnamed bands, where the pixels bear out one usual stack and no other."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from .band_names import ALPHA, Roles

_STACKS = [
    [None if role == "-" else role for role in stack.split()]
    for stack in (
        "blue green red nir",
        "red green blue nir",
        "nir red green blue",
        "blue green red - nir",  # RapidEye
        "blue green red nir swir1 swir2",
        "- blue green red nir swir1 swir2",  # Landsat 8 and 9
        "- blue - green - red - nir",  # PlanetScope SuperDove
        "blue green red - - - nir - swir1 swir2",  # Sentinel-2 at 10 and 20 m
        "- blue green red - - - nir - - swir1 swir2",  # Sentinel-2 L2A
        "- blue green red - - - nir - - - swir1 swir2",  # Sentinel-2 L1C
    )
]


def is_alpha(values: Array) -> bool:
    """A real alpha band is nearly all clear or opaque. Most NAIP files give that tag to NIR."""
    return bool(np.isin(values, (0, 1, 255, 65535)).mean() > 0.9)


def picture_order(sample: Array, tagged: Roles) -> Roles | None:
    """For display values. `sample` is [bands, pixels]."""
    roles = list(tagged)
    if not {"red", "green", "blue"} <= set(roles):
        if len(roles) not in (3, 4):
            return None
        roles[:3] = "red", "green", "blue"
    if len(roles) >= 4:
        roles[3] = ALPHA if is_alpha(sample[3]) else "nir"
    red, green, blue = (sample[roles.index(role)] for role in ("red", "green", "blue"))
    # Plants are crimson in colour-infrared, and nothing is green. Red soil is short of blue.
    crimson = (red > 1.5 * green) & (blue > 0.9 * green) & (red > 0.3 * sample.max())
    leafy = (green > 1.06 * red) & (green > 1.06 * blue)
    return None if crimson.mean() > max(0.05, 5 * leafy.mean()) else roles


def reflectance_order(sample: Array) -> Roles | None:
    last = sample[-1]
    if len(sample) > 4 and last.max() <= 11 and (last % 1 == 0).all() and last.max() > 1:
        extra: Roles = ["scl"]
    else:
        extra = [ALPHA] if len(sample) > 4 and is_alpha(last) else []
    stacks = [stack for stack in _STACKS if len(stack) == len(sample) - len(extra)]
    # Nothing else has as many bands as Sentinel-2, so those need no plants to prove them.
    fitting = [
        stack
        for stack in stacks
        if len(stack) >= 12 or _fits(dict(zip(stack, sample, strict=False)))
    ]
    return fitting[0] + extra if len(fitting) == 1 else None


def _fits(bands: dict[str | None, Array]) -> bool:
    """Whether the greenest pixels look like plants, and red varies more than blue."""
    excess = bands["nir"] - bands["red"]
    plants = excess >= np.quantile(excess, 0.9)
    usual = {role: np.median(values[plants]) for role, values in bands.items()}
    rise = usual["nir"] - usual["green"]
    if rise < 0.4 * abs(usual["green"]) or usual["green"] < usual["red"] - 0.1 * rise:
        return False
    if "swir1" in bands and not usual["nir"] > usual["swir2"] < usual["swir1"]:
        return False
    if None in bands and len(bands) == 5 and usual[None] > usual["nir"]:
        return False
    red, blue = (np.ptp(np.quantile(bands[role], (0.02, 0.98))) for role in ("red", "blue"))
    return bool(red > 1.1 * blue)
