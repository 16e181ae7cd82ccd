"""The parameters that weigh a missed change against a false alarm: ALPHA, or a score to reach."""

from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsProcessingContext

from ...backend.contract.jobs import LEAST_ALPHA, MOST_ALPHA, MapJob
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters
from .parameters import number

_TARGETS = ("PRECISION", "RECALL", "BETA")
_MEASURED = ("MEASURED_PRECISION", "MEASURED_RECALL")


def declare_balance(algorithm: CoppiceAlgorithm) -> None:
    label = tr("Fewer false alarms ({least:g}) to miss less ({most:g})")
    label = label.format(least=LEAST_ALPHA, most=MOST_ALPHA)
    algorithm.add(
        number("ALPHA", label, MapJob.alpha, LEAST_ALPHA, MOST_ALPHA),
        tr("How much a missed change counts against a false alarm. 1 is balanced."),
    )
    instead = tr(
        "Coppice then chooses alpha. Ask for only one of a precision, a recall and a beta."
    )
    algorithm.add(
        number("PRECISION", tr("Precision to reach"), MapJob.precision, 0.01, 0.99),
        tr("The share of the mapped clearing that should be real.") + " " + instead,
        rare=True,
    )
    algorithm.add(
        number("RECALL", tr("Recall to reach"), MapJob.recall, 0.01, 0.99),
        tr("The share of the real clearing that should be mapped.") + " " + instead,
        rare=True,
    )
    algorithm.add(
        number("BETA", tr("Beta, for the best F-beta"), MapJob.beta, 0.01),
        tr("Recall counts this many times as much as precision.") + " " + instead,
        rare=True,
    )
    labels = (tr("Your own precision at alpha 1"), tr("Your own recall at alpha 1"))
    for name, label in zip(_MEASURED, labels):
        algorithm.add(
            number(name, label, None, 0.01, 0.99),
            tr("As you measured it on your own ground, to choose alpha by. Give both or neither."),
            rare=True,
        )


def with_balance(
    job: MapJob, algorithm: CoppiceAlgorithm, parameters: Parameters, context: QgsProcessingContext
) -> MapJob:
    """The backend refuses more than one aim."""
    precision, recall, beta, *given = (
        algorithm.optional_number(parameters, name, context) for name in _TARGETS + _MEASURED
    )
    measured = tuple(value for value in given if value is not None)
    return replace(
        job,
        alpha=algorithm.parameterAsDouble(parameters, "ALPHA", context),
        precision=precision,
        recall=recall,
        beta=beta,
        measured=measured or None,
    )
