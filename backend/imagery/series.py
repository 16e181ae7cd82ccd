"""All the dates of a job: on one grid, in register, screened for cloud and alike in radiometry."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from rasterio.windows import Window

from ..arrays import Array
from ..contract.jobs import REFLECTANCE
from ..io.dates import TimeOfYear, known_day, time_of_year
from . import clouds, radiometry
from .grid import Grid
from .radiometry import UNCORRECTED, Correction, Spectra
from .reader import Pixels, Reader
from .registration import Shift, correction, measure_shift
from .scenes import Scene
from .windows import spread

_SAMPLE_SIDE, _SAMPLE_COUNT = 128, 3
_MOST_SPECTRA = 4000  # pixels of each date that stay in memory
_NEARLY_CLEAR = 0.85  # of the sample, for other dates to be aligned with it
_LIKELY_SHIFT = 3  # pixels; through gaps in cloud, a larger one is more likely a false match


@dataclass(frozen=True)
class Date:
    reader: Reader
    shift: Shift | None  # as measured; None where the date could not be matched with another
    clear: float  # the share of the sample
    haze: float = 0.0
    correction: Correction = UNCORRECTED
    is_matched: bool = False  # with the anchor's radiometry; otherwise only its haze is taken off


class Series:
    """What holds for a whole scene comes from a fixed sample of it, whatever area is mapped."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        grid: Grid,
        wanted: Sequence[str],
        detector: clouds.Detector | None = None,
        on_progress: Callable[[float], None] = lambda done: None,
        *,
        levelled: bool = False,
    ) -> None:
        # A band that one date lacks is dropped from all, or its absence would look like change.
        shared = set.intersection(*(scene.roles for scene in scenes))
        is_reflectance = scenes[0].sheets[0].units == REFLECTANCE
        self.is_multispectral = is_reflectance and shared >= set(clouds.ROLES)
        roles = sorted(shared & {*wanted, *(clouds.INPUTS if self.is_multispectral else ())})
        self.grid, self.detector = grid, detector
        readers = [Reader(scene, grid, roles) for scene in scenes]
        self._first_readers = readers[:2]
        self.sample_windows: list[Window] = []
        if self.is_multispectral or len(scenes) > 1:
            self.sample_windows = self.choose_sample(_SAMPLE_SIDE, _SAMPLE_COUNT)

        self.dates: list[Date] = []
        self.spectra: list[Spectra] = []  # each date's sample, as it is read
        self.anchor = 0  # the date whose radiometry the others are given
        self._align(readers, on_progress)
        if self.is_multispectral:
            self._match(levelled)

    def __getstate__(self) -> dict[str, object]:
        """A cluster's workers only read, so they are spared the spectra."""
        return {**vars(self), "spectra": []}

    def read(self, window: Window) -> list[Pixels]:
        return [self.read_date(date, window) for date in range(len(self.dates))]

    def read_date(self, date: int, window: Window) -> Pixels:
        pixels = self._screened(self.dates[date].reader, window)
        return self.dates[date].correction.apply(pixels)

    def thinned(self, sample: Sequence[Array]) -> Array:
        """Of a value for each pixel of each sample window, those that `spectra` holds."""
        values = np.concatenate([part.ravel() for part in sample])
        return np.asarray(values[self._kept])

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

    def _screened(self, reader: Reader, window: Window) -> Pixels:
        pixels = reader.read(window)
        if not self.is_multispectral:
            return pixels
        return clouds.screen(pixels, self.grid.resolution, self.detector)

    def _align(self, readers: Sequence[Reader], on_progress: Callable[[float], None]) -> None:
        """Adds each date, moved into register, and its spectra."""
        pixels = sum(window.width * window.height for window in self.sample_windows)
        self._kept = np.random.default_rng(0).permutation(pixels)[:_MOST_SPECTRA]

        def read_sample(reader: Reader) -> list[Pixels]:
            on_progress(len(self.dates) / len(readers))
            return [self._screened(reader, window) for window in self.sample_windows]

        # The first clear date is the reference. The latest serves where too much has changed since.
        first, reference = self._reference(readers, read_sample)
        references = [reference]
        for number, reader in enumerate(readers):
            sample = reference if number == first else read_sample(reader)
            clear = _clear_share(sample)
            matches = (measure_shift(other, sample) for other in references)
            shift = (0, 0) if number == first or not sample else next(filter(None, matches), None)
            if shift and self.is_multispectral and clear < _NEARLY_CLEAR:
                shift = shift if math.hypot(*shift) < _LIKELY_SHIFT else None
            if shift and any(correction(shift)):
                reader = Reader(reader.scene, self.grid, reader.roles, correction(shift))
                sample = read_sample(reader)
            if number > first and clear >= _NEARLY_CLEAR:
                references = [reference, sample]
            self.dates.append(Date(reader, shift, clear))
            if self.is_multispectral:
                self.spectra.append(self._spectra_of(sample))

    @staticmethod
    def _reference(
        readers: Sequence[Reader], read_sample: Callable[[Reader], list[Pixels]]
    ) -> tuple[int, list[Pixels]]:
        """The first date that is nearly clear, or else the clearest, with its sample."""
        best_sample: list[Pixels] = []
        best, most = 0, -1.0
        for number, reader in enumerate(readers):
            sample = read_sample(reader)
            if (clear := _clear_share(sample)) > most:
                best, best_sample, most = number, sample, clear
            if clear >= _NEARLY_CLEAR:
                break
        return best, best_sample

    def _spectra_of(self, sample: Sequence[Pixels]) -> Spectra:
        clear = self.thinned([part.clear for part in sample])
        return {
            role: np.where(clear, self.thinned([part.bands[role] for part in sample]), np.nan)
            for role in sample[0].bands
        }

    def _match(self, levelled: bool) -> None:
        latitude = self.grid.latitude
        times = [time_of_year(known_day(date.reader.scene.date), latitude) for date in self.dates]
        is_summer = np.array([time is TimeOfYear.SUMMER for time in times])
        self.anchor = radiometry.choose_anchor(self.spectra, is_summer)
        anchor = self.spectra[self.anchor]
        clean_anchor = radiometry.without_haze(radiometry.measure_haze(anchor))
        for number, spectra in enumerate(self.spectra):
            haze = radiometry.measure_haze(spectra)
            fit = None if number == self.anchor else radiometry.match(spectra, anchor)
            self.dates[number] = replace(
                self.dates[number],
                haze=haze,
                correction=fit.then(clean_anchor) if fit else radiometry.without_haze(haze),
                is_matched=number == self.anchor or fit is not None,
            )
        if levelled:
            level = self._levelling()
            self.dates = [replace(d, correction=d.correction.then(level)) for d in self.dates]
        self.spectra = [
            date.correction.of(spectra)
            for date, spectra in zip(self.dates, self.spectra, strict=True)
        ]

    def _levelling(self) -> Correction:
        """One for all the dates. The darkest woods may have been felled by the anchor's date, so
        the first date that is clear and green has a say too.
        """
        least_green = 0.8 * self._green(self.anchor)
        clear = (
            number
            for number, date in enumerate(self.dates)
            if date.clear >= _NEARLY_CLEAR and self._green(number) > least_green
        )
        levellings = (
            radiometry.levelling(self.dates[date].correction.of(self.spectra[date]))
            for date in (self.anchor, next(clear, self.anchor))
        )
        return radiometry.gentler(*levellings)

    def _green(self, date: int) -> float:
        spectra = self.dates[date].correction.of(self.spectra[date])
        greenness = radiometry.ndvi(spectra)[np.isfinite(spectra["nir"])]
        return float(np.median(greenness)) if len(greenness) else 0.0


def _clear_share(sample: Sequence[Pixels]) -> float:
    """Of the ground that has data. One picture needs no sample, and is clear."""
    present = sum(np.count_nonzero(part.present) for part in sample)
    clear = sum(np.count_nonzero(part.clear) for part in sample)
    return float(clear / max(present, 1)) if sample else 1.0
