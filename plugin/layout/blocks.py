"""Puts each block of a report's content on the pages. ReportJob describes them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import QgsMapLayer

from .overview import add_map
from .pages import WIDTH, Box, Pages
from .tables import add_table

Block = dict[str, Any]
_BETWEEN = 3.0
_ROOM_TO_SIGN = 13.0
_LONGEST_CAPTION = 30.0  # that is kept on its picture's page


def add_section(pages: Pages, section: dict[str, Any], layers: list[QgsMapLayer]) -> Iterator[None]:
    """Pauses after each block. `layers` gets those that the layout then needs."""
    if section["new_page"] or not pages.count:
        pages.turn()
    pages.write(section["heading"], pages.fonts.heading, above=3.5, hold=True)
    blocks = section["blocks"]
    for number, block in enumerate(blocks, 1):
        kind, caption = block["type"], block.get("caption", "")
        lines = len(pages.fonts.small.wrap(caption, WIDTH)) if caption else 0
        below = min(lines * pages.fonts.small.line_height, _LONGEST_CAPTION)
        if kind == "paragraph":  # one that is not its section's last leads in to what follows
            pages.write(
                block["text"], getattr(pages.fonts, block["style"]), 0, number < len(blocks)
            )
        elif kind == "table":
            yield from add_table(pages, block)
        elif kind == "map":
            layers += add_map(pages, block, below)
        elif kind == "signature":
            _add_signature(pages, block["labels"])
        elif kind == "pictures":
            _add_pictures(pages, block["pictures"], below)
        else:
            height = WIDTH * block["height"] / block["width"]
            pages.picture(block["file"], Box(0, pages.take(height, below), WIDTH, height))
        if caption:
            pages.write(caption, pages.fonts.small)
        yield
    pages.release()


def _add_pictures(pages: Pages, pictures: list[Block], below: float) -> None:
    across, font = max(len(pictures), 2), pages.fonts.strong_cell
    width = (WIDTH - _BETWEEN * (across - 1)) / across
    height = max(width * picture["height"] / picture["width"] for picture in pictures)
    top = pages.take(height, below)
    for number, picture in enumerate(pictures):
        left = number * (width + _BETWEEN)
        pages.picture(picture["file"], Box(left, top, width, height))
        lines = font.wrap(picture["caption"], width - 3)
        size = max(map(font.width, lines)) + 3, len(lines) * font.line_height + 1.2
        label = pages.label("".join(lines).rstrip(), font, Box(left, top, *size))
        label.setMarginX(1.2)
        label.setMarginY(0.5)
        label.setBackgroundEnabled(True)


def _add_signature(pages: Pages, labels: list[str]) -> None:
    font, step = pages.fonts.small, (WIDTH + 2 * _BETWEEN) / len(labels)
    top = pages.take(_ROOM_TO_SIGN + font.line_height + 1) + _ROOM_TO_SIGN
    for number, label in enumerate(labels):
        pages.rule(number * step, top, step - 2 * _BETWEEN)
        pages.label(label, font, Box(number * step, top + 1, step - 2 * _BETWEEN, 5))
