"""coppice:permits"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingOutputString, QgsProject

from ...backend.contract.jobs import PermitsJob
from ..layers.analysis import add_permits
from ..layers.names import permit_parts
from ..wording import hectares, tr
from .base import Parameters
from .figure_parameters import declare_forest, declare_permits
from .figures import Inputs, TableAlgorithm
from .parameters import declare_result
from .relay import run_job


class PermitsAlgorithm(TableAlgorithm):
    def name(self) -> str:
        return "permits"

    def displayName(self) -> str:
        return tr("Check clearing against permits")

    def tags(self) -> list[str]:
        return tr("felling,licence,legal,cut-off,eudr,compliance").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Splits the clearing that counts into permitted, outside the permit's dates, and "
            "outside any permit's boundary. Give permits, a cut-off date, or both.\n"
            "A patch was felled between the last image that shows it standing and the first that "
            "shows it cleared. Where a permit's date or the cut-off lies between the two, the "
            "patch is flagged as straddling it."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_result(self)
        declare_permits(self)
        declare_forest(self)
        self.declare_table(tr("Permit check"), PermitsJob.overwrite)
        self.addOutput(QgsProcessingOutputString("STATUSES", tr("Hectares by status, as JSON")))

    def tabulate(self, inputs: Inputs) -> dict[str, Any]:
        job = PermitsJob(
            result=inputs.result(),
            out=inputs.out(),
            permits=inputs.permits(),
            cut_off=inputs.text("CUT_OFF"),
            forest=inputs.forest(),
            overwrite=inputs.switch("OVERWRITE"),
        )
        table = run_job(job, inputs.feedback)
        for name, area in permit_parts(table["totals"]):
            line = tr("{layer}: {hectares} ha")
            inputs.feedback.pushInfo(line.format(layer=name, hectares=hectares(area)))
        return table

    def more_outputs(self, table: dict[str, Any]) -> Parameters:
        return {"STATUSES": json.dumps(table["totals"])}

    def add_table(self, project: QgsProject, table: dict[str, Any]) -> None:
        add_permits(project, Path(table["path"]))
