"""Turns text, backend messages and numbers into the user's language."""

from __future__ import annotations

import re
from typing import Any

from qgis.PyQt.QtCore import QCoreApplication, QLocale

from ..backend.messages import TEMPLATES, Message
from .credentials import redact

_CLI_OPTION = re.compile(r" \(--[\w-]+\)")  # it means nothing in QGIS


def tr(text: str) -> str:
    return QCoreApplication.translate("Coppice", text)


def say(message: Message | dict[str, Any]) -> str:
    """A backend message, from an event or from a job's result."""
    if isinstance(message, dict):
        message = Message(**message)
    template = _CLI_OPTION.sub("", tr(TEMPLATES[message.id]))
    return redact(template.format(**message.args))


def hectares(value: float) -> str:
    # A drone survey's patches can be a few square metres, which must not read as none.
    return QLocale().toString(float(value), "f", 4 if 0 < value < 0.01 else 2)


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
