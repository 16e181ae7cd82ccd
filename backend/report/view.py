"""The ground that a picture shows, and shapes drawn onto it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely
from affine import Affine

from ..arrays import Array
from ..imagery.grid import Grid
from ..imagery.windows import burn

_FRACTION_BITS = 4  # OpenCV takes positions in sixteenths of a pixel
_INK, BORDER = "#1c1c1c", "#ffffff"


@dataclass(frozen=True)
class View:
    """Shapes come in the result's pixels, and `step` of those make one of the picture's."""

    left: float
    top: float
    step: float
    grid: Grid  # the picture's own

    @classmethod
    def around(
        cls, bounds: Sequence[float], span: float, size: tuple[int, int], result: Grid
    ) -> View:
        """Centred on the bounds, and `span` of the result's pixels wide."""
        step = span / size[0]
        left = (bounds[0] + bounds[2] - step * size[0]) / 2
        top = (bounds[1] + bounds[3] - step * size[1]) / 2
        transform = result.transform @ Affine.translation(left, top) @ Affine.scale(step)
        return cls(left, top, step, Grid(result.crs, transform, *size, result.pixel_area * step**2))

    @property
    def metres(self) -> float:
        """From side to side, on the ground."""
        return self.grid.width * self.grid.resolution

    @property
    def box(self) -> shapely.Polygon:
        width, height = self.grid.width * self.step, self.grid.height * self.step
        return shapely.box(self.left, self.top, self.left + width, self.top + height)

    def covered_by(self, shape: shapely.Geometry) -> Array:
        return burn(np.array([self._placed(shape)]), self.grid.window)

    def outline(self, picture: Array, shapes: Array, colour: str, width: int = 1) -> None:
        # Far-off corners would overflow OpenCV's integers.
        near = shapely.clip_by_rect(shapely.boundary(shapes), *self.box.buffer(self.step).bounds)
        points, lines = shapely.get_coordinates(
            self._placed(shapely.get_parts(near)), return_index=True
        )
        if len(points):
            fixed = np.round((points - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
            paths = np.split(fixed, np.flatnonzero(np.diff(lines)) + 1)
            cv2.polylines(picture, paths, False, _rgb(colour), width, cv2.LINE_AA, _FRACTION_BITS)

    def border(self, picture: Array, shapes: Array) -> None:
        """White with a dark edge, which shows on forest, cloud and blank paper alike."""
        self.outline(picture, shapes, _INK, 4)
        self.outline(picture, shapes, BORDER, 2)

    def fill(self, picture: Array, shapes: Array, colour: str) -> None:
        wide = shapes[shapely.area(shapes) > 9 * self.step**2]  # an outline fills the rest
        tint(picture, burn(self._placed(wide), self.grid.window), colour, 0.6)
        self.outline(picture, shapes, colour)

    def label(self, picture: Array, shape: shapely.Geometry, number: int) -> None:
        if (shown := shape.intersection(self.box)).is_empty:
            return
        x, y = self._placed(shown.point_on_surface()).coords[0]
        text, font = str(number), cv2.FONT_HERSHEY_SIMPLEX
        (width, height), _ = cv2.getTextSize(text, font, 1, 2)
        left, bottom = round(x - width / 2), round(y + height / 2)
        corners = (left - 4, bottom - height - 4), (left + width + 4, bottom + 5)
        cv2.rectangle(picture, *corners, (255, 255, 255), cv2.FILLED)
        cv2.putText(picture, text, (left, bottom), font, 1, _rgb(_INK), 2, cv2.LINE_AA)

    def _placed(self, shapes: shapely.Geometry | Array) -> shapely.Geometry:
        return shapely.transform(shapes, lambda xy: (xy - (self.left, self.top)) / self.step)


def tint(picture: Array, where: Array, colour: str, strength: float) -> None:
    picture[where] = picture[where] * (1 - strength) + np.multiply(_rgb(colour), strength)


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))
