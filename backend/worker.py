"""The long-lived child process: jobs in on stdin, events out on stdout, a line of JSON each."""

from __future__ import annotations

import importlib
import os
import queue
import shutil
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import TextIO

from .contract import events, jobs
from .contract.errors import CancelledError

_GRACE_SECONDS = 1.5


def serve() -> None:
    # Libraries print to stdout, and on Windows they stall on a stdin that a thread is reading.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    # Some builds of QGIS turn this on. PROJ would then fetch datum grids, and fail when offline.
    os.environ["PROJ_NETWORK"] = "OFF"
    _Worker(replies).serve(requests)


class _Worker:
    def __init__(self, replies: TextIO) -> None:
        self._replies = replies
        self._jobs: queue.SimpleQueue[tuple[str, threading.Event] | None] = queue.SimpleQueue()
        self._scratch: list[str] = []

    def serve(self, requests: Iterable[str]) -> None:
        from .runner import run  # only now that nothing it loads can reach the pipes

        threading.Thread(target=self._listen, args=(requests,), daemon=True).start()
        for line, cancel in iter(self._jobs.get, None):
            job = jobs.from_json(line)
            self._scratch.clear()
            self._send(run(job, partial(self._emit, cancel)))
            if isinstance(job, jobs.InspectJob) and self._jobs.empty():
                with suppress(ImportError):  # which the map itself reports
                    importlib.import_module(".pipeline", __package__)  # while the user reads

    def _listen(self, requests: Iterable[str]) -> None:
        cancel = threading.Event()
        for line in requests:
            if line.strip() == jobs.CANCEL:
                cancel.set()
            else:
                cancel = threading.Event()
                self._jobs.put((line, cancel))
        # QGIS has gone. Leave nothing behind, even if the job is stuck in a library.
        cancel.set()
        self._jobs.put(None)
        threading.Event().wait(_GRACE_SECONDS)
        for folder in tuple(self._scratch):
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    def _emit(self, cancel: threading.Event, event: events.Event) -> None:
        if isinstance(event, events.Scratch):
            self._scratch.append(event.path)
        if cancel.is_set():
            raise CancelledError
        self._send(event)

    def _send(self, event: events.Event) -> None:
        with suppress(OSError):  # a closed pipe; stdin has closed too, and that ends the job
            self._replies.write(events.to_json(event) + "\n")
