"""coppice:export"""

from __future__ import annotations

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFileDestination,
)

from ...backend.contract.jobs import ExportJob
from ..wording import tr
from .base import Parameters
from .figure_parameters import declare_forest
from .figures import FigureAlgorithm, Inputs
from .parameters import declare_overwrite, declare_result
from .relay import run_job

FORMATS = {"GPX": ".gpx", "KML": ".kml", "GeoJSON": ".geojson"}
_KINDS = ["clearing", "regrowth", "green_up"]


class ExportAlgorithm(FigureAlgorithm):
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
        declare_result(self)
        kinds = list(ExportJob.kinds)
        self.add(
            QgsProcessingParameterEnum(
                "KINDS", tr("Kinds"), _KINDS, True, kinds, usesStaticStrings=True
            ),
            tr("The kinds of patch to export."),
        )
        declare_forest(self)
        declare_overwrite(self, ExportJob.overwrite)
        formats = ";;".join(f"{name} (*{suffix})" for name, suffix in FORMATS.items())
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Patches"), formats),
            tr("A .gpx, .kml or .geojson file."),
        )
        self.addOutput(QgsProcessingOutputNumber("PATCHES", tr("Number of patches")))

    def figure(self, inputs: Inputs) -> Parameters:
        job = ExportJob(
            result=inputs.result(),
            out=inputs.out(),
            kinds=tuple(self.parameterAsEnumStrings(inputs.parameters, "KINDS", inputs.context)),
            forest=inputs.forest(),
            overwrite=inputs.switch("OVERWRITE"),
        )
        exported = run_job(job, inputs.feedback)
        return {"OUTPUT": exported["path"], "PATCHES": exported["count"]}
