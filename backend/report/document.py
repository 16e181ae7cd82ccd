"""The parts of the document that ReportJob describes."""

from __future__ import annotations

import base64
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import jinja2

from ..arrays import Array
from ..contract.messages.language import numeral, say, spoken
from ..io.staging import staged_file

# MERGED The report's pictures, kept compressed until the page is written.

_TYPES = {".jpg": "image/jpeg", ".svg": "image/svg+xml"}
# Colour at full resolution, or thin outlines would bleed.
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 85),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


class PictureStore:
    def __init__(self, folder: str | None) -> None:
        self._folder = Path(folder).absolute() if folder else None
        self._files: dict[str, bytes] = {}

    def add(self, picture: Array) -> dict[str, Any]:
        """`picture` is RGB. Returns what a block says of it."""
        encoded = cv2.imencode(".jpg", picture[..., ::-1], _JPEG)[1].tobytes()
        return self.add_file(encoded, ".jpg", picture.shape[1], picture.shape[0])

    def add_file(self, content: bytes, suffix: str, width: int, height: int) -> dict[str, Any]:
        file = str(Path(self._folder or "", f"picture-{len(self._files) + 1}{suffix}"))
        self._files[file] = content
        return {"file": file, "width": width, "height": height}

    def embedded(self, file: str) -> str:
        content = base64.b64encode(self._files[file]).decode()
        return f"data:{_TYPES[Path(file).suffix]};base64,{content}"

    def save(self, overwrite: bool, on_progress: Callable[[], None]) -> None:
        for file, content in self._files.items() if self._folder else ():
            on_progress()
            with staged_file(Path(file), overwrite) as draft:
                draft.write_bytes(content)


# MERGED The parts of the document that ReportJob describes.

Block = dict[str, Any]
Section = dict[str, Any]


def section(heading: str, blocks: Iterable[Block], new_page: bool = False) -> Section:
    return {"heading": heading, "new_page": new_page, "blocks": list(blocks)}


def paragraph(text: str, style: str = "plain") -> Block:
    return {"type": "paragraph", "text": text, "style": style}


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: range, total: bool = False
) -> Block:
    return {
        "type": "table",
        "header": list(header),
        "rows": [list(row) for row in rows],
        "numeric": [column in numeric for column in range(len(header))],
        "total": total,
    }


def facts(values: dict[str, str]) -> Block:
    """By the id of each one's label. Those that are empty are left out."""
    rows = [[say(label), value] for label, value in values.items() if value]
    return {**table([], rows, range(0)), "numeric": [False, False]}


def headings(*names: str) -> list[str]:
    return [say(f"column_{name}") for name in names]


def period(dates: Sequence[str]) -> str:
    first, last = dates[0], dates[-1]
    return first if first == last else say("report_period", first=first, last=last)


def length_and_unit(metres: float) -> tuple[float, str]:
    unit, length = ("report_km", metres / 1000) if metres >= 1000 else ("report_metres", metres)
    return float(f"{length:.3g}"), say(unit)


def distance(metres: float) -> str:
    length, unit = length_and_unit(metres)
    return f"{numeral(length, ',g')} {unit}"


# MERGED The document as one HTML file.


def write_page(path: Path, content: dict[str, Any], album: PictureStore) -> None:
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    parts = pages.get_template("page.html").generate(
        content, embedded=album.embedded, lang=spoken().tag
    )
    # A file's name may hold bytes that are no text.
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(parts)
