"""Gathers the threads' tiles into batches for a GPU, and carries on when the GPU fails."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...contract.messages import Message
from . import ENCODE, Runtime

_LARGEST_BATCH = 8
_LONGEST_DETAIL = 300


@dataclass(eq=False)
class _Call:
    stage: int
    inputs: Mapping[str, Array]
    outputs: Sequence[str]
    results: list[Array] | None = None

    @property
    def signature(self) -> object:
        """Calls can share a batch where this is equal."""
        return self.stage, tuple(self.outputs), [values.shape for values in self.inputs.values()]


class BatchedRuntime:
    """Nothing waits for a batch to fill: it is whatever arrived while the last one ran."""

    def __init__(
        self, gpu: Runtime, cpu: Callable[[], Runtime], largest: int, notices: list[Message]
    ) -> None:
        self._gpu: Runtime | None = gpu
        self._start_cpu = cpu
        self._largest = largest
        self._notices = notices
        self._changed = threading.Condition()
        self._busy = False
        self._waiting: list[_Call] = []
        self.name = gpu.name

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        call = _Call(stage, inputs, outputs)
        with self._changed:
            self._waiting.append(call)
        while turn := self._await_turn(call):
            try:
                self._attempt(*turn)
            finally:
                with self._changed:
                    self._busy = False
                    self._changed.notify_all()
        return call.results or self._cpu.run(stage, inputs, outputs)

    def rest(self) -> None:
        (self._gpu or self._cpu).rest()

    def _await_turn(self, call: _Call) -> tuple[Runtime, list[_Call]] | None:
        """The batch that this thread is to run, or None when the GPU has no more to do for it."""
        with self._changed:
            self._changed.wait_for(lambda: call.results or not self._busy)
            if call.results or not self._gpu:
                self._waiting.remove(call)
                return None
            self._busy = True
            batch = [call]
            if call.stage == ENCODE:
                pending = (c for c in self._waiting if c is not call and not c.results)
                batch += [other for other in pending if other.signature == call.signature]
            return self._gpu, batch[: self._largest]

    def _attempt(self, gpu: Runtime, batch: Sequence[_Call]) -> None:
        """Gives each call its results. After a failure, batches halve, or the CPU takes over."""
        first = batch[0]
        inputs = {name: np.concatenate([c.inputs[name] for c in batch]) for name in first.inputs}
        try:
            results = gpu.run(first.stage, inputs, first.outputs)
            if not np.isfinite(results[0]).all():
                raise OverflowError("its results are not numbers")
        except Exception as error:  # the runtimes' errors share no other base
            if len(batch) > 1:
                self._largest = len(batch) // 2
                self._notices.append(Message("gpu_smaller_batches", {"tiles": self._largest}))
            else:
                self._notices.append(failure_notice(gpu.name, error))
                self._cpu = self._start_cpu()
                self._gpu = None
                self.name = f"{gpu.name}, then {self._cpu.name}"
            return
        for index, call in enumerate(batch):
            call.results = [values[index : index + 1] for values in results]


def largest_batch(gpu: Runtime, bands: int, side: int) -> int:
    """1 where the graph fixes its batch or mixes its images. Raises if it can't run one tile."""
    pair = np.random.default_rng(0).random((2, bands, side, side), np.float32)
    alone = [gpu.run(ENCODE, {"image": image[None]}, ["vegetation"])[0] for image in pair]
    try:
        (together,) = gpu.run(ENCODE, {"image": pair}, ["vegetation"])
    except Exception:
        return 1
    same = len(together) == 2 and np.allclose(together, np.concatenate(alone), atol=0.02)
    return _LARGEST_BATCH if same else 1


def failure_notice(engine: str, error: BaseException) -> Message:
    return Message("engine_failed", {"engine": engine, "detail": str(error)[:_LONGEST_DETAIL]})
