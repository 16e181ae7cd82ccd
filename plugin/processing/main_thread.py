"""Runs an algorithm's steps on the main thread, for work that Qt allows only there.

QGIS answers the user between the steps, and Cancel works.
"""

from __future__ import annotations

from collections.abc import Generator
from concurrent.futures import Future, wait
from typing import Callable, TypeVar

from qgis.core import QgsFeedback
from qgis.PyQt.QtCore import QObject, pyqtSignal, pyqtSlot

from ...backend.contract.errors import CancelledError

Outcome = TypeVar("Outcome")


class _MainThread(QObject):
    """Made as the plugin loads, so Qt runs its slot on the main thread: at once, if asked there."""

    asked = pyqtSignal(object, object)

    def __init__(self) -> None:
        super().__init__()
        self.asked.connect(self._run)

    def send(self, call: Callable[[], None]) -> Future[None]:
        future: Future[None] = Future()
        self.asked.emit(call, future)
        return future

    @pyqtSlot(object, object)  # type: ignore[untyped-decorator]
    def _run(self, call: Callable[[], None], future: Future[None]) -> None:
        if future.set_running_or_notify_cancel():
            try:
                call()
            finally:
                future.set_result(None)


_MAIN_THREAD = _MainThread()


def run_steps(steps: Generator[float, None, Outcome], feedback: QgsFeedback) -> Outcome:
    """Each step yields the share that is done. Returns what the generator does."""
    # An error that stayed here would keep QGIS's objects in a cycle, for any thread to collect.
    errors: list[Exception] = []
    results: list[Outcome] = []

    def advance() -> None:
        try:
            feedback.setProgress(100 * next(steps))
        except StopIteration as end:
            results.append(end.value)
        except Exception as error:
            errors.append(error)

    while not feedback.isCanceled():
        step = _MAIN_THREAD.send(advance)
        # QGIS cancels its tasks as it closes, and then waits for them on the main thread.
        while not wait([step], 0.1).done:
            if feedback.isCanceled() and step.cancel():
                break
        if errors:
            raise errors.pop()
        if results:
            return results.pop()
    _MAIN_THREAD.send(steps.close)
    raise CancelledError
