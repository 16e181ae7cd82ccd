"""The job that shows a result's imagery to its reviewer."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class PicturesJob:
    """Picture a square of the imagery that a result was made from, in true colour, with one
    stretch for all dates. The result has `pictures`: a JPEG for each date, in base64.
    """

    result: str
    dates: tuple[str, ...]  # as the summary's layers name them
    centre: tuple[float, ...]  # x, y in the result's coordinates
    span: float  # from side to side, in the same
    pixels: int = 640
