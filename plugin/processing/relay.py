"""Passes a job's events to Processing's feedback, with the time left."""

from __future__ import annotations

import time

from qgis.core import QgsProcessingFeedback

from ...backend import events
from ..wording import say, time_left

_SETTLE_SECONDS = 2  # an estimate from less is noise
_QUIET_SECONDS = 5  # Processing logs every progress text


class Relay:
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._start: tuple[float, float] | None = None
        self._step = ""
        self._next_text = 0.0

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Notice):
            self._feedback.pushWarning(say(event.message))
        elif isinstance(event, events.Progress):
            self._feedback.setProgress(100 * event.fraction)
            self._describe(say(event.message), event.fraction)

    def _describe(self, step: str, fraction: float) -> None:
        now = time.monotonic()
        self._start = self._start or (now, fraction)
        if step == self._step and now < self._next_text:
            return
        elapsed, done = now - self._start[0], fraction - self._start[1]
        self._step = step
        if elapsed >= _SETTLE_SECONDS and done > 0:
            step = f"{step} ({time_left(elapsed * (1 - fraction) / done)})"
            self._next_text = now + _QUIET_SECONDS
        else:
            self._next_text = now + _SETTLE_SECONDS
        self._feedback.setProgressText(step)
