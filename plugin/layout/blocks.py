"""Puts a section of the report on the pages, block by block. Lengths are in millimetres."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qgis.core import QgsMapLayer

from ...backend.contract.results.report import (
    CaptionedPicture,
    ChartBlock,
    MapBlock,
    ParagraphBlock,
    PicturesBlock,
    Section,
    SignatureBlock,
    TableBlock,
)
from .overview import add_map
from .pages import WIDTH, Box, Pages
from .tables import add_table

_GUTTER = 3.0
_ROOM_TO_SIGN = 13.0
_MOST_CAPTION_HEIGHT = 30.0  # this much of a caption is kept on its picture's page


def add_section(pages: Pages, section: Section, layers: list[QgsMapLayer]) -> Iterator[None]:
    """Yields after each block. The layers that its maps need are added to `layers`."""
    if section.new_page or not pages.count:
        pages.new_page()
    pages.write(section.heading, pages.fonts.heading, above=3.5, keep_with_next=True)
    for number, block in enumerate(section.blocks, 1):
        if isinstance(block, ParagraphBlock):
            leads_in = number < len(section.blocks)
            pages.write(block.text, getattr(pages.fonts, block.style), keep_with_next=leads_in)
        elif isinstance(block, TableBlock):
            yield from add_table(pages, block)
        elif isinstance(block, SignatureBlock):
            _add_signature(pages, block.labels)
        else:
            layers += _add_illustration(pages, block)
        yield
    pages.flush()


def _add_illustration(
    pages: Pages, block: MapBlock | PicturesBlock | ChartBlock
) -> list[QgsMapLayer]:
    """Adds it with its caption, and returns the layers that it needs."""
    font = pages.fonts.small
    caption_lines = len(font.wrap(block.caption, WIDTH)) if block.caption else 0
    caption_height = min(caption_lines * font.line_height, _MOST_CAPTION_HEIGHT)
    layers = []
    if isinstance(block, MapBlock):
        layers = add_map(pages, block, caption_height)
    elif isinstance(block, PicturesBlock):
        _add_pictures(pages, block.pictures, caption_height)
    else:
        height = WIDTH * block.height / block.width
        top = pages.reserve(height, caption_height)
        pages.picture(block.file, Box(0, top, WIDTH, height))
    if block.caption:
        pages.write(block.caption, font)
    return layers


def _add_pictures(
    pages: Pages, pictures: Sequence[CaptionedPicture], caption_height: float
) -> None:
    """Side by side, each with its own caption over its top left corner."""
    font = pages.fonts.strong_cell
    columns = max(len(pictures), 2)
    width = (WIDTH - _GUTTER * (columns - 1)) / columns
    height = max(width * picture.height / picture.width for picture in pictures)
    top = pages.reserve(height, caption_height)
    for index, picture in enumerate(pictures):
        left = index * (width + _GUTTER)
        pages.picture(picture.file, Box(left, top, width, height))
        lines = font.wrap(picture.caption, width - 3)
        label_width = max(map(font.width, lines)) + 3
        label_height = len(lines) * font.line_height + 1.2
        text = "".join(lines).rstrip()
        label = pages.label(text, font, Box(left, top, label_width, label_height))
        label.setMarginX(1.2)
        label.setMarginY(0.5)
        label.setBackgroundEnabled(True)


def _add_signature(pages: Pages, labels: Sequence[str]) -> None:
    """Lines to write on, side by side, each with its label under it."""
    font = pages.fonts.small
    step = (WIDTH + 2 * _GUTTER) / len(labels)
    width = step - 2 * _GUTTER
    top = pages.reserve(_ROOM_TO_SIGN + font.line_height + 1) + _ROOM_TO_SIGN
    for index, label in enumerate(labels):
        pages.rule(index * step, top, width)
        pages.label(label, font, Box(index * step, top + 1, width, 5))
