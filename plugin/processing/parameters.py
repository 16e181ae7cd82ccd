"""Parameters that several algorithms have. The dock takes its labels, tips and limits from them."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...backend.contract.jobs import AUTO, DEVICES
from ..wording import tr
from .base import CoppiceAlgorithm


def number(
    name: str, label: str, default: float | None, minimum: float, maximum: float | None = None
) -> QgsProcessingParameterNumber:
    double = QgsProcessingParameterNumber.Type.Double
    parameter = QgsProcessingParameterNumber(name, label, double, default, default is None, minimum)
    if maximum is not None:
        parameter.setMaximum(maximum)
    return parameter


def whole_number(
    name: str, label: str, default: int | None, minimum: int
) -> QgsProcessingParameterNumber:
    parameter = number(name, label, default, minimum)
    parameter.setDataType(QgsProcessingParameterNumber.Type.Integer)
    return parameter


def choice(
    name: str, label: str, options: tuple[str, ...], default: str
) -> QgsProcessingParameterEnum:
    return QgsProcessingParameterEnum(
        name, label, list(options), defaultValue=default, usesStaticStrings=True
    )


def declare_model(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        QgsProcessingParameterString("MODEL", tr("Model"), AUTO),
        tr("auto, the name of a bundled model, or the path of a model file."),
    )


def declare_resolution(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        number("RESOLUTION", tr("Pixel size (m)"), None, 0.001),
        tr("Only for imagery with no georeference."),
        rare=True,
    )


def declare_seed(algorithm: CoppiceAlgorithm, default: int) -> None:
    algorithm.add(
        whole_number("SEED", tr("Seed"), default, 0),
        tr("The same seed makes the same random choices."),
        rare=True,
    )


def declare_training_device(algorithm: CoppiceAlgorithm, default: str) -> None:
    algorithm.add(
        choice("DEVICE", tr("Device"), DEVICES, default),
        tr("cuda needs an NVIDIA card, and a PyTorch that was built for it."),
        rare=True,
    )


def declare_load(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        QgsProcessingParameterBoolean("LOAD", tr("Add the result to the project"), True),
        tr("Styled, at the top of the Layers panel."),
    )


def declare_result(algorithm: CoppiceAlgorithm) -> None:
    folder = QgsProcessingParameterFile.Behavior.Folder
    algorithm.add(
        QgsProcessingParameterFile("RESULT", tr("Result folder"), folder),
        tr("The output folder of a map. It is read as it now stands, with its review."),
    )


def declare_overwrite(algorithm: CoppiceAlgorithm, default: bool) -> None:
    algorithm.add(
        QgsProcessingParameterBoolean("OVERWRITE", tr("Replace earlier files"), default),
        tr("Without this, a file that already exists is refused."),
        rare=True,
    )
