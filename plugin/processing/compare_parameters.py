"""The parameters of coppice:compare."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMatrix,
    QgsProcessingParameterString,
)

from ...backend.contract.jobs import CATALOGUE, VEGETATION, CompareJob
from ..wording import stored, tr
from .base import CoppiceAlgorithm
from .discreet import LayersParameter, PathsParameter
from .imagery import declare_imagery
from .labels import declare_labels
from .parameters import (
    declare_overwrite,
    declare_resolution,
    declare_seed,
    declare_training_device,
    number,
)

TEST = "TEST_"


def declare(algorithm: CoppiceAlgorithm) -> None:
    declare_imagery(algorithm, tr("The raster layers that the labels describe."))
    declare_labels(algorithm, VEGETATION)
    names = [*CATALOGUE, "aerial", "satellite"]
    algorithm.add(
        QgsProcessingParameterEnum(
            "MODELS", tr("Models"), names, True, list(CompareJob.models), True, True
        ),
        tr("Each is trained on your labels, but for aerial and satellite, which are bundled."),
    )
    algorithm.add(
        PathsParameter(
            "MODEL_FILES", tr("Model files, one path a line"), multiLine=True, optional=True
        ),
        tr("Your own or a colleague's. They are scored as they are."),
    )
    algorithm.add(
        number("MINUTES", tr("Minutes in all"), CompareJob.minutes, 0.05),
        tr("About half goes to training, shared equally between the models."),
    )
    _declare_tests(algorithm)
    _declare_rare(algorithm)
    algorithm.add(
        QgsProcessingParameterFolderDestination("OUTPUT", tr("Output folder")),
        tr("Choose a lasting place, as it holds the models: QGIS deletes a temporary one on exit."),
    )


def _declare_tests(algorithm: CoppiceAlgorithm) -> None:
    kinds = QgsProcessing.SourceType
    for name, label, kind in (
        ("IMAGES", tr("Test images"), kinds.TypeRaster),
        ("LABELS", tr("Test labels"), kinds.TypeMapLayer),
    ):
        algorithm.add(
            LayersParameter(TEST + name, label, kind, optional=True),
            tr("Ground that only scores. With none, some of your labelled places are kept for it."),
            rare=True,
        )
    for name, label in (
        ("PRODUCTS", tr("Test products, one path a line")),
        ("LABEL_FOLDERS", tr("Test label folders, one path a line")),
    ):
        algorithm.add(
            PathsParameter(TEST + name, label, multiLine=True, optional=True),
            tr("The same, for test ground that is in folders."),
            rare=True,
        )
    algorithm.add(
        QgsProcessingParameterString(TEST + "BANDS", tr("Test bands"), optional=True),
        tr("As Bands, for the test images."),
        rare=True,
    )
    columns = [
        tr("Images"),
        tr("Labels"),
        tr("Pixel size (m)"),
        tr("Bands"),
        tr("Vegetation values"),
    ]
    algorithm.add(
        QgsProcessingParameterMatrix(
            "TRANSFER", tr("Other data sets"), 1, False, columns, optional=True
        ),
        tr("A row for each, with the paths of its images and labels. The rest may be empty."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterBoolean("ROBUSTNESS", tr("Try other light"), CompareJob.robustness),
        tr("Also score a sample under other brightness, contrast, blur and shadow."),
        rare=True,
    )


def _declare_rare(algorithm: CoppiceAlgorithm) -> None:
    algorithm.add(
        number("TRAINING_MINUTES", tr("Minutes to train each model"), None, 0.01),
        tr("In place of an equal share of half the time."),
        rare=True,
    )
    algorithm.add(
        number("MEGAPIXELS", tr("Megapixels to score"), None, 0.01, 100),
        tr("The most test ground to score, in place of what fits the time."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterString("PROMPT", tr("Prompt"), CompareJob.prompt),
        tr("For the models that take words in place of labels."),
        rare=True,
    )
    algorithm.add(
        QgsProcessingParameterString("CLASSES", tr("Vegetation classes"), optional=True),
        tr("For model files made elsewhere: their names or numbers, with commas between."),
        rare=True,
    )
    restricted = "; ".join(
        f"{stored(e.title)}: {e.licence}" for e in CATALOGUE.values() if e.restricted
    )
    algorithm.add(
        QgsProcessingParameterBoolean(
            "ACCEPT_LICENCE", tr("Accept restricted licences"), CompareJob.accept_licence
        ),
        tr("Without this, these are not measured. {licences}").format(licences=restricted),
        rare=True,
    )
    folder = QgsProcessingParameterFile.Behavior.Folder
    algorithm.add(
        QgsProcessingParameterFile("WEIGHTS", tr("Weights folder"), folder, optional=True),
        tr("Holds weights in a folder named after each model, in place of a download."),
        rare=True,
    )
    declare_resolution(algorithm)
    declare_seed(algorithm, CompareJob.seed)
    declare_training_device(algorithm, CompareJob.device)
    declare_overwrite(algorithm, CompareJob.overwrite)
