"""What the algorithms that read a result share: its folder, the user's layers and the tally."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFileDestination,
    QgsProject,
)

from ...backend.contract.jobs import Forest, Permits, Stands
from ..layers.names import layer_name, tally_parts
from ..sources.features import FeatureCopy
from ..wording import hectares, tr
from .base import CoppiceAlgorithm, Parameters
from .parameters import declare_load, declare_overwrite
from .scratch import is_temporary, scratch_folder


@dataclass(frozen=True)
class Inputs:
    """The parameters as parts of a job. Asking for one writes its layer into `folder`."""

    algorithm: FigureAlgorithm
    parameters: Parameters
    context: QgsProcessingContext
    feedback: QgsProcessingFeedback
    folder: Path

    def result(self) -> str:
        given = self.algorithm.parameterAsFile(self.parameters, "RESULT", self.context)
        return str(Path(given).absolute())

    def out(self) -> str:
        return self.algorithm.output_path(self.parameters, self.context)

    def forest(self) -> Forest:
        rules = map(self.number, ("FOREST_COVER", "FOREST_WIDTH", "FOREST_AREA"))
        return Forest(self._layer("FOREST"), *rules)

    def stands(self) -> Stands | None:
        path = self._layer("STANDS")
        return Stands(path, self.number("RADIUS")) if path else None

    def permits(self) -> Permits | None:
        path, start, end = self._layer("PERMITS"), self.text("START_FIELD"), self.text("END_FIELD")
        return Permits(path, start, end, self.number("TOLERANCE")) if path else None

    def number(self, name: str) -> float | None:
        return self.algorithm.optional_number(self.parameters, name, self.context)

    def text(self, name: str) -> str | None:
        return self.algorithm.optional_text(self.parameters, name, self.context)

    def switch(self, name: str) -> bool:
        return self.algorithm.is_ticked(self.parameters, name, self.context)

    def _layer(self, name: str) -> str | None:
        copy = self.algorithm.copies.pop(name)
        return None if copy is None else copy.write(self.folder / name.lower(), self.feedback)


class FigureAlgorithm(CoppiceAlgorithm):
    copies: dict[str, FeatureCopy | None]

    def figure(self, inputs: Inputs) -> Parameters:
        raise NotImplementedError

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        self.copies = {
            name: self.features(parameters, name, context)
            for name in ("FOREST", "STANDS", "PERMITS")
            if self.parameterDefinition(name) is not None
        }

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        with scratch_folder() as folder:
            return self.figure(Inputs(self, parameters, context, feedback, folder))

    def declare_tally(self) -> None:
        self.addOutput(QgsProcessingOutputString("TOTALS", tr("Each layer's hectares, as JSON")))
        self.addOutput(QgsProcessingOutputNumber("CLEARED", tr("Hectares cleared, in all")))
        self.addOutput(QgsProcessingOutputNumber("REGROWN", tr("Hectares regrown, in all")))


class TableAlgorithm(FigureAlgorithm):
    """Writes a GeoPackage, a CSV file and a workbook, and adds the first to the project."""

    def tabulate(self, inputs: Inputs) -> dict[str, Any]:
        """The job's result."""
        raise NotImplementedError

    def add_table(self, project: QgsProject, table: dict[str, Any]) -> None:
        raise NotImplementedError

    def more_outputs(self, table: dict[str, Any]) -> Parameters:
        return {}

    def declare_table(self, label: str, overwrite: bool) -> None:
        declare_overwrite(self, overwrite)
        declare_load(self)
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", label, tr("GeoPackages (*.gpkg)")),
            tr("A CSV file and a workbook of the same name are saved beside it."),
        )
        self.addOutput(QgsProcessingOutputFile("CSV", tr("CSV file")))
        self.addOutput(QgsProcessingOutputFile("XLSX", tr("Workbook")))
        self.declare_tally()

    def figure(self, inputs: Inputs) -> Parameters:
        table = self._table = self.tabulate(inputs)
        return {
            **{"OUTPUT": table["path"], "CSV": table["csv"], "XLSX": table["xlsx"]},
            **tally_outputs(table["layers"], inputs.feedback),
            **self.more_outputs(table),
        }

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        self.add_table(project, self._table)
        warn_if_temporary(Path(self._table["path"]), feedback)


def warn_if_temporary(path: Path, feedback: QgsProcessingFeedback) -> None:
    if is_temporary(path):
        feedback.pushWarning(tr("QGIS deletes these files on exit. To keep them, choose a place."))


def tally_outputs(layers: list[dict[str, Any]], feedback: QgsProcessingFeedback) -> Parameters:
    """It logs them too."""
    for entry in layers:
        parts = "; ".join(f"{name} {hectares(area)}" for name, area in tally_parts(entry))
        line = tr("{layer}: {hectares} ha ({parts})")
        feedback.pushInfo(
            line.format(layer=layer_name(entry), hectares=hectares(entry["hectares"]), parts=parts)
        )

    def total(kind: str) -> float | None:
        areas = [entry["hectares"] for entry in layers if entry["kind"] == kind]
        return round(sum(areas), 6) if areas else None  # one date shows no change, not none

    return {
        "TOTALS": json.dumps(layers),
        "CLEARED": total("clearing"),
        "REGROWN": total("regrowth"),
    }
