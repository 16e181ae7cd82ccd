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
    answered = pyqtSignal(object, object)  # the job, and its result
    failed = pyqtSignal(str)

    def __init__(self, patient: bool = False) -> None:
        """If `patient`, a new question waits for the job in hand. To cancel that might kill its
        worker, and with it what the worker keeps for the next job.
        """
        super().__init__()  # no parent, so that it outlives a panel that closes mid-question
        self._turn = Lock()  # one worker serves every question
        self._stale, self._stopped = Event(), Event()
        self._patient = patient

    def ask(self, jobs: Sequence[Job]) -> None:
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
        with self._turn:
            try:
                for job in jobs:
                    if not stale.is_set():
                        self.answered.emit(job, WORKERS.run(job, cancelled=cancel.is_set))
            except CancelledError:
                return
            except QgsProcessingException as error:
                if not stale.is_set():
                    self.failed.emit(str(error))
