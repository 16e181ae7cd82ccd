"""coppice:export"""

from __future__ import annotations

from qgis.core import QgsProcessingOutputNumber

from ...backend.contract.codec import decode
from ...backend.contract.jobs import ExportJob
from ...backend.contract.options import options_of
from ...backend.contract.results.analysis import ExportResult
from ..wording import tr
from .base import Parameters
from .feedback import run_job
from .options import FORMAT_NAMES, JobAlgorithm, Request

FORMATS = {FORMAT_NAMES[suffix]: suffix for suffix in options_of(ExportJob)["out"].option.suffixes}


class ExportAlgorithm(JobAlgorithm[ExportJob]):
    job_type = ExportJob

    def name(self) -> str:
        return "export"

    def displayName(self) -> str:
        return tr("Export patches for the field")

    def tags(self) -> list[str]:
        return tr("gps,gpx,kml,geojson,phone,waypoints").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Writes the patches that count, largest first and in WGS 84, for a GPS unit or a "
            "phone. The file's ending picks the format: .gpx, .kml or .geojson.\n"
            "In GPX, each patch is a waypoint inside it and a track around it."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_other_options()
        self.add_options("overwrite", "out")
        self.addOutput(QgsProcessingOutputNumber("PATCHES", tr("Number of patches")))

    def execute(self, request: Request) -> Parameters:
        exported = decode(ExportResult, run_job(self.read_job(request), request.feedback))
        return {"OUTPUT": exported.path, "PATCHES": exported.count}
