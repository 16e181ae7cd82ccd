"""The workers of a Dask scheduler, which see the imagery and the output folder where we do."""

from __future__ import annotations

import os
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import cv2
import distributed
from rasterio.windows import Window

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..io.datasets import reading
from .engines import EngineReport
from .tiles import TileFunction
from .workers import Output, Workers

_CONNECT_SECONDS = 10
# On a worker, by run. A model is too large to send with every tile.
_FUNCTIONS: dict[str, TileFunction] = {}


class _FunctionPlugin(distributed.WorkerPlugin):
    """Starts the function on each worker, even one that joins or restarts half way through."""

    def __init__(self, run_id: str, function: TileFunction) -> None:
        self.run_id = run_id
        self.function = function

    def setup(self, worker: distributed.Worker) -> None:
        cv2.setNumThreads(0)
        self.files = ExitStack()
        self.files.enter_context(reading())
        self.function.start(lambda: None)
        _FUNCTIONS[self.run_id] = self.function

    def teardown(self, worker: distributed.Worker) -> None:
        del _FUNCTIONS[self.run_id]
        self.files.close()


@contextmanager
def on_cluster(
    address: str, function: TileFunction, paths: Sequence[str], on_wait: Callable[[], None]
) -> Iterator[Workers]:
    """Starts `function` on the workers at `address`, all of which must see each of `paths`."""
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoppiceError("no_scheduler", address=address, detail=str(error)) from error
    with client:
        _check_workers(client, address, paths)
        run_id = f"coppice-{uuid.uuid4()}"
        client.register_plugin(_FunctionPlugin(run_id, function), name=run_id)

        def engines() -> list[EngineReport]:
            reports = client.run(_report, run_id, on_error="ignore")
            return [report for report in reports.values() if report]

        try:
            # A worker that dies takes its tasks with it, and the scheduler hands them out again.
            submit = partial(client.get_executor(pure=False).submit, _without_causes)
            count = sum(client.nthreads().values())
            predict = partial(_predict, run_id)
            yield Workers(submit, count, predict, engines, partial(_wait, client, on_wait))
        except distributed.KilledWorker as error:
            raise CoppiceError("cluster_failed", detail=str(error)) from error
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.unregister_worker_plugin(run_id)


def _check_workers(client: distributed.Client, address: str, paths: Sequence[str]) -> None:
    try:
        client.wait_for_workers(1, _CONNECT_SECONDS)
    except TimeoutError:
        raise CoppiceError("no_workers", address=address) from None
    try:
        unreadable = client.run(_unreadable, paths)
    except Exception as error:  # whatever a worker raised on importing this module
        raise CoppiceError("cluster_lacks_coppice", detail=str(error)) from error
    for worker, missing in unreadable.items():
        if missing:
            raise CoppiceError("storage_not_shared", worker=worker, path=missing[0])


def _wait(client: distributed.Client, on_wait: Callable[[], None]) -> None:
    if client.status == "closed":
        raise CoppiceError("cluster_failed", detail="the scheduler has gone")
    on_wait()


def _unreadable(paths: Sequence[str]) -> list[str]:
    return [path for path in paths if not os.access(path, os.R_OK)]


def _without_causes(function: Callable[[Window], Output], window: Window) -> Output:
    try:
        return function(window)
    except CoppiceError as error:
        message = error.message
    raise CoppiceError(message.id, **message.args)  # its cause may not survive pickling


def _predict(run_id: str, tile: Window) -> Sequence[Array]:
    return _FUNCTIONS[run_id](tile)


def _report(run_id: str) -> EngineReport:
    return _FUNCTIONS[run_id].report()
