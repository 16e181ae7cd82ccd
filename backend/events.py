"""What the backend says while it runs a job. Done, Failed or Cancelled comes last.

QGIS imports this module, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any, Callable, Union, get_args

from .messages import Message


@dataclass(frozen=True)
class Progress:
    fraction: float  # of the whole job
    message: Message


@dataclass(frozen=True)
class Notice:
    """Something that the backend assumed or corrected, which the user should know."""

    message: Message


@dataclass(frozen=True)
class Curve:
    """A point on the training curves. `fraction` is of the whole job."""

    stage: str  # "pretraining", "teacher", "student", "clearing" or "extent"
    fraction: float
    loss: float
    iou: float | None = None  # on held-out places, where it was measured at this point


@dataclass(frozen=True)
class Scratch:
    """A folder of unfinished work, which is the caller's to delete if the backend dies."""

    path: str


@dataclass(frozen=True)
class Done:
    result: dict[str, Any]


@dataclass(frozen=True)
class Failed:
    message: Message


@dataclass(frozen=True)
class Cancelled:
    pass


Event = Union[Progress, Notice, Curve, Scratch, Done, Failed, Cancelled]
Emit = Callable[[Event], None]
_EVENTS: dict[str, Any] = {event.__name__: event for event in get_args(Event)}


def to_json(event: Event) -> str:
    return json.dumps({"type": type(event).__name__, **asdict(event)})


def from_json(line: str) -> Event:
    fields = json.loads(line)
    if "message" in fields:
        fields["message"] = Message(**fields["message"])
    event: Event = _EVENTS[fields.pop("type")](**fields)
    return event
