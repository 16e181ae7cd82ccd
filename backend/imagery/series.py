"""All the dates of a job: on one grid, in register, and screened for cloud."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rasterio.windows import Window

from ..contract.jobs import REFLECTANCE
from . import clouds, haze
from .grid import Grid
from .reader import Pixels, Reader
from .registration import Shift, correction, measure_shift
from .scenes import Scene
from .windows import spread

_SAMPLE_SIDE, _SAMPLE_COUNT = 128, 3


@dataclass(frozen=True)
class Date:
    reader: Reader
    shift: Shift | None  # as measured; None where the date could not be matched with another
    baseline: clouds.Baseline
    haze: float


class Series:
    """What holds for a whole scene comes from a fixed sample of it, whatever area is mapped."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        grid: Grid,
        wanted: Sequence[str],
        detector: clouds.Detector | None = None,
        on_progress: Callable[[float], None] = lambda done: None,
    ) -> None:
        # A band that one date lacks is dropped from all, or its absence would look like change.
        shared = set.intersection(*(scene.roles for scene in scenes))
        self._screens = scenes[0].sheets[0].units == REFLECTANCE and shared >= set(clouds.ROLES)
        roles = sorted(shared & {*wanted, *(clouds.ROLES if self._screens else ())})
        self.grid, self.detector = grid, detector
        readers = [Reader(scene, grid, roles) for scene in scenes]
        needs_sample = self._screens or len(scenes) > 1
        self._first_readers = readers[:2]
        self.sample_windows = (
            self.choose_sample(_SAMPLE_SIDE, _SAMPLE_COUNT) if needs_sample else []
        )

        def read_sample(reader: Reader) -> list[Pixels]:
            sample = []
            for window in self.sample_windows:
                on_progress(len(self.dates) / len(scenes))
                sample.append(reader.read(window))
            return sample

        self.dates: list[Date] = []
        # The first clear date is the anchor. The latest serves where too much has changed since.
        references: list[list[Pixels]] = []
        for reader in readers:
            sample = read_sample(reader)
            matches = (measure_shift(reference, sample) for reference in references)
            shift = next(filter(None, matches), None) if references else (0, 0)
            if shift and any(correction(shift)):
                reader = Reader(reader.scene, grid, roles, correction(shift))
                sample = read_sample(reader)
            if any(pixels.clear.mean() > 0.3 for pixels in sample):
                references = [*references[:1], sample]
            plants = haze.plants(sample, clouds.ROLES) if self._screens else None
            air = (clouds.baseline(plants), haze.measure(plants)) if plants else (None, 0)
            self.dates.append(Date(reader, shift, *air))

    def read(self, window: Window) -> list[Pixels]:
        seen = [date.reader.read(window) for date in self.dates]
        if not self._screens or not any(pixels.present.any() for pixels in seen):
            return seen
        baselines = [date.baseline for date in self.dates]
        seen = clouds.screen(seen, baselines, self.grid.resolution, self.detector)
        return [
            haze.remove(pixels, date.haze) for pixels, date in zip(seen, self.dates, strict=True)
        ]

    def choose_sample(self, side: int, count: int) -> list[Window]:
        """Up to `count` by `count` windows, evenly spread unless that finds mostly nothing, as
        beside a swath or a corridor.
        """

        def filled(window: Window) -> bool:
            (top, bottom), (left, right) = window.toranges()
            centre = Window((left + right) // 2, (top + bottom) // 2, 1, 1)
            return all(reader.read(centre).present.all() for reader in self._first_readers)

        size = self.grid.width, self.grid.height
        windows = spread(*size, side, count)
        if sum(map(filled, windows)) > len(windows) / 3:
            return windows
        found = list(filter(filled, spread(*size, side, 4 * _SAMPLE_COUNT)))
        return found[:: len(found) // count**2 + 1] or windows
