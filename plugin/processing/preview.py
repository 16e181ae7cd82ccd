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

from ...backend.contract.jobs import InspectJob, MapJob
from ..runtime.workers import WORKERS
from ..sources.area import Area
from ..sources.images import card_for_copies, only_qgis_reads
from ..sources.view import middle, on_imagery, pixel_size
from ..wording import tr
from .base import Parameters
from .map import MapAlgorithm

# Grid pixels times dates, by the model's units: about a second's work on two cores.
MOST_PIXELS = {"picture": 2e6, "reflectance": 2e6}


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

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        job = self.settings(parameters, context)
        shown, is_part = self._quick_part(job, context, feedback)
        area, folder = Area.from_extent(shown, shown.crs()), Path(job.out)
        summary = self.map(job, area, context, feedback)
        for name in ("summary.json", summary["patches"]):
            (folder / name).unlink()
        return {
            "OUTPUT": job.out,
            "SUMMARY": json.dumps(summary),
            "OUTLINE": str(area.write(folder, feedback)[0]),
            "IS_PART": is_part,
        }

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        """The panel does, as layers that it takes away again."""

    def _quick_part(
        self, job: MapJob, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> tuple[QgsReferencedRectangle, bool]:
        direct = self._imagery.direct()
        question = InspectJob(tuple(direct.values()), job.model, job.resolution, job.classes)
        report = WORKERS.run(question, cancelled=feedback.isCanceled)
        readable = {n for n, said in zip(direct, report["images"]) if not only_qgis_reads(said)}
        copied = [layer for n, layer in enumerate(self._imagery.layers) if n not in readable]
        grid, transforms = report["grid"], context.transformContext()
        card = report["model"] or card_for_copies(report, job.model)

        dates = len(copied) + (grid["dates"] if grid else 0)
        if years := [int(year) for year in re.findall(r"\d{4}", job.years or "")]:
            dates = min(dates, max(years) - min(years) + 1)
        seen = on_imagery(self._view, grid, copied, transforms)
        pixel = pixel_size(seen, grid, card, transforms)
        part = middle(seen, pixel, MOST_PIXELS[card["units"]] / max(dates, 1))
        return (seen, False) if part is None else (part, True)
