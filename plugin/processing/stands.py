"""coppice:stands"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsProject

from ...backend.contract.jobs import StandsJob
from ..layers.analysis import add_stands
from ..wording import tr
from .base import Parameters
from .figure_parameters import declare_forest, declare_stands
from .figures import Inputs, TableAlgorithm
from .parameters import declare_result
from .relay import run_job


class StandsAlgorithm(TableAlgorithm):
    def name(self) -> str:
        return "stands"

    def displayName(self) -> str:
        return tr("Hectares by stand")

    def tags(self) -> list[str]:
        return tr("parcels,compartments,plots,zonal,table,csv,xlsx").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Gives each stand's vegetation, cleared, regrown and not-assessed hectares for each "
            "period, beside its own attributes. The figures follow the review, and your "
            "definition of forest in the advanced parameters.\n"
            "A pixel that a boundary cuts counts by its share. A figure is empty, never 0, where "
            "none of the stand was assessed."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_result(self)
        declare_stands(self, optional=False)
        declare_forest(self)
        self.declare_table(tr("Stand table"), StandsJob.overwrite)

    def tabulate(self, inputs: Inputs) -> dict[str, Any]:
        if (stands := inputs.stands()) is None:
            raise QgsProcessingException(tr("Choose a layer of stands."))
        job = StandsJob(
            inputs.result(), stands, inputs.out(), inputs.forest(), inputs.switch("OVERWRITE")
        )
        return run_job(job, inputs.feedback)

    def add_table(self, project: QgsProject, table: dict[str, Any]) -> None:
        add_stands(project, Path(table["path"]), table["layers"])
