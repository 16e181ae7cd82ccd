"""The gettext catalogues in i18n/, one for each language but English."""

from __future__ import annotations

import gettext
import os
import re
from functools import cache
from pathlib import Path

ENGLISH = "en"
_TRADITIONAL = {"hant", "tw", "hk", "mo"}  # Chinese, for which Simplified is no stand-in


def folder() -> Path:
    return Path(os.environ.get("COPPICE_I18N") or Path(__file__).resolve().parents[3] / "i18n")


def codes() -> list[str]:
    return [ENGLISH, *sorted(path.stem for path in folder().glob("*.mo"))]


def nearest(locale: str) -> str | None:
    """The code that serves a locale such as es_MX, pt or zh-Hans."""
    wanted = re.split("[-_.@]", locale.lower())
    if wanted[0] == "zh" and "hans" not in wanted and _TRADITIONAL.intersection(wanted):
        wanted[:2] = "zh", "hant"
    related = {code.lower(): code for code in codes() if code.split("_")[0] == wanted[0]}
    if (exact := related.get("_".join(wanted[:2]))) or "hant" in wanted:
        return exact
    return next(iter(related.values()), None)


def catalogue(code: str) -> gettext.NullTranslations:
    return gettext.NullTranslations() if code == ENGLISH else _read(folder() / f"{code}.mo")


@cache
def _read(path: Path) -> gettext.NullTranslations:
    with path.open("rb") as file:
        return gettext.GNUTranslations(file)
