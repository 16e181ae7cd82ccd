"""The one tiler, and what is run on each tile.

The card fixes the window and the image anchors the lattice. A tile's result therefore never
depends on the area chosen, or on how the work is shared out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from rasterio.windows import Window

from ..arrays import Array
from ..contract.card import STRIDE, Card
from ..imagery.windows import grown, overlap
from .engines import EngineReport

_MOST_PIXELS = 2**22  # of a tile, over all its dates
_SMALLEST_HALVED = 384  # pixels a side
_LONG_SIDE = 3  # tiles


class TileFunction(Protocol):
    """A pure function of the tile. Threads, a cluster and resuming know no more of a map than this.

    It can be pickled until it is started, and shared between threads from then on.
    """

    @property
    def tiling(self) -> Tiling: ...

    @property
    def planes(self) -> int:
        """How many arrays it gives for a tile."""

    def start(self, on_wait: Callable[[], None]) -> None:
        """Loads the model, once in each process. `on_wait` may raise, to cancel."""

    def __call__(self, tile: Window) -> Sequence[Array]:
        """The tile's planes, of one byte a pixel. There are none where it holds no data."""

    def fingerprint(self) -> bytes:
        """What its results depend on, beside the job's options, the files and the engine."""

    def report(self) -> EngineReport:
        """Of the engine that it has run on so far."""


@dataclass(frozen=True)
class Tiling:
    extent: Window
    core: int  # a tile's side
    margin: int  # of context around it
    fixed: bool = False  # the network takes only whole windows

    @classmethod
    def of(cls, extent: Window, card: Card, dates: int = 1) -> Tiling:
        """A tile holds the layers of all the dates that are reported, so many make it smaller."""
        core = card.window - 2 * card.margin
        if not card.fixed_window:
            while core >= _SMALLEST_HALVED and dates * core**2 > _MOST_PIXELS:
                core //= 2
        return cls(extent, core, card.margin, card.fixed_window)

    def tiles(self, window: Window) -> list[Window]:
        """The tiles that meet `window`, row by row. They cover the extent once."""
        wanted = overlap(window, self.extent)
        if wanted is None:
            return []
        (top, bottom), (left, right) = wanted.toranges()
        rows = range(top - top % self.core, bottom, self.core)
        columns = range(left - left % self.core, right, self.core)
        return [self._tile_at(column, row) for row in rows for column in columns]

    def context(self, tile: Window) -> Window:
        """What the network sees. Only the tile inside it is kept, so no seam shows."""
        width = self._context_side(tile.width, self.extent.width)
        height = self._context_side(tile.height, self.extent.height)
        return padded(grown(Window(tile.col_off, tile.row_off, width, height), self.margin))

    def _tile_at(self, column: int, row: int) -> Window:
        width = min(self.core, self.extent.width - column)
        height = min(self.core, self.extent.height - row)
        return Window(column, row, width, height)

    def _context_side(self, tile_side: int, extent_side: int) -> int:
        """Along a long side the last tile is made whole too, so that an engine needs one graph."""
        return self.core if self.fixed or extent_side > _LONG_SIDE * self.core else tile_side


def padded(window: Window) -> Window:
    """Widened to the right and below, until its sides are multiples of the networks' stride."""
    width = window.width + -window.width % STRIDE
    height = window.height + -window.height % STRIDE
    return Window(window.col_off, window.row_off, width, height)
