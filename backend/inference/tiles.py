"""The one tiler. The card fixes the window and the image anchors the lattice.

A tile's result therefore never depends on the area chosen, or on how the work is shared out.
"""

from __future__ import annotations

from dataclasses import dataclass

from rasterio.windows import Window

from ..contract.card import STRIDE, Card
from ..imagery.windows import grown, overlap

_MOST_PIXELS = 2**22
_LONG = 3  # tiles


@dataclass(frozen=True)
class Tiling:
    extent: Window
    core: int
    margin: int
    fixed: bool = False

    @classmethod
    def of(cls, extent: Window, card: Card, dates: int = 1) -> Tiling:
        """All the dates of a tile are in memory at once, so a long series has smaller tiles."""
        core = card.window - 2 * card.margin
        while not card.fixed_window and core >= 384 and dates * core**2 > _MOST_PIXELS:
            core //= 2
        return cls(extent, core, card.margin, card.fixed_window)

    def tiles(self, window: Window) -> list[Window]:
        """The tiles that meet `window`, row by row. They cover the extent once."""
        wanted = overlap(window, self.extent)
        if wanted is None:
            return []
        rows, columns = (
            range(start // self.core * self.core, stop, self.core)
            for start, stop in wanted.toranges()
        )
        return [
            Window(
                x, y, min(self.core, self.extent.width - x), min(self.core, self.extent.height - y)
            )
            for y in rows
            for x in columns
        ]

    def context(self, tile: Window) -> Window:
        """What the network sees. Only the tile inside it is kept, so no seam shows."""
        # Along a long side the last tile is made whole too, so that an engine needs one graph.
        width, height = (
            self.core if self.fixed or whole > _LONG * self.core else own
            for own, whole in ((tile.width, self.extent.width), (tile.height, self.extent.height))
        )
        return padded(grown(Window(tile.col_off, tile.row_off, width, height), self.margin))


def padded(window: Window) -> Window:
    width, height = (side + -side % STRIDE for side in (window.width, window.height))
    return Window(window.col_off, window.row_off, width, height)
