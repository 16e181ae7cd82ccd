"""The algorithms that give a result's hectares: in all, by stand and against permits."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProject,
)

from ...backend.contract.codec import decode, encode
from ...backend.contract.jobs import PermitsJob, StandsJob, TotalsJob
from ...backend.contract.kinds import CLEARING, REGROWTH
from ...backend.contract.results.analysis import (
    LayerTotals,
    PermitsResult,
    StandsResult,
    TotalsResult,
)
from ..layers.analysis import add_permits, add_stands
from ..layers.names import area_breakdown, layer_name, permit_parts
from ..wording import hectares, tr
from .base import CoppiceAlgorithm, Parameters, is_set
from .feedback import run_job
from .options import JobAlgorithm, Request
from .scratch import warn_if_temporary


class TotalsAlgorithm(JobAlgorithm[TotalsJob]):
    job_type = TotalsJob

    def name(self) -> str:
        return "totals"

    def displayName(self) -> str:
        return tr("Add up the hectares")

    def tags(self) -> list[str]:
        return tr("totals,review,forest definition,clearing,regrowth").split(",")

    def shortHelpString(self) -> str:
        return tr(
            "Gives the hectares of clearing and regrowth that count: as mapped, less what the "
            "review rejected, and with what it drew.\n"
            "The advanced parameters are your definition of forest. Clearing outside it is "
            "dropped, and the log says how much each rule dropped."
        )

    def initAlgorithm(self, config: Parameters | None = None) -> None:
        self.add_other_options()
        _add_totals_outputs(self)
        self.addOutput(QgsProcessingOutputString("ACCOUNT", tr("The account, as JSON")))

    def execute(self, request: Request) -> Parameters:
        totals = decode(TotalsResult, run_job(self.read_job(request), request.feedback))
        _log_totals(totals.layers, request.feedback)
        return {**_totals_outputs(totals.layers), "ACCOUNT": json.dumps(encode(totals.account))}


class StandsAlgorithm(JobAlgorithm[StandsJob]):
    job_type = StandsJob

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
        _declare_table(self)

    def execute(self, request: Request) -> Parameters:
        if not is_set(request.parameters, "STANDS"):
            raise QgsProcessingException(tr("Choose a layer of stands."))
        self._table = decode(StandsResult, run_job(self.read_job(request), request.feedback))
        _log_totals(self._table.layers, request.feedback)
        return _table_outputs(self._table)

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        path = Path(self._table.path)
        add_stands(project, path, self._table.layers)
        warn_if_temporary(path, feedback)


class PermitsAlgorithm(JobAlgorithm[PermitsJob]):
    job_type = PermitsJob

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
        _declare_table(self)
        self.addOutput(QgsProcessingOutputString("STATUSES", tr("Hectares by status, as JSON")))

    def execute(self, request: Request) -> Parameters:
        table = decode(PermitsResult, run_job(self.read_job(request), request.feedback))
        for name, area in permit_parts(table.totals):
            line = tr("{layer}: {hectares} ha")
            request.feedback.pushInfo(line.format(layer=name, hectares=hectares(area)))
        _log_totals(table.layers, request.feedback)
        return {**_table_outputs(table), "STATUSES": json.dumps(table.totals)}

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        path = Path(self.results["OUTPUT"])
        add_permits(project, path)
        warn_if_temporary(path, feedback)


def _declare_table(algorithm: StandsAlgorithm | PermitsAlgorithm) -> None:
    algorithm.add_other_options()
    algorithm.add_options("overwrite")
    algorithm.add_load()
    algorithm.add_options("out")
    algorithm.addOutput(QgsProcessingOutputFile("CSV", tr("CSV file")))
    algorithm.addOutput(QgsProcessingOutputFile("XLSX", tr("Workbook")))
    _add_totals_outputs(algorithm)


def _add_totals_outputs(algorithm: CoppiceAlgorithm) -> None:
    algorithm.addOutput(QgsProcessingOutputString("TOTALS", tr("Each layer's hectares, as JSON")))
    algorithm.addOutput(QgsProcessingOutputNumber("CLEARED", tr("Hectares cleared, in all")))
    algorithm.addOutput(QgsProcessingOutputNumber("REGROWN", tr("Hectares regrown, in all")))


def _table_outputs(table: StandsResult | PermitsResult) -> Parameters:
    files = {"OUTPUT": table.path, "CSV": table.csv, "XLSX": table.xlsx}
    return {**files, **_totals_outputs(table.layers)}


def _totals_outputs(layers: Sequence[LayerTotals]) -> Parameters:
    return {
        "TOTALS": json.dumps(encode(layers)),
        "CLEARED": _total(layers, CLEARING),
        "REGROWN": _total(layers, REGROWTH),
    }


def _total(layers: Sequence[LayerTotals], kind: str) -> float | None:
    """None, and not 0, for a map of one date: its change is unknown."""
    areas = [layer.hectares for layer in layers if layer.kind == kind]
    return round(sum(areas), 6) if areas else None


def _log_totals(layers: Sequence[LayerTotals], feedback: QgsProcessingFeedback) -> None:
    for layer in layers:
        parts = "; ".join(f"{name} {hectares(area)}" for name, area in area_breakdown(layer))
        line = tr("{layer}: {hectares} ha ({parts})")
        feedback.pushInfo(
            line.format(layer=layer_name(layer), hectares=hectares(layer.hectares), parts=parts)
        )
