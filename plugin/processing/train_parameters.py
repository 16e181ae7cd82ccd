"""The parameters of coppice:train. The dock takes its labels, tips and limits from them."""

from __future__ import annotations

from qgis.core import (
    QgsProcessingParameterBoolean,
    QgsProcessingParameterFile,
    QgsProcessingParameterString,
)

from ...backend.contract.jobs import AUTO, CATALOGUE, METHODS, NETWORKS, VEGETATION, TrainJob
from ...backend.contract.jobs.catalogue import Entry
from ..wording import stored, tr
from .base import CoppiceAlgorithm
from .imagery import UNLABELLED, declare_imagery
from .labels import declare_labels
from .parameters import choice, number


def declare(algorithm: CoppiceAlgorithm) -> None:
    declare_imagery(algorithm, tr("The raster layers that the labels describe."))
    declare_labels(algorithm, VEGETATION)
    declare_imagery(
        algorithm, tr("Other dates that the model should map, which need no labels."), UNLABELLED
    )
    algorithm.add(
        choice("METHOD", tr("Method"), METHODS, TrainJob.method),
        tr("Quick takes seconds. Thorough maps better, above all on other dates."),
    )
    algorithm.add(
        number("MINUTES", tr("Minutes"), TrainJob.minutes, 0.1), tr("How long Thorough may take.")
    )
    _declare_catalogue(algorithm)
    _declare_networks(algorithm)
    _declare_self_training(algorithm)


def licence_line(entry: Entry) -> str:
    return tr("{name}: weights from {publisher}, under {licence}. {page}").format(
        name=stored(entry.title), publisher=entry.publisher, licence=entry.licence, page=entry.page
    )


def _declare_catalogue(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        choice("NETWORK", tr("Network"), (AUTO, *CATALOGUE), AUTO),
        tr("One model from the catalogue, trained alone. With auto, Method decides."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterString("PROMPT", tr("Prompt"), TrainJob.prompt, optional=True),
        tr("What to map, in English, for a network that takes words in place of labels."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterBoolean(
            "ACCEPT_LICENCE", tr("I accept the licence of its weights"), TrainJob.accept_licence
        ),
        tr("Weights whose licence limits their use are refused without this."),
        rare=True,
    )


def _declare_networks(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        choice("TEACHER", tr("Teacher"), NETWORKS, TrainJob.teacher),
        tr("The network that is fine-tuned on your labels, and then labels the other dates."),
        rare=True,
    )
    algorithm.add(
        choice("STUDENT", tr("Student"), NETWORKS, TrainJob.student),
        tr("The network that learns from your labels and the teacher's. Small maps fastest."),
        rare=True,
    )
    folder = QgsProcessingParameterFile.Behavior.Folder
    algorithm.add(
        QgsProcessingParameterFile("WEIGHTS", tr("Weights folder"), folder, optional=True),
        tr("Pretrained weights on this computer, in place of a download."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterFile("CHECKPOINT", tr("Checkpoint"), extension="pt", optional=True),
        tr("A file of SAM 2, MobileSAM or YOLO weights. It takes the place of the folder."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterBoolean(
            "PRETRAIN", tr("Pre-train on NDVI and RVI"), TrainJob.pretrain
        ),
        tr("First learn to predict these indices. It needs imagery with near infrared."),
        rare=True,
    )


def _declare_self_training(algorithm: CoppiceAlgorithm) -> None:
    tau = number("TAU", tr("Confidence (tau)"), TrainJob.tau, 0.5, 1)
    algorithm.add(tau, tr("The least confidence at which the teacher's label is kept."), rare=True)
    algorithm.add(
        number("PSEUDO_WEIGHT", tr("Weight (lambda)"), TrainJob.pseudo_weight, 0),
        tr("How much the teacher's labels count beside yours. 0 turns self-training off."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterBoolean(
            "CARRY_OVER", tr("Carry labels over to other dates"), TrainJob.carry_over
        ),
        tr("Where dates cover the same ground, your labels hold wherever it has not changed."),
        rare=True,
    )
