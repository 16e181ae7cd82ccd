"""All the dates of a job: on one grid, in register, and screened for cloud."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from rasterio.windows import Window

from ..messages import Message
from ..models.card import REFLECTANCE
from . import clouds
from .grid import Grid
from .reader import Pixels, Reader
from .registration import Shift, correction, measure_shift
from .scenes import Scene
from .windows import spread

_SAMPLE_SIDE, _SAMPLE_COUNT = 128, 3


class Series:
    """What holds for a whole scene comes from a fixed sample of it, whatever area is mapped."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        grid: Grid,
        wanted: Sequence[str],
        detector: clouds.Detector | None,
        on_progress: Callable[[float], None],
    ) -> None:
        # A band that one date lacks is dropped from all, or its absence would look like change.
        shared = set.intersection(*(scene.roles for scene in scenes))
        self._screens = scenes[0].sheets[0].units == REFLECTANCE and shared >= set(clouds.ROLES)
        roles = sorted(shared & {*wanted, *(clouds.ROLES if self._screens else ())})
        self.grid, self._detector = grid, detector
        self.notices: list[Message] = []
        self.shifts: list[Shift | None] = [(0, 0)]
        self._readers = [Reader(scene, grid, roles) for scene in scenes]
        self._baselines: list[clouds.Baseline] = []
        self.sample_windows = self._choose_sample() if self._screens or len(scenes) > 1 else []

        references: list[list[Pixels]] = []
        for index, scene in enumerate(scenes):
            sample = self._sample(
                index, lambda done, i=index: on_progress((i + done) / len(scenes))
            )
            if index:
                shift = next(filter(None, (measure_shift(r, sample) for r in references)), None)
                self.shifts.append(shift)
                if shift and any(moved := correction(shift)):
                    self._readers[index] = Reader(scene, grid, roles, moved)
                    sample = self._sample(
                        index, lambda done, i=index: on_progress((i + 1) / len(scenes))
                    )
                    pixels = round(float(np.hypot(*shift)), 1)
                    metres = round(pixels * grid.resolution, 1)
                    self.notices.append(
                        Message("aligned", {"name": scene.name, "pixels": pixels, "metres": metres})
                    )
            # The first clear date is the anchor. The latest serves where too much has changed since.
            if self.shifts[-1] or not references:
                references = [*references[:1], sample] if _mostly_clear(sample) else references
            self._baselines.append(clouds.baseline(sample) if self._screens else None)

    def __len__(self) -> int:
        return len(self._readers)

    def read(self, window: Window) -> list[Pixels]:
        dates = [reader.read(window) for reader in self._readers]
        if not self._screens or not any(pixels.present.any() for pixels in dates):
            return dates
        return clouds.screen(dates, self._baselines, self.grid.resolution, self._detector)

    def _sample(self, index: int, on_progress: Callable[[float], None]) -> list[Pixels]:
        sample = []
        for window in self.sample_windows:
            on_progress(len(sample) / len(self.sample_windows))
            sample.append(self._readers[index].read(window))
        return sample

    def _choose_sample(self) -> list[Window]:
        """Evenly spread, unless that finds mostly nothing, as beside a swath or a corridor."""
        size = self.grid.width, self.grid.height
        windows = spread(*size, _SAMPLE_SIDE, _SAMPLE_COUNT)

        def filled(window: Window) -> bool:
            probe = Window(
                window.col_off + window.width // 2, window.row_off + window.height // 2, 1, 1
            )
            return all(reader.read(probe).present.all() for reader in self._readers[:2])

        if sum(map(filled, windows)) > len(windows) / 3:
            return windows
        found = list(filter(filled, spread(*size, _SAMPLE_SIDE, 4 * _SAMPLE_COUNT)))
        return found[:: len(found) // _SAMPLE_COUNT**2 + 1] or windows


def _mostly_clear(sample: Sequence[Pixels]) -> bool:
    return any(pixels.clear.mean() > 0.3 for pixels in sample)
