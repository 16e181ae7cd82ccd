"""coppice:preview, which only the panel runs."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
    QgsReferencedRectangle,
)

from ...backend.contract.codec import encode
from ...backend.contract.jobs import PICTURE, REFLECTANCE, InspectJob, MapJob
from ...backend.contract.results.summary import SUMMARY
from ..sources.images import card_for_copies, inspect, only_qgis_reads
from ..sources.vectors import AreaPolygons
from ..sources.view import middle, on_imagery, pixel_size
from ..wording import tr
from .base import Parameters
from .map import MapAlgorithm
from .options import Request

# Grid pixels times dates, by the model's units: about a second's work on two cores.
MOST_PIXELS = {PICTURE: 2e6, REFLECTANCE: 2e6}


class PreviewAlgorithm(MapAlgorithm):
    """Maps EXTENT, or as much of its middle as is quick, into the new folder OUTPUT.

    It gives `SUMMARY`, as JSON; `OUTLINE`, a file; and `IS_PART`. The folder is left with no
    summary and no patches, so that nothing takes it for a result.
    """

    def name(self) -> str:
        return "preview"

    def displayName(self) -> str:
        return tr("Preview a map")

    def flags(self) -> Any:
        flag = QgsProcessingAlgorithm.Flag
        hidden = flag.FlagHideFromToolbox | flag.FlagHideFromModeler
        return super().flags() | hidden | flag.FlagNotAvailableInStandaloneTool

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        super().copy_inputs(parameters, context)
        self._view = self.extent(parameters, context)

    def execute(self, request: Request) -> Parameters:
        job = self.read_settings(request)
        shown, is_part = self._quick_part(job, request)
        area = AreaPolygons.from_extent(shown, shown.crs())
        summary = self.map(job, area, request)
        folder = Path(job.out)
        for name in (SUMMARY, summary.patches):
            (folder / name).unlink()
        outline, _ = area.write(folder, request.feedback)
        return {
            "OUTPUT": job.out,
            "SUMMARY": json.dumps(encode(summary)),
            "OUTLINE": str(outline),
            "IS_PART": is_part,
        }

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        """The panel does, as layers that it takes away again."""

    def _quick_part(self, job: MapJob, request: Request) -> tuple[QgsReferencedRectangle, bool]:
        """What to map of the view, and whether that is only a part of it."""
        direct = self._imagery.direct()
        question = InspectJob(tuple(direct.values()), job.model, job.resolution, job.classes)
        inspection = inspect(question, request.feedback)
        readable = {
            index for index, image in zip(direct, inspection.images) if not only_qgis_reads(image)
        }
        copied = [
            layer for index, layer in enumerate(self._imagery.layers) if index not in readable
        ]
        grid = inspection.grid
        card = inspection.model or card_for_copies(inspection, job.model)

        dates = len(copied) + (grid.dates if grid else 0)
        if years := [int(year) for year in re.findall(r"\d{4}", job.years or "")]:
            dates = min(dates, max(years) - min(years) + 1)
        transforms = request.context.transformContext()
        seen = on_imagery(self._view, grid, copied, transforms)
        pixel = pixel_size(seen, grid, card, transforms)
        part = middle(seen, pixel, MOST_PIXELS[card.units] / max(dates, 1))
        return (seen, False) if part is None else (part, True)
