"""The stages of an algorithm's run, and careful readers for its parameters."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import ExitStack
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
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtGui import QIcon

from ...backend.contract.errors import CancelledError
from ...backend.contract.messages.language import read_number
from ..layers.results import remove_replaced
from ..resources import ICON
from ..runtime.environment import note_proxy
from ..runtime.locks import claimed
from ..sources.vectors import FeatureCopy
from ..wording import tr
from .redaction import by_id
from .session import SESSION

Parameters = dict[str, Any]


def is_set(parameters: Parameters, name: str) -> bool:
    return has_value(parameters.get(name))


def has_value(value: object) -> bool:
    return not (value is None or str(value) in ("", "NULL"))  # Qt 5 has a null of its own


def _is_subset(source: QgsProcessingFeatureSourceDefinition) -> bool:
    is_filtered = getattr(source, "filterExpression", "")  # from QGIS 3.32
    return bool(source.selectedFeaturesOnly or source.featureLimit >= 0 or is_filtered)


class CoppiceAlgorithm(QgsProcessingAlgorithm):
    def createInstance(self) -> CoppiceAlgorithm:
        return type(self)()

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def add(
        self, parameter: QgsProcessingParameterDefinition, help_text: str, advanced: bool = False
    ) -> None:
        parameter.setHelp(help_text)
        if advanced:
            flag = QgsProcessingParameterDefinition.Flag.FlagAdvanced
            parameter.setFlags(parameter.flags() | flag)
        self.addParameter(parameter)

    def preprocessParameters(self, parameters: Parameters) -> Parameters:
        """QGIS 3.22's batch dialog logs what this returns, as it is."""
        return {name: by_id(value) for name, value in parameters.items()}

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        note_proxy()
        self._projects_closed = SESSION.projects_closed
        self._load = self.is_ticked(parameters, "LOAD", context)
        self.copy_inputs(parameters, context)
        if sys.platform == "win32" and self.is_ticked(parameters, "OVERWRITE", context):
            self._release_output(parameters, context)
        return True

    def copy_inputs(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        """On the main thread: copy what is needed of the layers, which may then be removed."""

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        try:
            with SESSION.running(feedback), ExitStack() as self._claims:
                self.results = self.work(parameters, context, feedback)
        except CancelledError:
            # Returning would count as success, and a model would go on to its next step.
            raise QgsProcessingException(tr("Cancelled.")) from None
        return self.results

    def work(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        """Off the main thread: do the work, and return the outputs."""
        raise NotImplementedError

    def postProcessAlgorithm(
        self, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if self._load and (project := self.open_project(context)) is not None:
            self.show(project, feedback)
        elif self._load and self._projects_closed != SESSION.projects_closed:
            text = tr("The project was closed, so no layers were added. The result is at {path}")
            feedback.pushWarning(text.format(path=self.results["OUTPUT"]))
        return self.results

    def show(self, project: QgsProject, feedback: QgsProcessingFeedback) -> None:
        """On the main thread, if LOAD is ticked: add what `work` made to the project."""

    def is_ticked(self, parameters: Parameters, name: str, context: QgsProcessingContext) -> bool:
        has_it = self.parameterDefinition(name) is not None
        return has_it and bool(self.parameterAsBoolean(parameters, name, context))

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
        layer = self.checked_layer(name, self.vector_layer(parameters, name, context))
        given, only = parameters[name], None
        if isinstance(given, QgsProcessingFeatureSourceDefinition) and _is_subset(given):
            only = list(self.parameterAsSource(parameters, name, context).allFeatureIds())
        return FeatureCopy.of(layer, only)

    def checked_layer(
        self, name: str, layer: QgsMapLayer | None
    ) -> QgsRasterLayer | QgsVectorLayer:
        """Refuse what the parameter of this name gave, unless it is a layer that can be read."""
        if isinstance(layer, (QgsRasterLayer, QgsVectorLayer)) and layer.isValid():
            return layer
        label = self.parameterDefinition(name).description()
        raise QgsProcessingException(
            tr("{parameter}: QGIS cannot open this layer.").format(parameter=label)
        )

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

    def parameterAsDouble(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> float:
        """QGIS would take text that it can't read, such as 0,5, for 0."""
        if not isinstance(text := parameters.get(name), str) or not is_set(parameters, name):
            return super().parameterAsDouble(parameters, name, context)
        try:
            return read_number(text)
        except ValueError:
            problem = tr('{parameter}: "{text}" is not a clear number. Write 1500, or 1.5.')
            label = self.parameterDefinition(name).description()
            raise QgsProcessingException(problem.format(parameter=label, text=text)) from None

    def optional_number(
        self, parameters: Parameters, name: str, context: QgsProcessingContext
    ) -> float | None:
        given = is_set(parameters, name)
        return self.parameterAsDouble(parameters, name, context) if given else None

    def output_path(self, parameters: Parameters, context: QgsProcessingContext) -> str:
        """Claim OUTPUT, so that no other job writes there until this one ends. Call it once."""
        path = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context)).absolute()
        busy = tr("Another job is writing to {path}. Wait for it to end, or choose another place.")
        self._claims.enter_context(claimed(path, busy.format(path=path)))
        return str(path)

    def open_project(self, context: QgsProcessingContext) -> QgsProject | None:
        """None once it has been closed, or on a model's thread, where older QGIS post-processes."""
        project = context.project()
        is_on_this_thread = project is not None and project.thread() == QThread.currentThread()
        is_open = self._projects_closed == SESSION.projects_closed
        return project if is_on_this_thread and is_open else None

    def _release_output(self, parameters: Parameters, context: QgsProcessingContext) -> None:
        """Windows replaces no file that a layer has open."""
        out, project = parameters.get("OUTPUT"), self.open_project(context)
        if isinstance(out, str) and project is not None:
            remove_replaced(project, Path(out).absolute())
