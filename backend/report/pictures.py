"""Pictures of the imagery that a result was made from, and shapes drawn onto them.

The report shows these, and so does the dock while a patch is reviewed.
"""

from __future__ import annotations

import base64
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import shapely
from affine import Affine
from rasterio.windows import Window

from ..analysis.result import GriddedResult
from ..arrays import Array
from ..contract.errors import CoppiceError
from ..contract.events import Emit
from ..contract.jobs import PICTURE, PicturesJob
from ..contract.results.report import PicturesResult
from ..contract.results.scenes import Scenes
from ..contract.results.summary import SUMMARY
from ..imagery.grid import Grid
from ..imagery.reader import Reader
from ..imagery.registration import correction
from ..imagery.windows import burn, within

BORDER_COLOUR = "#ffffff"
_INK = "#1c1c1c"
_NO_IMAGERY_GREY = 232
_GAMMA = 0.65  # forest reflects so little that it would print nearly black
_PIXELS_A_READ = 4096**2  # of the result's, between two chances to cancel
_FRACTION_BITS = 4  # OpenCV takes positions in sixteenths of a pixel


def run_pictures(job: PicturesJob, emit: Emit) -> PicturesResult:
    result = GriddedResult.open(job.result)
    renderer = _cached_renderer(result.folder, (result.folder / SUMMARY).stat().st_mtime_ns)
    x, y = ~result.grid.transform @ job.centre
    span = job.span / result.grid.transform.a
    viewport = Viewport.around((x, y, x, y), span, (job.pixels, job.pixels), result.grid)
    pictures = []
    for date in job.dates:
        picture = renderer.render(date, viewport)
        _, encoded = cv2.imencode(".jpg", picture[..., ::-1])
        pictures.append(base64.b64encode(encoded.tobytes()).decode())
    return PicturesResult(tuple(pictures))


class ImageryRenderer:
    """Renders a result's imagery in true colour, reading it no finer than it is shown."""

    def __init__(self, result: GriddedResult, on_progress: Callable[[], None]) -> None:
        """Refused if the imagery has moved."""
        self._scenes = result.scenes(on_progress)
        self._labels = Scenes(result.summary).labels
        self._shifts = []
        for image in result.summary.images:
            right, down = image.shift_pixels or (0, 0)
            self._shifts.append(correction((right, down)))
        self._on_progress = on_progress

    def render(self, label: str, viewport: Viewport) -> Array:
        """Every date has the same stretch, so that a difference in the pictures is a real one."""
        if label not in self._labels:
            raise CoppiceError("imagery_changed", name=label)
        date = self._labels.index(label)
        scene = self._scenes[date]
        roles, white = scene.shown
        gamma = 1 if scene.sheets[0].units == PICTURE else _GAMMA
        tones = (255 * np.linspace(0, 1, 256) ** gamma).round().astype(np.uint8)
        right, down = self._shifts[date]
        shift = right / viewport.step, down / viewport.step
        reader = Reader(scene, viewport.grid, sorted(set(roles)), shift)

        picture, whole = viewport.blank(), viewport.grid.window
        strip_height = max(int(_PIXELS_A_READ / (whole.width * viewport.step**2)), 8)
        for top in range(0, whole.height, strip_height):
            self._on_progress()
            strip = Window(0, top, whole.width, min(strip_height, whole.height - top))
            pixels = reader.read(strip)
            colours = tones[pixels.as_picture(roles, white)]
            np.copyto(picture[within(strip, whole)], colours, where=pixels.present[..., None])
        return picture


