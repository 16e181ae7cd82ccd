"""Turns text, backend messages and numbers into the user's language."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import Any

from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QLocale

from ..backend.contract.jobs import Job
from ..backend.contract.messages import Message
from ..backend.contract.messages.catalogues import ENGLISH, nearest
from ..backend.contract.messages.language import Language
from .credentials import redact


@cache
def language() -> Language:
    """Settled on the main thread as the plugin loads. QGIS, too, changes only on a restart."""
    application, settings = QgsApplication.instance(), QgsSettings()
    is_chosen = settings.value("locale/overrideFlag", False, type=bool)
    locale = (
        (application and application.translation())  # the desktop's, which heeds --lang
        or (is_chosen and settings.value("locale/userLocale", ""))
        or QLocale.system().name()
    )
    numbers = is_chosen and settings.value("locale/globalLocale", "")  # qgis_process ignores it
    mark = "," if (QLocale(numbers) if numbers else QLocale()).decimalPoint() == "," else "."
    return Language(nearest(locale) or ENGLISH, mark, cli_options=False)


class _Template(str):
    def format(self, *args: object, **named: object) -> str:
        """Numbers take the user's decimal mark."""
        return language().vformat(self, args, named)


def tr(text: str, context: str | None = None) -> str:
    """Both must be literals. `context` tells apart two meanings of the same English."""
    translated = language().translate(text, context)
    return _Template(translated) if "{" in text else translated  # a QVariant wants a plain str


def stored(text: str) -> str:
    """English that Coppice keeps in files and jobs, as in a model's card."""
    return language().stored(text)


def in_language(job: Job) -> Job:
    """So that the pages and charts that it writes are as the user reads them."""
    if not hasattr(job, "language"):
        return job
    spoken: dict[str, Any] = {"language": language().code, "decimal_mark": language().decimal_mark}
    return replace(job, **spoken)


def say(message: Message | dict[str, Any]) -> str:
    """A backend message, from an event or from a job's result."""
    if isinstance(message, dict):
        message = Message(**message)
    return redact(language().say(message.id, message.args))


def decimal(value: float, places: int) -> str:
    return language().format_field(value, f".{places}f")


def hectares(value: float) -> str:
    # A drone survey's patches can be a few square metres, which must not read as none.
    return decimal(value, 4 if 0 < value < 0.01 else 2)


def percent(share: float) -> str:
    # Down, so that 100% means all of it.
    return tr("{number}%").format(number=int(round(100 * share, 6)))


def time_left(seconds: float) -> str:
    if seconds < 60:
        return tr("about {seconds} s left").format(seconds=max(5, 5 * round(seconds / 5)))
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return tr("about {hours} h {minutes} min left").format(hours=hours, minutes=minutes)
    return tr("about {minutes} min left").format(minutes=minutes)
