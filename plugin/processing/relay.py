"""Runs a job for an algorithm, passing its events to Processing's feedback with the time left."""

from __future__ import annotations

import time
from typing import Any

from qgis.core import QgsProcessingFeedback

from ...backend.contract import events, jobs
from ..runtime.workers import WORKERS
from ..wording import in_language, say, time_left, tr
from .feedback import DockFeedback

_SETTLE_SECONDS = 2  # an estimate from less is noise
_QUIET_SECONDS = 5  # Processing logs every progress text


def run_job(job: jobs.Job, feedback: QgsProcessingFeedback) -> dict[str, Any]:
    relay = Relay(feedback)
    return WORKERS.run(in_language(job), relay, relay.cancelled, relay.insisted)


class Relay:
    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._dock = feedback if isinstance(feedback, DockFeedback) else None
        self._start: tuple[float, float] | None = None
        self._step = ""
        self._next_text = 0.0
        self._learning = False
        self._saving = False
        self._resumed: float | None = None  # when

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Notice):
            self._feedback.pushWarning(say(event.message))
            if event.message.id == "resumed":
                self._resumed, self._step = time.monotonic(), ""
        elif isinstance(event, events.Progress) and not self._saving:
            self._feedback.setProgress(100 * event.fraction)
            self._describe(say(event.message), event.fraction)
        elif isinstance(event, events.Curve):
            self._learning = True
            if self._dock is not None:
                self._dock.learned.emit(event)

    def cancelled(self) -> bool:
        if self._feedback.isCanceled() and self._learning and not self._saving:
            self._saving = True
            self._feedback.setProgressText(tr("Saving the best model so far"))
        return self._feedback.isCanceled()

    def insisted(self) -> bool:
        return self._dock is not None and self._dock.insisted

    def _describe(self, step: str, fraction: float) -> None:
        now = time.monotonic()
        if self._resumed is not None:
            step = tr("Resumed: {step}").format(step=step)
            if now < self._resumed + _SETTLE_SECONDS:  # finished tiles would flatter the pace
                self._start = None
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
