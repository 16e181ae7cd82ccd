"""Who does the work of a map: this process's threads, or the workers of a cluster."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from rasterio.windows import Window

from ..arrays import Array
from ..change.predictor import EngineReport, Predictor
from ..imagery.area import Area
from ..imagery.sweep import Sweep
from ..imagery.windows import overlap
from .store import Store
from .tiles import Tiling

# MERGED Who does the work of a map: this process's threads, or the workers of a cluster.

Item = TypeVar("Item")
Result = TypeVar("Result")
_PATIENCE_SECONDS = 0.3


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future[Any]]
    count: int
    predict: Callable[[Window], Sequence[Array]]  # for use in a function that is submitted
    engines: Callable[[], list[EngineReport]]
    on_wait: Callable[[], None]  # it may raise, to cancel

    def in_order(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Generator[Result, None, None]:
        """Like `map`, but only a few results ever wait in memory. Closing it drops the rest."""
        pending: deque[Future[Result]] = deque()
        try:
            for item in items:
                pending.append(self.submit(function, item))
                if len(pending) > 2 * self.count:
                    yield self._first(pending)
            while pending:
                yield self._first(pending)
        finally:
            for future in pending:
                future.cancel()

    def _first(self, pending: deque[Future[Result]]) -> Result:
        while not wait([pending[0]], _PATIENCE_SECONDS).done:
            self.on_wait()
        return pending.popleft().result()


@contextmanager
def on_threads(predictor: Predictor, count: int, on_wait: Callable[[], None]) -> Iterator[Workers]:
    predictor.start(on_wait)
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(pool.submit, count, predictor, lambda: [predictor.report()], on_wait)
    finally:
        pool.shutdown(cancel_futures=True)


# MERGED Predicts tiles just ahead of the blocks that are made from them, so that the two

_BLOCK = 1024  # pixels a side, at most, where tiles are smaller


class Schedule:
    def __init__(
        self,
        store: Store,
        area: Area,
        sweep: Sweep,
        workers: Workers,
        on_progress: Callable[[float], None],
    ) -> None:
        self._workers, self._on_progress, self._done = workers, on_progress, 0
        self._turn, self._core = sweep.turn, store.tiling.core
        self.tiles = sorted(
            filter(area.touches, store.tiling.tiles(area.window)), key=self._turn_of
        )
        self._filled = workers.in_order(store.fill, self.tiles)
        # A block of several tiles would reach those that lie between an area's polygons.
        core = store.tiling.core
        side = core if area.parts else core * max(_BLOCK // core, 1)
        whole = filter(area.touches, Tiling(store.tiling.extent, side, 0).tiles(area.window))
        self.blocks = [overlap(block, area.window) for block in whole]

    def in_order(
        self, function: Callable[[Window], Result], blocks: Iterable[Window]
    ) -> Generator[Result, None, None]:
        return self._workers.in_order(function, self._once_predicted(blocks))

    def close(self) -> None:
        self._filled.close()

    def _turn_of(self, tile: Window) -> tuple[int, int, int]:
        return self._turn(tile.row_off, tile.col_off)

    def _once_predicted(self, blocks: Iterable[Window]) -> Iterator[Window]:
        first_band = self._turn_of(self.tiles[0])[0]
        lead = sum(self._turn_of(tile)[0] == first_band for tile in self.tiles)
        for number, block in enumerate(blocks):
            # With the tiles below and beside it, as a patch may run into those.
            (_, bottom), (_, right) = block.toranges()
            last = self._turn(bottom // self._core * self._core, right)
            needed = bisect_right(self.tiles, last, key=self._turn_of)
            # An even pace keeps the workers busy while this thread writes.
            paced = min(lead + number * len(self.tiles) // len(self.blocks), len(self.tiles))
            while self._done < max(needed, paced):
                next(self._filled)
                self._done += 1
                self._on_progress(self._done / len(self.tiles))
            yield block
