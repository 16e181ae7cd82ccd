"""Asks the backend about images, off the main thread. Only the latest question is answered."""

from __future__ import annotations

from collections.abc import Sequence
from threading import Event, Lock, Thread

from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...backend.errors import CancelledError
from ...backend.jobs import InspectJob
from ..runtime.environment import note_proxy
from ..runtime.workers import WORKERS


class Inspector(QObject):
    answered = pyqtSignal(object, object)  # the job, and its result
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()  # no parent, so that it outlives a panel that closes mid-question
        self._turn = Lock()  # one worker serves every question
        self._stale = Event()

    def ask(self, jobs: Sequence[InspectJob]) -> None:
        self.stop()
        note_proxy()
        self._stale = Event()
        Thread(target=self._run, args=(jobs, self._stale), daemon=True).start()

    def stop(self) -> None:
        self._stale.set()

    def _run(self, jobs: Sequence[InspectJob], stale: Event) -> None:
        with self._turn:
            try:
                for job in jobs:
                    if not stale.is_set():
                        self.answered.emit(job, WORKERS.run(job, cancelled=stale.is_set))
            except CancelledError:
                return
            except QgsProcessingException as error:
                if not stale.is_set():
                    self.failed.emit(str(error))
