"""The one read path: a window of one date, calibrated and masked."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely
from affine import Affine
from rasterio.windows import Window

from ..arrays import Array
from .bands import ALPHA, SPECTRAL
from .frames import footprint
from .grid import Grid
from .resample import read_codes, read_values
from .scenes import Scene, Sheet
from .windows import box


@dataclass(frozen=True)
class Pixels:
    """A window of one date."""

    bands: dict[str, Array]  # by role, in the scene's units
    present: Array
    obscured: Array  # present, but under cloud, shadow or snow

    @property
    def clear(self) -> Array:
        return np.asarray(self.present & ~self.obscured)

    def as_input(self, roles: Sequence[str]) -> Array:
        """[roles, rows, columns] for a network, in which 0 means no data and nothing else."""
        image = np.empty((len(roles), *self.present.shape), np.float32)
        for plane, role in zip(image, roles, strict=True):
            if role in self.bands:
                np.clip(self.bands[role], 1e-4, 1, out=plane)
            else:
                plane.fill(0)
        if (hidden := ~self.clear).any():
            np.copyto(image, 0, where=hidden)
        return image

    def as_picture(self, roles: Sequence[str], white: float) -> Array:
        """[rows, columns, 3] in 8 bits, for a person or a network that is used to photographs."""
        picture = np.dstack([self.bands[role] for role in roles]) / white
        return np.asarray(255 * picture.clip(0, 1), np.uint8)


class Reader:
    """Reads one scene onto the grid. Safe to share between threads."""

    def __init__(
        self, scene: Scene, grid: Grid, roles: Sequence[str], shift: tuple[float, float] = (0, 0)
    ) -> None:
        """`shift` is how far the scene lies right of and below its true place, in grid pixels."""
        self.scene = scene
        self.roles = roles
        self._grid = replace(grid, transform=grid.transform @ Affine.translation(*shift))
        outlines = [
            self._grid.to_pixels(footprint(sheet.frame, grid.crs)) for sheet in scene.sheets
        ]
        self._sheets = shapely.STRtree(outlines)

    def read(self, window: Window) -> Pixels:
        """A mosaic of the sheets. The window may run off them, where nothing is `present`."""
        sheets = [self.scene.sheets[index] for index in sorted(self._sheets.query(box(window)))]
        if sheets:
            values, present, obscured = self._read_sheet(sheets[0], window)
        else:
            shape = window.height, window.width
            values = np.zeros((len(self.roles), *shape), np.float32)
            present, obscured = np.zeros(shape, bool), np.zeros(shape, bool)
        for sheet in sheets[1:]:
            new_values, new_present, new_obscured = self._read_sheet(sheet, window)
            is_better = new_present & (~present | (obscured & ~new_obscured))
            np.copyto(values, new_values, where=is_better)
            np.copyto(obscured, new_obscured, where=is_better)
            present |= is_better
        return Pixels(dict(zip(self.roles, values, strict=True)), present, obscured)

    def _read_sheet(self, sheet: Sheet, window: Window) -> tuple[Array, Array, Array]:
        """Calibrated values, where they are present, and where they are obscured."""
        shape = window.height, window.width
        values = np.empty((len(self.roles), *shape), np.float32)
        present, obscured = np.ones(shape, bool), np.zeros(shape, bool)
        bands = [sheet.bands[role] for role in self.roles]
        for path in {band.path for band in bands}:
            slots = [slot for slot, band in enumerate(bands) if band.path == path]
            indexes = [bands[slot].index for slot in slots]
            stored, valid = read_values(sheet, path, indexes, self._grid, window)
            for slot, plane in zip(slots, stored, strict=True):
                np.multiply(plane, bands[slot].scale, out=values[slot], dtype=np.float32)
                if bands[slot].offset:
                    values[slot] += bands[slot].offset
            present &= valid
        for role, band in sheet.bands.items():
            if role not in SPECTRAL:
                codes, valid = read_codes(
                    band.path, band.index, sheet.frame.crs, self._grid, window
                )
                absent, hidden = _decode_quality(role, codes)
                present &= ~(absent & valid)
                obscured |= hidden & valid
        if not present.all():
            np.copyto(values, 0, where=~present)
        return values, present, obscured & present


def _decode_quality(role: str, values: Array) -> tuple[Array, Array]:
    """Where a quality band says that there is no data, and where cloud, shadow or snow."""
    codes = values if values.dtype.kind in "iu" else np.nan_to_num(values).astype(np.int32)
    nowhere = np.zeros(codes.shape, bool)
    if role == ALPHA:
        return codes == 0, nowhere
    if role == "scl":  # 1 is defective, 3 shadow, 8 to 10 cloud, and 11 snow
        return codes == 1, (codes == 3) | ((codes >= 8) & (codes <= 11))
    if role == "qa_pixel":  # bit 0 is fill, 1 and 3 cloud, 4 shadow, and 5 snow
        return codes & 0b1 > 0, codes & 0b111010 > 0
    if role == "udm":  # bit 1 is cloud, and the others are missing data
        return codes & 0b1111101 > 0, codes & 0b10 > 0
    return nowhere, codes == 0  # the first band of UDM2 is "clear"
