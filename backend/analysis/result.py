"""The folder that a map job wrote, opened again."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ..contract import jobs
from ..contract.errors import CoppiceError
from ..imagery.grid import Grid
from ..imagery.labels import Mask
from ..imagery.scenes import Scene, gather
from ..imagery.selection import MOST_SCENES
from ..imagery.sources import open_image
from ..io.datasets import opened
from ..io.staging import SUMMARY

_NEWEST_FORMAT = 1  # that this can read; the writer's module would load the models' libraries
Entry = dict[str, Any]  # one of the summary's layers


@dataclass(frozen=True)
class Result:
    folder: Path
    summary: dict[str, Any]
    grid: Grid  # that of its rasters

    @classmethod
    def open(cls, path: str) -> Result:
        """`path` is the folder, or its summary."""
        folder = Path(path).parent if Path(path).name == SUMMARY else Path(path)
        try:
            summary = json.loads((folder / SUMMARY).read_bytes())
            if summary["format"] > _NEWEST_FORMAT:
                raise CoppiceError("result_too_new", path=path)
            first, pixel_area = summary["layers"][0]["path"], summary["pixel_area"]
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise CoppiceError("not_a_result", path=path) from error
        with opened(str(folder / first)) as file:
            return cls(
                folder, summary, Grid(file.crs, file.transform, file.width, file.height, pixel_area)
            )

    def entries(self, *kinds: str) -> list[Entry]:
        return [entry for entry in self.summary["layers"] if entry["kind"] in kinds]

    def mask(self, entry: Entry) -> Mask:
        return Mask(str(self.folder / entry["path"]), self.grid, self.grid.crs, None)

    @property
    def job(self) -> jobs.MapJob:
        line = json.dumps({**self.summary["job"], "type": "MapJob"})
        return cast("jobs.MapJob", jobs.from_json(line))

    def scenes(self, on_progress: Callable[[], None] = lambda: None) -> list[Scene]:
        """The imagery of each date. It is refused if it has moved or changed."""
        job, images = self.job, []
        for image in job.images:
            on_progress()
            images.append(open_image(image, job.resolution))
        found = gather(images, MOST_SCENES)
        scenes = []
        for wanted in self.summary["images"]:
            alike = [s for s in found if (s.name, s.date) == (wanted["name"], wanted["date"])]
            if not alike:
                raise CoppiceError("imagery_changed", name=wanted["name"])
            scenes.append(found.pop(found.index(alike[0])))
        return scenes
