"""What the backend says while it runs a job. Done, Failed or Cancelled comes last.

QGIS imports this module, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Union, get_args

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
    """`result` is the job's result, encoded. Whoever receives it decodes it, once."""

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


class JobProgress:
    """A job's progress, from that of its steps, which may run side by side.

    Each step is named by the id of its message, and given its share of the whole.
    """

    def __init__(self, emit: Emit, **shares: float) -> None:
        self._emit = emit
        self._shares = shares
        self._done = dict.fromkeys(shares, 0.0)

    def of(self, step: str) -> Callable[[float], None]:
        """A callback that takes the fraction of the step that is done."""
        return partial(self._advance, step)

    def finish(self, step: str) -> None:
        """Marks the step as done, without an event."""
        self._done[step] = 1

    def repeat(self) -> None:
        """Names the first step that is not done, and gives the user a chance to cancel."""
        *earlier, last = self._shares
        current = next((step for step in earlier if self._done[step] < 1), last)
        fraction = sum(self._shares[step] * done for step, done in self._done.items())
        self._emit(Progress(min(fraction, 1), Message(current)))

    def _advance(self, step: str, done: float) -> None:
        self._done[step] = max(done, self._done[step])
        self.repeat()


class Notices:
    """Emits each notice once, and keeps them all for the result."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self.messages: list[Message] = []

    def add(self, *messages: Message) -> None:
        for message in messages:
            if message not in self.messages:
                self.messages.append(message)
                self._emit(Notice(message))
