"""The role of a band, from any usual name for it."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..errors import CoppiceError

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
