"""Runs jobs in backend workers, which stay alive so that the next job starts at once."""

from __future__ import annotations

import atexit
import shutil
import time
from collections import defaultdict
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any, Callable

from qgis.core import QgsMessageLog, QgsProcessingException

from ...backend.contract import events, jobs
from ...backend.contract.errors import CancelledError
from ..credentials import redact
from ..resources import LAUNCHER
from ..wording import say, tr
from .child import Child
from .environment import child_variables
from .tiers import require, tier_for

GRACE_SECONDS = 1.0  # between asking and killing, which keeps Cancel under two seconds
SAVING_SECONDS = 180.0  # the same, for a job that has a model to save, on a slow laptop

Question = Callable[[], bool]


class Worker:
    """One backend process, which runs one job at a time."""

    def __init__(self, python: Path, variables: dict[str, str]) -> None:
        self.started_with = (python, variables)
        self._scratch: list[str] = []
        self._stopped = False
        try:
            # Without the second, libraries on Windows print and read in the local code page.
            self.child = Child([python, "-I", "-X", "utf8", LAUNCHER], variables)
        except OSError as error:
            raise QgsProcessingException(
                tr(
                    "Coppice could not start its backend with {python}: {reason}. Check the "
                    "backend Python under Advanced in the Coppice panel, and COPPICE_PYTHON."
                ).format(python=python, reason=error.strerror)
            ) from error

    @property
    def alive(self) -> bool:
        return self.child.process.poll() is None

    def run(
        self, job: jobs.Job, emit: events.Emit, cancelled: Question, insisted: Question
    ) -> dict[str, Any]:
        self.child.write_line(jobs.to_json(job))
        try:
            last = self._relay(emit, cancelled, insisted)
        except BaseException:
            self.stop()  # it is mid-job, so its next events would be taken for another job's
            raise
        if isinstance(last, events.Done):
            return last.result
        if isinstance(last, events.Failed):
            raise QgsProcessingException(say(last.message))
        if last is not None or self._stopped or cancelled():
            raise CancelledError
        raise self._death()

    def stop(self) -> int:
        self._stopped = True
        code = self.child.stop(GRACE_SECONDS)
        self._delete_scratch()
        return code

    def _relay(
        self, emit: events.Emit, cancelled: Question, insisted: Question
    ) -> events.Event | None:
        """Pass events on, and return the job's last, or None if the process ended first."""
        asked, learning = None, False
        while (line := self.child.read_line()) is not None:
            if line.endswith("\n"):  # not a pause, nor a line cut short by a kill
                event = events.from_json(line)
                if isinstance(event, (events.Done, events.Failed, events.Cancelled)):
                    self._scratch.clear()
                    return event
                if isinstance(event, events.Scratch):
                    self._scratch.append(event.path)
                learning = learning or isinstance(event, events.Curve)
                emit(event)
            if cancelled() and asked is None:
                self.child.write_line(jobs.CANCEL)
                asked = time.monotonic()
            grace = SAVING_SECONDS if learning and not insisted() else GRACE_SECONDS
            if asked is not None and time.monotonic() > asked + grace:
                self.child.stop(0)
        self.child.stop(GRACE_SECONDS)
        self._delete_scratch()
        return None

    def _delete_scratch(self) -> None:
        for folder in tuple(self._scratch):
            shutil.rmtree(folder, ignore_errors=True)

    def _death(self) -> QgsProcessingException:
        if last_words := "".join(self.child.stderr_tail):
            QgsMessageLog.logMessage(redact(last_words), "Coppice")
        code = self.child.process.returncode
        if "ImportError" in last_words or "ModuleNotFoundError" in last_words:
            return QgsProcessingException(
                tr(
                    "The backend's Python, {python}, lacks a library: {detail}. Run 'Install the "
                    "backend' from the Processing Toolbox, or choose another Python."
                ).format(python=self.started_with[0], detail=last_words.splitlines()[-1])
            )
        return QgsProcessingException(
            tr(
                "The backend stopped before it had finished (exit code {code}), so there is no "
                "result. Run again; if it recurs, close other programs or use fewer threads, "
                "in case memory ran out."
            ).format(code=code)
        )


class WorkerPool:
    """Lends each job an idle worker, so that a long map doesn't hold up the dock's questions."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._idle: dict[str, list[Worker]] = defaultdict(list)
        self.busy: list[Worker] = []

    def run(
        self,
        job: jobs.Job,
        emit: events.Emit = lambda event: None,
        cancelled: Question = lambda: False,
        insisted: Question = lambda: False,
    ) -> dict[str, Any]:
        """Blocks until the job ends. Raises CancelledError, or a QgsProcessingException.

        A cancelled job that has begun to learn gets time to save, unless the user has `insisted`.
        """
        if cancelled():
            raise CancelledError
        tier = tier_for(job)
        # Outlines have a worker to themselves, because it keeps their model and the last view.
        line = "outlines" if isinstance(job, jobs.OutlineJob) else tier
        worker = self._borrow(line, require(tier))
        try:
            return worker.run(job, emit, cancelled, insisted)
        finally:
            with self._lock:
                self.busy.remove(worker)
                self._idle[line].append(worker)

    def stop(self) -> None:
        for worker in tuple(self.busy):
            worker.stop()
        self.stop_idle()

    def stop_idle(self) -> None:
        with self._lock:
            workers = list(chain(*self._idle.values()))
            self._idle.clear()
        for worker in workers:
            worker.stop()

    def busy_pythons(self) -> list[Path]:
        return [worker.started_with[0] for worker in tuple(self.busy)]

    def _borrow(self, line: str, python: Path) -> Worker:
        variables = child_variables()
        with self._lock:
            while self._idle[line]:
                worker = self._idle[line].pop()
                if worker.alive and worker.started_with == (python, variables):
                    break
                worker.stop()
            else:
                worker = Worker(python, variables)
            self.busy.append(worker)
        return worker


WORKERS = WorkerPool()
atexit.register(WORKERS.stop)  # qgis_process and scripts never unload the plugin
