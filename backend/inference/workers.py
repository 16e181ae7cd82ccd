"""Who does the work of a map, and in what order.

`Workers` are this process's threads, or those of a cluster. `TileSchedule` has them predict tiles
just ahead of the blocks that are made from those tiles, so that predicting and writing overlap.
"""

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
from ..imagery.area import Area
from ..imagery.read_order import ReadOrder
from ..imagery.windows import overlap
from .engines import EngineReport
from .store import TileStore
from .tiles import TileFunction, Tiling

Item = TypeVar("Item")
Output = TypeVar("Output")
_POLL_SECONDS = 0.3  # between chances to cancel
_BLOCK = 1024  # pixels a side, at most, where tiles are smaller


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., Future[Any]]
    count: int
    predict: Callable[[Window], Sequence[Array]]  # for use in a function that is submitted
    engines: Callable[[], list[EngineReport]]
    on_wait: Callable[[], None]  # it may raise, to cancel

    def in_order(
        self, function: Callable[[Item], Output], items: Iterable[Item]
    ) -> Generator[Output, None, None]:
        """Like `map`, but only a few results ever wait in memory. Closing it drops the rest."""
        pending: deque[Future[Output]] = deque()
        try:
            for item in items:
                pending.append(self.submit(function, item))
                if len(pending) > 2 * self.count:
                    yield self._take_first(pending)
            while pending:
                yield self._take_first(pending)
        finally:
            for future in pending:
                future.cancel()

    def _take_first(self, pending: deque[Future[Output]]) -> Output:
        while not wait([pending[0]], _POLL_SECONDS).done:
            self.on_wait()
        return pending.popleft().result()


@contextmanager
def on_threads(
    function: TileFunction, count: int, on_wait: Callable[[], None]
) -> Iterator[Workers]:
    """Starts `function`, and yields `count` threads of this process that share it."""
    function.start(on_wait)
    pool = ThreadPoolExecutor(count)
    try:
        yield Workers(pool.submit, count, function, lambda: [function.report()], on_wait)
    finally:
        pool.shutdown(cancel_futures=True)


class TileSchedule:
    """Tiles are predicted in the imagery's read order. Blocks are written row by row."""

    def __init__(
        self,
        store: TileStore,
        area: Area,
        order: ReadOrder,
        workers: Workers,
        on_progress: Callable[[float], None],
    ) -> None:
        self._store = store
        self._order = order
        self._workers = workers
        self._on_progress = on_progress
        tiles = filter(area.touches, store.tiling.tiles(area.window))
        self._tiles = sorted(tiles, key=self._position)
        self._predictions = workers.in_order(store.fill, self._tiles)
        self._predicted = 0
        self.blocks = _blocks_of(area, store.tiling)

    def percent_stored(self) -> int | None:
        """How much of the area an earlier run has left in the store. None if it has left none."""
        stored = sum(map(self._store.has, self._tiles))
        return 100 * stored // len(self._tiles) if stored else None

    def in_order(
        self, function: Callable[[Window], Output], blocks: Iterable[Window]
    ) -> Generator[Output, None, None]:
        """Runs `function` on each block, as soon as the tiles that it reads are there."""
        return self._workers.in_order(function, self._once_predicted(blocks))

    def close(self) -> None:
        """Drops the tiles that have not been started."""
        self._predictions.close()

    def _position(self, tile: Window) -> tuple[int, int, int]:
        return self._order.position(tile.row_off, tile.col_off)

    def _once_predicted(self, blocks: Iterable[Window]) -> Iterator[Window]:
        total = len(self._tiles)
        first_strip = self._position(self._tiles[0])[0]
        head_start = sum(self._position(tile)[0] == first_strip for tile in self._tiles)
        for number, block in enumerate(blocks):
            # An even pace keeps the workers busy while this thread writes.
            paced = min(head_start + number * total // len(self.blocks), total)
            wanted = max(self._tiles_needed_for(block), paced)
            while self._predicted < wanted:
                next(self._predictions)
                self._predicted += 1
                self._on_progress(self._predicted / total)
            yield block

    def _tiles_needed_for(self, block: Window) -> int:
        """Up to the tile below and beside it, as a patch may run into that."""
        (_, bottom), (_, right) = block.toranges()
        core = self._store.tiling.core
        last = self._order.position(bottom - bottom % core, right)
        return bisect_right(self._tiles, last, key=self._position)


def _blocks_of(area: Area, tiling: Tiling) -> list[Window]:
    """Whole numbers of tiles, clipped to the area's window, row by row."""
    # A block of several tiles would reach those that lie between an area's polygons.
    tiles_across = 1 if area.parts else max(_BLOCK // tiling.core, 1)
    blocks = Tiling(tiling.extent, tiles_across * tiling.core, 0).tiles(area.window)
    return [overlap(block, area.window) for block in blocks if area.touches(block)]
