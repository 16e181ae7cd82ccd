"""coppice:totals"""

from __future__ import annotations

from ...backend.contract.jobs import TallyJob
from ..wording import tr
from .base import Parameters
from .figure_parameters import declare_forest
from .figures import FigureAlgorithm, Inputs, tally_outputs
from .parameters import declare_result
from .relay import run_job


class TotalsAlgorithm(FigureAlgorithm):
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
        declare_result(self)
        declare_forest(self)
        self.declare_tally()

    def figure(self, inputs: Inputs) -> Parameters:
        tally = run_job(TallyJob(inputs.result(), inputs.forest()), inputs.feedback)
        return tally_outputs(tally["layers"], inputs.feedback)
