"""The workers of a Dask scheduler, which see the imagery and the output folder where we do."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any

import cv2
import distributed
from rasterio.windows import Window

from ..arrays import Array
from ..change.predictor import EngineReport, Predictor
from ..contract.errors import CoppiceError
from ..io.datasets import reading
from .workers import Workers

_CONNECT_SECONDS = 10
# On a worker, by run. A model is too large to send with every tile.
_PREDICTORS: dict[str, Predictor] = {}


class _Resident(distributed.WorkerPlugin):
    """Gives each worker the predictor, even one that joins or restarts half way through."""

    def __init__(self, run: str, predictor: Predictor) -> None:
        self.run, self.predictor = run, predictor

    def setup(self, worker: distributed.Worker) -> None:
        cv2.setNumThreads(0)
        self.files = ExitStack()
        self.files.enter_context(reading())
        self.predictor.start(lambda: None)
        _PREDICTORS[self.run] = self.predictor

    def teardown(self, worker: distributed.Worker) -> None:
        del _PREDICTORS[self.run]
        self.files.close()


@contextmanager
def on_cluster(
    address: str, predictor: Predictor, paths: Sequence[str], on_wait: Callable[[], None]
) -> Iterator[Workers]:
    """Every worker must be able to see each of `paths`."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoppiceError("no_scheduler", address=address, detail=str(error)) from error
    with client:
        _check(client, address, paths)
        run = f"coppice-{uuid.uuid4()}"
        client.register_plugin(_Resident(run, predictor), name=run)

        def engines() -> list[EngineReport]:
            return list(filter(None, client.run(_report, run, on_error="ignore").values()))

        try:
            # A worker that dies takes its tasks with it, and the scheduler hands them out again.
            submit = partial(client.get_executor(pure=False).submit, _with_plain_refusals)
            count = sum(client.nthreads().values())
            yield Workers(
                submit, count, partial(_predict, run), engines, partial(_wait, client, on_wait)
            )
        except distributed.KilledWorker as error:
            raise CoppiceError("cluster_failed", detail=str(error)) from error
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.unregister_worker_plugin(run)


def _check(client: distributed.Client, address: str, paths: Sequence[str]) -> None:
    try:
        client.wait_for_workers(1, _CONNECT_SECONDS)
    except TimeoutError:
        raise CoppiceError("no_workers", address=address) from None
    try:
        unseen = client.run(_unseen, paths)
    except Exception as error:  # whatever a worker raised on importing this module
        raise CoppiceError("cluster_lacks_coppice", detail=str(error)) from error
    for worker, missing in unseen.items():
        if missing:
            raise CoppiceError("storage_not_shared", worker=worker, path=missing[0])


def _wait(client: distributed.Client, on_wait: Callable[[], None]) -> None:
    if client.status == "closed":
        raise CoppiceError("cluster_failed", detail="the scheduler has gone")
    on_wait()


def _unseen(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]


def _with_plain_refusals(function: Callable[[Window], Any], window: Window) -> Any:
    try:
        return function(window)
    except CoppiceError as error:
        message = error.message
    raise CoppiceError(message.id, **message.args)  # without its cause, which may not travel


def _predict(run: str, tile: Window) -> list[Array]:
    return _PREDICTORS[run](tile)


def _report(run: str) -> EngineReport:
    return _PREDICTORS[run].report()
