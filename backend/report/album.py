"""The report's pictures, kept compressed until the page is written."""

from __future__ import annotations

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2

from ..arrays import Array
from ..survey.destination import staged_file

_TYPES = {".jpg": "image/jpeg", ".svg": "image/svg+xml"}
# Colour at full resolution, or thin outlines would bleed.
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 85),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


class Album:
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