@dataclass(frozen=True)
class Viewport:
    """The ground that a picture shows. It draws shapes that are in the result's pixels."""

    left: float
    top: float
    step: float  # the result's pixels in one of the picture's
    grid: Grid  # the picture's own

    @classmethod
    def around(
        cls, bounds: Sequence[float], span: float, size: tuple[int, int], result_grid: Grid
    ) -> Viewport:
        """Centred on the bounds, and `span` of the result's pixels wide."""
        width, height = size
        step = span / width
        left = (bounds[0] + bounds[2] - step * width) / 2
        top = (bounds[1] + bounds[3] - step * height) / 2
        transform = result_grid.transform @ Affine.translation(left, top) @ Affine.scale(step)
        grid = Grid(result_grid.crs, transform, width, height, result_grid.pixel_area * step**2)
        return cls(left, top, step, grid)

    @property
    def metres(self) -> float:
        """From side to side, on the ground."""
        return self.grid.width * self.grid.resolution

    @property
    def box(self) -> shapely.Polygon:
        width, height = self.grid.width * self.step, self.grid.height * self.step
        return shapely.box(self.left, self.top, self.left + width, self.top + height)

    def blank(self) -> Array:
        """A picture with no imagery."""
        return np.full((self.grid.height, self.grid.width, 3), _NO_IMAGERY_GREY, np.uint8)

    def mask_of(self, shapes: Array) -> Array:
        return burn(self._to_picture(shapes), self.grid.window)

    def outline(self, picture: Array, shapes: Array, colour: str, width: int = 1) -> None:
        # Far-off corners would overflow OpenCV's integers.
        near = shapely.clip_by_rect(shapely.boundary(shapes), *self.box.buffer(self.step).bounds)
        lines = self._to_picture(shapely.get_parts(near))
        points, line_numbers = shapely.get_coordinates(lines, return_index=True)
        if not len(points):
            return
        # OpenCV counts from a pixel's centre, and a grid from its corner.
        positions = np.round((points - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
        paths = np.split(positions, np.flatnonzero(np.diff(line_numbers)) + 1)
        cv2.polylines(picture, paths, False, _rgb(colour), width, cv2.LINE_AA, _FRACTION_BITS)

    def border(self, picture: Array, shapes: Array) -> None:
        """White with a dark edge, which shows on forest, cloud and blank paper alike."""
        self.outline(picture, shapes, _INK, 4)
        self.outline(picture, shapes, BORDER_COLOUR, 2)

    def fill(self, picture: Array, shapes: Array, colour: str) -> None:
        # A shape of a few pixels is filled by its own outline.
        large = shapes[shapely.area(shapes) > 9 * self.step**2]
        tint(picture, self.mask_of(large), colour, 0.6)
        self.outline(picture, shapes, colour)

    def label(self, picture: Array, shape: shapely.Geometry, number: int) -> None:
        """Writes the number on a white ground, inside the part of the shape that shows."""
        visible = shape.intersection(self.box)
        if visible.is_empty:
            return
        x, y = self._to_picture(visible.point_on_surface()).coords[0]
        text, font = str(number), cv2.FONT_HERSHEY_SIMPLEX
        (width, height), _ = cv2.getTextSize(text, font, 1, 2)
        left, bottom = round(x - width / 2), round(y + height / 2)
        corners = (left - 4, bottom - height - 4), (left + width + 4, bottom + 5)
        cv2.rectangle(picture, *corners, (255, 255, 255), cv2.FILLED)
        cv2.putText(picture, text, (left, bottom), font, 1, _rgb(_INK), 2, cv2.LINE_AA)

    def _to_picture(self, shapes: shapely.Geometry | Array) -> shapely.Geometry:
        return shapely.transform(shapes, lambda xy: (xy - (self.left, self.top)) / self.step)


def tint(picture: Array, where: Array, colour: str, strength: float) -> None:
    """Blends the colour into the picture, in place."""
    picture[where] = picture[where] * (1 - strength) + np.multiply(_rgb(colour), strength)


@functools.lru_cache(maxsize=2)
def _cached_renderer(folder: Path, modified: int) -> ImageryRenderer:
    """Kept between jobs, as a folder of scenes is slow to open. It holds no file open."""
    return ImageryRenderer(GriddedResult.open(folder), lambda: None)


def _rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour.removeprefix("#")))
