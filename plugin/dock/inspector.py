"""Asks the backend a question, off the main thread. Only the latest question is answered."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event, Lock, Thread

from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...backend.contract.errors import CancelledError
from ...backend.contract.jobs import Job
from ..runtime.environment import note_proxy
from ..runtime.workers import WORKERS


class Inspector(QObject):
    answered = pyqtSignal(object, object)  # the job, and its result as JSON
    failed = pyqtSignal(str)

    def __init__(self, patient: bool = False) -> None:
        """A new question cancels the running job, unless this is `patient`.

        Cancelling may kill the worker, and lose what it has cached for the next job.
        """
        super().__init__()  # no parent, so that it outlives a panel that closes mid-question
        self._one_at_a_time = Lock()  # one worker serves every question
        self._stale = Event()  # set once a newer question has been asked
        self._stopped = Event()
        self._patient = patient

    def ask(self, jobs: Sequence[Job]) -> None:
        """Run the jobs in order, in place of any that are still unanswered."""
        note_proxy()
        self._stale.set()
        self._stale = Event()
        if self._stopped.is_set():
            self._stopped = Event()
        cancel = self._stopped if self._patient else self._stale
        Thread(target=self._run, args=(jobs, self._stale, cancel), daemon=True).start()

    def stop(self) -> None:
        self._stale.set()
        self._stopped.set()

    def _run(self, jobs: Sequence[Job], stale: Event, cancel: Event) -> None:
        with self._one_at_a_time:
            try:
                for job in jobs:
                    if not stale.is_set():
                        self.answered.emit(job, WORKERS.run(job, cancelled=cancel.is_set))
            except CancelledError:
                return
            except QgsProcessingException as error:
                if not stale.is_set():
                    self.failed.emit(str(error))
