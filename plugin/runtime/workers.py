"""Runs jobs in backend workers, which stay alive so that the next job starts at once."""

from __future__ import annotations

import atexit
import shutil
import time
from pathlib import Path
from threading import Lock
from typing import Any, Callable

from qgis.core import QgsMessageLog, QgsProcessingException

from ...backend import events, jobs
from ...backend.errors import CancelledError
from ..credentials import redact
from ..resources import LAUNCHER
from ..wording import say, tr
from .child import Child
from .environment import backend_python, child_variables

GRACE_SECONDS = 1.0  # between asking and killing, which keeps Cancel under two seconds


class Worker:
    """One backend process, which runs one job at a time."""

    def __init__(self, python: Path, variables: dict[str, str]) -> None:
        self.started_with = (python, variables)
        self._scratch: list[str] = []
        self._stopped = False
        try:
            self.child = Child([python, "-I", LAUNCHER], variables)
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
        self, job: jobs.Job, emit: events.Emit, cancelled: Callable[[], bool]
    ) -> dict[str, Any]:
        self.child.write_line(jobs.to_json(job))
        try:
            last = self._relay(emit, cancelled)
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

    def _relay(self, emit: events.Emit, cancelled: Callable[[], bool]) -> events.Event | None:
        """Pass events on, and return the job's last, or None if the process ended first."""
        deadline = None
        while (line := self.child.read_line()) is not None:
            if line.endswith("\n"):  # not a pause, nor a line cut short by a kill
                event = events.from_json(line)
                if isinstance(event, (events.Done, events.Failed, events.Cancelled)):
                    self._scratch.clear()
                    return event
                if isinstance(event, events.Scratch):
                    self._scratch.append(event.path)
                emit(event)
            if deadline is None and cancelled():
                self.child.write_line(jobs.CANCEL)
                deadline = time.monotonic() + GRACE_SECONDS
            if deadline is not None and time.monotonic() > deadline:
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
        self._idle: list[Worker] = []
        self.busy: list[Worker] = []

    def run(
        self,
        job: jobs.Job,
        emit: events.Emit = lambda event: None,
        cancelled: Callable[[], bool] = lambda: False,
    ) -> dict[str, Any]:
        """Blocks until the job ends. Raises CancelledError, or a QgsProcessingException."""
        worker = self._borrow()
        try:
            return worker.run(job, emit, cancelled)
        finally:
            with self._lock:
                self.busy.remove(worker)
                self._idle.append(worker)

    def stop(self) -> None:
        with self._lock:
            workers, self._idle = self._idle + self.busy, []
        for worker in workers:
            worker.stop()

    def _borrow(self) -> Worker:
        python, variables = backend_python(), child_variables()
        if python is None:
            raise QgsProcessingException(
                tr(
                    "Coppice's backend is not installed yet. Click Install in the Coppice "
                    "panel, or run 'Install the backend' (coppice:install)."
                )
            )
        with self._lock:
            while self._idle:
                worker = self._idle.pop()
                if worker.alive and worker.started_with == (python, variables):
                    break
                worker.stop()
            else:
                worker = Worker(python, variables)
            self.busy.append(worker)
        return worker


WORKERS = WorkerPool()
atexit.register(WORKERS.stop)  # qgis_process and scripts never unload the plugin
