"""Runs a job for an algorithm, and passes its events to Processing's feedback."""

from __future__ import annotations

import time

from qgis.core import QgsProcessingFeedback
from qgis.PyQt.QtCore import pyqtSignal

from ...backend.contract import events, jobs
from ...backend.contract.codec import Json
from ..runtime.workers import WORKERS
from ..wording import in_language, say, time_left, tr

_SETTLE_SECONDS = 2  # an estimate from less is noise
_QUIET_SECONDS = 5  # Processing logs every progress text


def run_job(job: jobs.Job, feedback: QgsProcessingFeedback) -> Json:
    """Returns the job's result, for the caller to decode."""
    relay = _Relay(feedback)
    return WORKERS.run(in_language(job), relay, relay.cancelled, relay.insisted)


class DockFeedback(QgsProcessingFeedback):
    """The dock's feedback, which also gets the progress text and the learning curve."""

    described = pyqtSignal(str)
    learned = pyqtSignal(object)  # a Curve

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.insisted = False  # a second Cancel, which doesn't wait for a model to be saved

    def setProgressText(self, text: str) -> None:
        self.described.emit(text)

    def pushWarning(self, warning: str) -> None:
        self.warnings.append(warning)

    def reportError(self, error: str, fatalError: bool = False) -> None:
        self.errors.append(error.strip())


class _Relay:
    """Shows each event, and estimates the time left."""

    def __init__(self, feedback: QgsProcessingFeedback) -> None:
        self._feedback = feedback
        self._dock = feedback if isinstance(feedback, DockFeedback) else None
        self._start: tuple[float, float] | None = None  # the time and fraction to pace from
        self._step = ""
        self._next_text_at = 0.0
        self._learning = False
        self._saving = False
        self._resumed_at: float | None = None

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.Notice):
            self._feedback.pushWarning(say(event.message))
            if event.message.id == "resumed":
                self._resumed_at, self._step = time.monotonic(), ""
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
        if self._resumed_at is not None:
            step = tr("Resumed: {step}").format(step=step)
            if now < self._resumed_at + _SETTLE_SECONDS:  # finished tiles would flatter the pace
                self._start = None
        self._start = self._start or (now, fraction)
        if step == self._step and now < self._next_text_at:
            return
        start_time, start_fraction = self._start
        elapsed, done = now - start_time, fraction - start_fraction
        self._step = step
        if elapsed >= _SETTLE_SECONDS and done > 0:
            step = f"{step} ({time_left(elapsed * (1 - fraction) / done)})"
            self._next_text_at = now + _QUIET_SECONDS
        else:
            self._next_text_at = now + _SETTLE_SECONDS
        self._feedback.setProgressText(step)
