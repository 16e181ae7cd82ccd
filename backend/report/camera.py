"""Pictures of the imagery that a result was made from, read no finer than they are shown."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from rasterio.windows import Window

from ..analysis.result import Result
from ..arrays import Array
from ..contract.jobs import PICTURE
from ..imagery.reader import Reader
from ..imagery.registration import correction
from ..imagery.windows import within
from .view import View

_BLANK = 232  # the grey of ground with no imagery
_GAMMA = 0.65  # forest reflects so little that it would print nearly black
_PIXELS_A_READ = 4096**2  # of the result's, between two chances to cancel


class Camera:
    def __init__(self, result: Result, on_progress: Callable[[], None]) -> None:
        """Refused if the imagery has moved."""
        self._scenes, self._on_progress = result.scenes(on_progress), on_progress
        self._shifts = [correction(i["shift_pixels"] or (0, 0)) for i in result.summary["images"]]

    def picture(self, date: int, view: View) -> Array:
        """Every date has the same stretch, so that a difference in the pictures is a real one."""
        scene, (right, down), whole = self._scenes[date], self._shifts[date], view.grid.window
        roles, white = scene.shown
        gamma = 1 if scene.sheets[0].units == PICTURE else _GAMMA
        tones = (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8)
        reader = Reader(scene, view.grid, sorted(set(roles)), (right / view.step, down / view.step))
        picture = blank(view)
        rows = max(int(_PIXELS_A_READ / (whole.width * view.step**2)), 8)
        for top in range(0, whole.height, rows):
            self._on_progress()
            strip = Window(0, top, whole.width, min(rows, whole.height - top))
            pixels = reader.read(strip)
            shown = tones[pixels.as_picture(roles, white)]
            np.copyto(picture[within(strip, whole)], shown, where=pixels.present[..., None])
        return picture


def blank(view: View) -> Array:
    return np.full((view.grid.height, view.grid.width, 3), _BLANK, np.uint8)
