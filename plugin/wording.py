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
    return Language(nearest(_locale_name()) or ENGLISH, _decimal_mark(), cli_options=False)


class _Template(str):
    def format(self, *args: object, **named: object) -> str:
        """Numbers take the user's decimal mark."""
        return language().vformat(self, args, named)


def tr(text: str, context: str | None = None) -> str:
    """Translate. Both arguments must be literals. `context` tells apart two meanings of a text."""
    translated = language().translate(text, context)
    return _Template(translated) if "{" in text else translated  # a QVariant wants a plain str


def stored(text: str) -> str:
    """Translate English that a job or the catalogue keeps, such as a choice or a model's title."""
    return language().stored(text)


def in_language(job: Job) -> Job:
    """The job, set to write its pages and charts in the user's language."""
    if not hasattr(job, "language"):
        return job
    settings: dict[str, Any] = {
        "language": language().code,
        "decimal_mark": language().decimal_mark,
    }
    return replace(job, **settings)


def say(message: Message) -> str:
    """A backend message, from an event or from a job's result."""
    return redact(language().say(message.id, message.args))


def decimal(value: float, places: int) -> str:
    return language().format_field(value, f".{places}f")


def hectares(value: float) -> str:
    # A drone survey's patches can be a few square metres, which must not read as none.
    return decimal(value, 4 if 0 < abs(value) < 0.01 else 2)


def percent(share: float) -> str:
    # Rounded down, so that 100% means all of it.
    return tr("{number}%").format(number=int(round(100 * share, 6)))


def time_left(seconds: float) -> str:
    if seconds < 60:
        return tr("about {seconds} s left").format(seconds=max(5, 5 * round(seconds / 5)))
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours:
        return tr("about {hours} h {minutes} min left").format(hours=hours, minutes=minutes)
    return tr("about {minutes} min left").format(minutes=minutes)


def _locale_name() -> str:
    application = QgsApplication.instance()
    if application and application.translation():  # the desktop's, which heeds --lang
        return str(application.translation())
    return _locale_setting("locale/userLocale") or str(QLocale.system().name())


def _decimal_mark() -> str:
    chosen = _locale_setting("locale/globalLocale")  # qgis_process does not apply it to QLocale
    locale = QLocale(chosen) if chosen else QLocale()
    return "," if locale.decimalPoint() == "," else "."


def _locale_setting(name: str) -> str:
    """Empty unless the user has overridden the system's locale."""
    settings = QgsSettings()
    is_overridden = settings.value("locale/overrideFlag", False, type=bool)
    return settings.value(name, "") if is_overridden else ""
