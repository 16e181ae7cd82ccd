"""Builds a document's blocks, keeps its pictures, and writes it as one HTML page."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import cv2
import jinja2

from ..arrays import Array
from ..contract.messages.language import numeral, say, spoken
from ..contract.results.report import (
    Block,
    ChartBlock,
    Document,
    ParagraphBlock,
    Section,
    SignatureBlock,
    TableBlock,
)
from ..io.staging import staged_file

_MEDIA_TYPES = {".jpg": "image/jpeg", ".svg": "image/svg+xml"}
# Colour at full resolution, or thin outlines would bleed.
_JPEG_SETTINGS = (
    *(cv2.IMWRITE_JPEG_QUALITY, 85),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


def section(heading: str, blocks: Iterable[Block], new_page: bool = False) -> Section:
    return Section(heading, new_page, tuple(blocks))


def paragraph(text: str, style: str = "plain") -> Block:
    return ParagraphBlock(text, style)


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: range, total: bool = False
) -> Block:
    """`numeric` are the columns to align right, and `total` marks the last row as one."""
    is_numeric = tuple(column in numeric for column in range(len(header)))
    return TableBlock(tuple(header), tuple(map(tuple, rows)), is_numeric, total)


def labelled_values(pairs: Iterable[tuple[str, str]]) -> Block:
    """A table of labels and their values, without those that are empty."""
    rows = tuple((label, value) for label, value in pairs if value)
    return TableBlock(header=(), rows=rows, numeric=(False, False))


def signature(*names: str) -> Block:
    """Lines to write on, each under the heading of that name."""
    return SignatureBlock(tuple(headings(*names)))


def headings(*names: str) -> list[str]:
    """The words for each `column_` message."""
    return [say(f"column_{name}") for name in names]


def period(dates: Sequence[str]) -> str:
    """From the first date to the last, in words."""
    first, last = dates[0], dates[-1]
    return first if first == last else say("report_period", first=first, last=last)


def distance(metres: float) -> str:
    length, unit = length_and_unit(metres)
    return f"{numeral(length, ',g')} {unit}"


def length_and_unit(metres: float) -> tuple[float, str]:
    """In metres or kilometres, to three significant digits."""
    if metres >= 1000:
        return float(f"{metres / 1000:.3g}"), say("report_km")
    return float(f"{metres:.3g}"), say("report_metres")


class PictureStore:
    """A document's pictures, kept compressed until its page is written."""

    def __init__(self, folder: str | None) -> None:
        """`folder` is where `save` puts them. Without one, they are only embedded."""
        self._folder = Path(folder).absolute() if folder else None
        self._files: dict[str, bytes] = {}

    def add(self, picture: Array) -> str:
        """Keeps an RGB picture as a JPEG, and returns the file by which a block names it."""
        _, encoded = cv2.imencode(".jpg", picture[..., ::-1], _JPEG_SETTINGS)
        return self._keep(encoded.tobytes(), ".jpg")

    def add_chart(self, svg: str, width: int, height: int, caption: str) -> ChartBlock:
        return ChartBlock(self._keep(svg.encode(), ".svg"), width, height, caption)

    def embedded(self, file: str) -> str:
        """The file as a data URL."""
        content = base64.b64encode(self._files[file]).decode()
        return f"data:{_MEDIA_TYPES[Path(file).suffix]};base64,{content}"

    def save(self, overwrite: bool, on_progress: Callable[[], None]) -> None:
        if self._folder is None:
            return
        for file, content in self._files.items():
            on_progress()
            with staged_file(Path(file), overwrite) as draft:
                draft.write_bytes(content)

    def _keep(self, content: bytes, suffix: str) -> str:
        name = f"picture-{len(self._files) + 1}{suffix}"
        file = str(self._folder / name) if self._folder else name
        self._files[file] = content
        return file


def write_page(path: Path, document: Document, pictures: PictureStore) -> None:
    """Writes the document as an HTML file that holds its own pictures and styles."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = environment.get_template("page.html").generate(
        title=document.title,
        byline=document.byline,
        sections=document.sections,
        embedded=pictures.embedded,
        lang=spoken().tag,
    )
    # A file's name may hold bytes that are no text.
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(parts)
