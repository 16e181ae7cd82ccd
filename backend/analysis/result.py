"""A result opened in the backend, with its grid, its masks and the imagery it was made from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..contract.errors import CoppiceError
from ..contract.results.summary import Layer, Result
from ..imagery.grid import Grid
from ..imagery.labels import ClassRaster
from ..imagery.scenes import Scene, gather
from ..imagery.sources import open_image
from ..io.datasets import opened


@dataclass(frozen=True)
class GriddedResult(Result):
    grid: Grid  # which all its rasters share

    @classmethod
    def open(cls, path: str | Path) -> GriddedResult:
        """`path` is the folder, or its summary."""
        result = Result.read(path)
        summary = result.summary
        with opened(str(result.path_of(summary.layers[0]))) as file:
            grid = Grid(file.crs, file.transform, file.width, file.height, summary.pixel_area)
        return cls(result.folder, summary, grid)

    def mask(self, layer: Layer) -> ClassRaster:
        return ClassRaster(str(self.path_of(layer)), self.grid, self.grid.crs, None)

    def scenes(self, on_progress: Callable[[], None] = lambda: None) -> list[Scene]:
        """The imagery of each of the summary's images. It is refused if it has moved or changed."""
        job = self.summary.job
        images = []
        for image in job.images:
            on_progress()
            images.append(open_image(image, job.resolution))
        unmatched = gather(images)
        scenes = []
        for mapped in self.summary.images:
            identities = [(scene.name, scene.date) for scene in unmatched]
            if (mapped.name, mapped.date) not in identities:
                raise CoppiceError("imagery_changed", name=mapped.name)
            scenes.append(unmatched.pop(identities.index((mapped.name, mapped.date))))
        return scenes
