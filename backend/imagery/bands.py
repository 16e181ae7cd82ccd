"""The role of a band, from any usual name for it."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..contract.errors import CoppiceError

# MERGED The role of a band, from any usual name for it.

SPECTRAL = ("blue", "green", "red", "nir", "swir1", "swir2")
QUALITY = ("scl", "qa_pixel", "udm", "udm2")
ALPHA = "alpha"
Roles = list[str | None]

# Band numbers, with the better band first where two would serve.
SENTINEL_2 = {
    "2": "blue",
    "3": "green",
    "4": "red",
    "8": "nir",
    "8a": "nir",
    "11": "swir1",
    "12": "swir2",
}
LANDSAT_8 = dict(zip("234567", SPECTRAL, strict=True))
LANDSAT_5 = dict(zip("123457", SPECTRAL, strict=True))

_WORDS = {
    "blue": "b|blue",
    "green": "g|green",
    "red": "r|red",
    "nir": "n|nir|nir1|nir08|ir|infrared|nearinfrared|nearir|nirbroad",
    "swir1": "swir|swir1|swir16|shortwaveinfrared1",
    "swir2": "swir2|swir22|shortwaveinfrared2",
    "scl": "scl|sceneclassification",
    "qa_pixel": "qapixel",
    "udm": "udm",
    "udm2": "udm2",
    ALPHA: "a|alpha",
}
_UNUSED = re.compile(r"-?|_|skip|none|coastal.*|rededge\d?|yellow|pan|cirrus|thermal")
_NUMBER = re.compile(r"(?:^|[\W_])(?:sr_?)?b(?:and)?[ _]?0?(\d\d?|8a)(?=$|[\W_])")


def band_number(name: str) -> str | None:
    numbers = _NUMBER.findall(name.lower())
    return numbers[-1] if numbers else None


def role_of_word(name: str) -> str | None:
    bare = re.sub(r"\(.*\)|\d+ ?nm|^(sr|nbart?)_|band ?\d*|[\W_]", "", name.lower())
    return next((role for role, words in _WORDS.items() if re.fullmatch(words, bare)), None)


def roles_from_names(names: Sequence[str | None], hint: str = "") -> Roles:
    """None for a band that is unused or whose name says nothing. `hint` may name the sensor."""
    roles = [role_of_word(name or "") for name in names]
    numbers = [
        None if role else band_number(name or "") for name, role in zip(names, roles, strict=True)
    ]
    for number, role in _sensor(names, numbers, hint).items():
        if number in numbers and role not in roles:
            roles[numbers.index(number)] = role
    return [None if role in roles[:index] else role for index, role in enumerate(roles)]


def typed_roles(text: str, count: int, name: str) -> Roles:
    names = [part.strip() for part in text.split(",")]
    if len(names) > count:
        raise CoppiceError("too_many_bands", name=name, given=len(names), count=count)
    for word in names:
        if not (role_of_word(word) or band_number(word) or _UNUSED.fullmatch(word.lower())):
            raise CoppiceError("unknown_band", value=word)
    words = [role for role in map(role_of_word, names) if role]
    if len(set(words)) < len(words):
        raise CoppiceError("repeated_band", value=text)
    return roles_from_names(names, name) + [None] * (count - len(names))


def _sensor(
    names: Sequence[str | None], numbers: Sequence[str | None], hint: str
) -> dict[str, str]:
    """Whose numbers these are. B4 is red on two sensors, NIR on a third, or merely the fourth."""
    present = {number for number in numbers if number}
    words = " ".join(name or "" for name in names).lower()
    if re.search(r"(?<![a-z])L[CO]0?[89](?!\d)", hint, re.I):
        return LANDSAT_8
    if re.search(r"(?<![a-z])L[TE]0?[457](?!\d)", hint, re.I):
        return LANDSAT_5
    if "sr_" in words:
        return LANDSAT_5 if "1" in present and not {"6"} & _surface(names) else LANDSAT_8
    if list(numbers) == [str(n + 1) for n in range(len(numbers))] and not re.search(r"b0\d", words):
        return {}
    if {"10", "11"} <= present and not present & {"12", "8a"}:
        return LANDSAT_8
    if present & {"8", "8a", "11", "12"} or re.search(r"b0\d", words):
        return SENTINEL_2
    return LANDSAT_5 if "1" in present and "6" not in present else LANDSAT_8


def _surface(names: Sequence[str | None]) -> set[str | None]:
    return {band_number(name) for name in names if name and "sr_" in name.lower()}


# MERGED The order of unnamed bands, where the pixels bear out one usual stack and no oth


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
