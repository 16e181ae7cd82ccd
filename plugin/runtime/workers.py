"""Runs jobs in backend workers, which stay alive so that the next job starts at once."""

from __future__ import annotations

import atexit
import shutil
import time
from collections import defaultdict
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Callable

from qgis.core import QgsMessageLog, QgsProcessingException

from ...backend.contract import events, jobs
from ...backend.contract.codec import Json
from ...backend.contract.errors import CancelledError
from ..credentials import redact
from ..resources import LAUNCHER
from ..wording import say, tr
from .child import ChildProcess
from .environment import child_variables, require, tier_for

GRACE_SECONDS = 1.0  # between asking and killing, which keeps Cancel under two seconds
SAVING_SECONDS = 180.0  # the same, for a job that has a model to save, on a slow laptop

Flag = Callable[[], bool]  # polled while a job runs


class Worker:
    """One backend process, which runs one job at a time."""

    def __init__(self, python: Path, variables: dict[str, str]) -> None:
        self.started_with = (python, variables)
        self._scratch: list[str] = []
        self._stopped = False
        try:
            # Without UTF-8 mode, libraries on Windows print and read in the local code page.
            self.child = ChildProcess([python, "-I", "-X", "utf8", LAUNCHER], variables)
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

    def run(self, job: jobs.Job, emit: events.Emit, cancelled: Flag, insisted: Flag) -> Json:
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
        raise self._crash_error()

    def stop(self) -> int:
        self._stopped = True
        code = self.child.stop(GRACE_SECONDS)
        self._delete_scratch()
        return code

    def _relay(self, emit: events.Emit, cancelled: Flag, insisted: Flag) -> events.Event | None:
        """Pass events on, and return the job's last, or None if the process ended first."""
        asked_at = None  # when the worker was asked to cancel
        is_training = False
        while (line := self.child.read_line()) is not None:
            if line.endswith("\n"):  # not a pause, nor a line cut short by a kill
                event = events.from_json(line)
                if isinstance(event, (events.Done, events.Failed, events.Cancelled)):
                    self._scratch.clear()
                    return event
                if isinstance(event, events.Scratch):
                    self._scratch.append(event.path)
                if isinstance(event, events.Curve):
                    is_training = True
                emit(event)
            if cancelled() and asked_at is None:
                self.child.write_line(jobs.CANCEL)
                asked_at = time.monotonic()
            grace = SAVING_SECONDS if is_training and not insisted() else GRACE_SECONDS
            if asked_at is not None and time.monotonic() > asked_at + grace:
                self.child.stop(0)
        self.child.stop(GRACE_SECONDS)
        self._delete_scratch()
        return None

    def _delete_scratch(self) -> None:
        for folder in tuple(self._scratch):
            shutil.rmtree(folder, ignore_errors=True)

    def _crash_error(self) -> QgsProcessingException:
        if stderr := "".join(self.child.stderr_tail):
            QgsMessageLog.logMessage(redact(stderr), "Coppice")
        code = self.child.process.returncode
        if "ImportError" in stderr or "ModuleNotFoundError" in stderr:
            return QgsProcessingException(
                tr(
                    "The backend's Python, {python}, lacks a library: {detail}. Run 'Install the "
                    "backend' from the Processing Toolbox, or choose another Python."
                ).format(python=self.started_with[0], detail=stderr.splitlines()[-1])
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
        cancelled: Flag = lambda: False,
        insisted: Flag = lambda: False,
    ) -> Json:
        """Block until the job ends, and give its result for the caller to decode.

        Raises CancelledError, or a QgsProcessingException. A cancelled job that has begun to train
        gets time to save its model, unless the user has `insisted`.
        """
        if cancelled():
            raise CancelledError
        tier = tier_for(job)
        # Outlines have a worker to themselves, because it keeps their model and the last view.
        role = "outlines" if isinstance(job, jobs.OutlineJob) else tier
        worker = self._borrow(role, require(tier))
        try:
            return worker.run(job, emit, cancelled, insisted)
        finally:
            with self._lock:
                self.busy.remove(worker)
                self._idle[role].append(worker)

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

    def _borrow(self, role: str, python: Path) -> Worker:
        variables = child_variables()
        with self._lock:
            worker = self._take_idle(role, python, variables) or Worker(python, variables)
            self.busy.append(worker)
        return worker

    def _take_idle(self, role: str, python: Path, variables: dict[str, str]) -> Worker | None:
        """Those that have died, or were started with other settings, are stopped on the way."""
        while self._idle[role]:
            worker = self._idle[role].pop()
            if worker.alive and worker.started_with == (python, variables):
                return worker
            worker.stop()
        return None


WORKERS = WorkerPool()
atexit.register(WORKERS.stop)  # qgis_process and scripts never unload the plugin
