"""coppice:sample"""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterVectorDestination,
)

from ...backend.contract.jobs import SampleJob
from ..wording import hectares, tr
from .base import CoppiceAlgorithm, Parameters
from .parameters import declare_overwrite, declare_seed, number, whole_number
from .plots import declare_map, read_map
from .relay import run_job


class SampleAlgorithm(CoppiceAlgorithm):
    def name(self) -> str:
        return "sample"

    def displayName(self) -> str:
        return tr("Draw a sample to check")

    def tags(self) -> list[str]:
        return tr("accuracy,stratified,random,points,olofsson,validation").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Draws random points in each class of a map, as many as the margin that you want "
            "needs. They come in random order, with nothing that tells the map's answer.\n"
            "Fill in each point's reference with what is really there, from the top down. Then "
            "run 'Estimate area and accuracy'."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        declare_map(self, tr("Map"))
        self.add(
            number("MARGIN", tr("Margin (%)"), SampleJob.margin, 1, 100),
            tr("Half the 95% interval that you want, in percent of the rarest class's area."),
        )
        self.add(
            whole_number("COUNT", tr("Number of points"), SampleJob.count, 1),
            tr("In place of the margin."),
        )
        declare_seed(self, SampleJob.seed)
        declare_overwrite(self, SampleJob.overwrite)
        points = QgsProcessing.SourceType.TypeVectorPoint
        self.add(
            QgsProcessingParameterVectorDestination("OUTPUT", tr("Sample"), points),
            tr("A GeoPackage of points, with an empty field called reference."),
        )
        self.addOutput(QgsProcessingOutputNumber("POINTS", tr("Number of points")))
        self.addOutput(QgsProcessingOutputNumber("EXPECTED_MARGIN", tr("Margin to expect (%)")))

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self._map = read_map(self, parameters, context)

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        count = self.optional_number(parameters, "COUNT", context)
        job = SampleJob(
            map=self._map,
            out=str(Path(self.parameterAsOutputLayer(parameters, "OUTPUT", context)).absolute()),
            margin=self.parameterAsDouble(parameters, "MARGIN", context),
            count=None if count is None else round(count),
            seed=self.parameterAsInt(parameters, "SEED", context),
            overwrite=self.parameterAsBoolean(parameters, "OVERWRITE", context),
        )
        sample = run_job(job, feedback)
        for stratum in sample["strata"]:
            line = tr("Class {value}: {points} points on {area} ha")
            feedback.pushInfo(line.format(area=hectares(stratum["mapped_hectares"]), **stratum))
        return {
            "OUTPUT": sample["path"],
            "POINTS": sample["count"],
            "EXPECTED_MARGIN": sample["margin"],
        }
