"""What Coppice's algorithms share."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtGui import QIcon

from ...backend.errors import CancelledError
from ..resources import ICON
from ..runtime.environment import note_proxy
from ..sources.features import FeatureCopy
from ..wording import tr
from .discreet import by_id

Parameters = dict[str, Any]


def is_set(parameters: Parameters, name: str) -> bool:
    value = parameters.get(name)
    return not (value is None or str(value) in ("", "NULL"))  # Qt 5 has a null of its own


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=QgsProcessingUtils.tempFolder()) as folder:
        yield Path(folder)


def is_temporary(path: Path) -> bool:
    return Path(QgsProcessingUtils.tempFolder()) in path.parents


def _is_part(source: QgsProcessingFeatureSourceDefinition) -> bool:
    is_filtered = getattr(source, "filterExpression", "")  # from QGIS 3.32
    return bool(source.selectedFeaturesOnly or source.featureLimit >= 0 or is_filtered)


class CoppiceAlgorithm(QgsProcessingAlgorithm):
    def createInstance(self) -> CoppiceAlgorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def add(
        self, parameter: QgsProcessingParameterDefinition, help_text: str, rare: bool = False
    ) -> None:
        parameter.setHelp(help_text)
        if rare:
            advanced = QgsProcessingParameterDefinition.Flag.FlagAdvanced
            parameter.setFlags(parameter.flags() | advanced)
        self.addParameter(parameter)

    def preprocessParameters(self, parameters: Parameters) -> Parameters:
        """QGIS 3.22's batch dialog logs what this returns, as it is."""
        return {name: by_id(value) for name, value in parameters.items()}

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        note_proxy()
        self.copy_inputs(parameters, context)
        return True

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        """On the main thread: copy what is needed of the layers, which may then be removed."""

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        try:
            return self.work(parameters, context, feedback)
        except CancelledError:
            # Returning would count as success, and a model would go on to its next step.
            raise QgsProcessingException(tr("Cancelled.")) from None

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        raise NotImplementedError

    def each_layer(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> Iterator[tuple[str, QgsMapLayer | None]]:
        """Each layer of a list, with what to call it. It is None where QGIS can't open it."""
        given = parameters.get(name) or []
        # One at a time, because QGIS drops from a list whatever it can't open.
        for value in given if isinstance(given, list) else [given]:
            for layer in self.parameterAsLayerList({name: value}, name, context) or [None]:
                yield str(value) if layer is None else layer.name(), layer

    def features(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> FeatureCopy | None:
        """Call on the main thread. None where the parameter is not set."""
        if not is_set(parameters, name):
            return None
        if (layer := self.vector_layer(parameters, name, context)) is None or not layer.isValid():
            label = self.parameterDefinition(name).description()
            raise QgsProcessingException(
                tr("{parameter}: QGIS cannot open this layer.").format(parameter=label)
            )
        given, only = parameters[name], None
        if isinstance(given, QgsProcessingFeatureSourceDefinition) and _is_part(given):
            only = list(self.parameterAsSource(parameters, name, context).allFeatureIds())
        return FeatureCopy.of(layer, only)

    def vector_layer(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> QgsVectorLayer | None:
        given = parameters.get(name)
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            given = given.source
        return self.parameterAsVectorLayer({name: given}, name, context)

    def optional_text(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> str | None:
        return self.parameterAsString(parameters, name, context).strip() or None

    def paths(self, parameters: Parameters, name: str, context: QgsProcessingContext) -> list[str]:
        lines = parameters.get(name)  # a list, if qgis_process is given it twice
        if not isinstance(lines, list):
            lines = self.parameterAsString(parameters, name, context).splitlines()
        # Windows Explorer's "Copy as path" adds the quotes.
        return [line.strip().strip('"') for line in lines if line.strip()]

    def optional_number(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> float | None:
        given = is_set(parameters, name)
        return self.parameterAsDouble(parameters, name, context) if given else None

    def output_path(self, parameters: Parameters, context: QgsProcessingContext) -> str:
        return str(Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute())

    def open_project(self, context: QgsProcessingContext) -> QgsProject | None:
        """None where older QGIS post-processes on a model's thread, which must leave it alone."""
        project = context.project()
        ours = project is not None and project.thread() == QThread.currentThread()
        return project if ours else None
