"""The role of each band: from any usual name for it, or else from its pixels."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..contract.errors import CoppiceError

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

# The usual orders of bands in a file that does not name them.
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


def band_number(name: str) -> str | None:
    """The number in a name such as "B08", "SR_B4" or "band 8a"."""
    numbers = _NUMBER.findall(name.lower())
    return numbers[-1] if numbers else None


def role_of_word(name: str) -> str | None:
    """The role in a name such as "Red", "nir08" or "Blue (490 nm)"."""
    bare = re.sub(r"\(.*\)|\d+ ?nm|^(sr|nbart?)_|band ?\d*|[\W_]", "", name.lower())
    return next((role for role, words in _WORDS.items() if re.fullmatch(words, bare)), None)


def roles_from_names(names: Sequence[str | None], hint: str = "") -> Roles:
    """None for a band that is unused or whose name says nothing. `hint` may name the sensor."""
    roles = [role_of_word(name or "") for name in names]
    numbers = [
        None if role else band_number(name or "") for name, role in zip(names, roles, strict=True)
    ]
    for number, role in _sensor_numbering(names, numbers, hint).items():
        if number in numbers and role not in roles:
            roles[numbers.index(number)] = role
    # Where two bands have one role, the first keeps it.
    return [None if role in roles[:index] else role for index, role in enumerate(roles)]


def typed_roles(text: str, count: int, name: str) -> Roles:
    """From a list that the user typed for the `count` bands of the image `name`."""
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


def is_alpha(values: Array) -> bool:
    """A real alpha band is nearly all clear or opaque. Most NAIP files give that tag to NIR."""
    return bool(np.isin(values, (0, 1, 255, 65535)).mean() > 0.9)


def picture_order(sample: Array, tagged: Roles) -> Roles | None:
    """The roles in a picture. None where it may be colour-infrared."""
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
    is_colour_infrared = crimson.mean() > max(0.05, 5 * leafy.mean())
    return None if is_colour_infrared else roles


def reflectance_order(sample: Array) -> Roles | None:
    """The one usual stack that the sample, [bands, pixels], bears out, if there is one."""
    quality: Roles = []
    if len(sample) > 4:
        last = sample[-1]
        if 1 < last.max() <= 11 and (last % 1 == 0).all():
            quality = ["scl"]
        elif is_alpha(last):
            quality = [ALPHA]
    stacks = [stack for stack in _STACKS if len(stack) == len(sample) - len(quality)]
    # Nothing else has as many bands as Sentinel-2, so those need no plants to prove them.
    fitting = [
        stack
        for stack in stacks
        if len(stack) >= 12 or _is_plausible(dict(zip(stack, sample, strict=False)))
    ]
    return fitting[0] + quality if len(fitting) == 1 else None


def _sensor_numbering(
    names: Sequence[str | None], numbers: Sequence[str | None], hint: str
) -> dict[str, str]:
    """The role of each number. B4 is red on two sensors, NIR on a third, or merely the fourth."""
    if re.search(r"(?<![a-z])L[CO]0?[89](?!\d)", hint, re.I):
        return LANDSAT_8
    if re.search(r"(?<![a-z])L[TE]0?[457](?!\d)", hint, re.I):
        return LANDSAT_5
    present = {number for number in numbers if number}
    words = " ".join(name or "" for name in names).lower()
    if "sr_" in words:  # Landsat 5's sixth band is thermal, and so has no surface reflectance
        surface = {band_number(name) for name in names if name and "sr_" in name.lower()}
        return LANDSAT_5 if "1" in present and "6" not in surface else LANDSAT_8
    is_zero_padded = re.search(r"b0\d", words)
    only_counts = list(numbers) == [str(n + 1) for n in range(len(numbers))]
    if only_counts and not is_zero_padded:
        return {}
    if {"10", "11"} <= present and not present & {"12", "8a"}:
        return LANDSAT_8
    if present & {"8", "8a", "11", "12"} or is_zero_padded:
        return SENTINEL_2
    return LANDSAT_5 if "1" in present and "6" not in present else LANDSAT_8


def _is_plausible(bands: dict[str | None, Array]) -> bool:
    """Whether the greenest pixels look like plants, and red varies more than blue."""
    greenness = bands["nir"] - bands["red"]
    is_plant = greenness >= np.quantile(greenness, 0.9)
    plants = {role: np.median(values[is_plant]) for role, values in bands.items()}
    nir_rise = plants["nir"] - plants["green"]
    if nir_rise < 0.4 * abs(plants["green"]) or plants["green"] < plants["red"] - 0.1 * nir_rise:
        return False
    if "swir1" in bands and not plants["nir"] > plants["swir2"] < plants["swir1"]:
        return False
    is_rapideye = None in bands and len(bands) == 5
    if is_rapideye and plants[None] > plants["nir"]:  # the red edge lies under NIR
        return False
    red_range = np.ptp(np.quantile(bands["red"], (0.02, 0.98)))
    blue_range = np.ptp(np.quantile(bands["blue"], (0.02, 0.98)))
    return bool(red_range > 1.1 * blue_range)
