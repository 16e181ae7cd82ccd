"""One raster or product, described well enough to read it."""

from __future__ import annotations

from dataclasses import dataclass

from affine import Affine
from rasterio.crs import CRS

from ..contract.messages import Message


@dataclass(frozen=True)
class Band:
    path: str
    index: int = 1
    scale: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Frame:
    """Where a raster lies."""

    crs: CRS | None
    transform: Affine
    width: int
    height: int
    resolution: float  # the side, in metres, of a square with a pixel's ground area
    placed: bool = True  # False where the coordinates only count pixels


@dataclass(frozen=True)
class Sheet:
    name: str
    source: str
    date: str | None
    frame: Frame
    units: str
    bands: dict[str, Band]  # by role
    nodata: float | None = None  # in place of the files' own
    white: float | None = None  # the stored value of a white border
    notices: tuple[Message, ...] = ()

    @property
    def band_list(self) -> str:
        """The roles as a user would type them: in file order, where there is one file."""
        if len({band.path for band in self.bands.values()}) > 1:
            return ",".join(self.bands)
        roles = {band.index: role for role, band in self.bands.items()}
        return ",".join(roles.get(index + 1, "-") for index in range(max(roles)))
