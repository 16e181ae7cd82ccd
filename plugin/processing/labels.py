"""The parameters that give training its labels: LABELS, LABEL_FOLDERS, FIELD and its values."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsFeedback,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingParameterString,
    QgsRasterLayer,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsVectorLayer,
)

from ...backend.contract.jobs import Labels
from ...backend.contract.kinds import CLEARING
from ..credentials import redact
from ..labelling.layer import purpose_of
from ..sources.labels import LabelCopy, mask_labels
from ..wording import tr
from .base import CoppiceAlgorithm, Parameters
from .imagery import Imagery
from .redaction import LayersParameter, PathsParameter


def values_parameter(purpose: str) -> str:
    return "CLEARING" if purpose == CLEARING else "VEGETATION"


def declare_labels(algorithm: CoppiceAlgorithm, purpose: str) -> None:
    if purpose == CLEARING:
        layers = tr(
            "Polygons or mask rasters of what was cleared. Give one for all the pairs, or one for "
            "each, in their order."
        )
        field = tr(
            "With none, every polygon is clearing, unless a field called label, clearing or "
            "cleared holds ones and zeros."
        )
        label = tr("Clearing values")
        values = tr(
            "The values of that field, or of a mask, that mean clearing, with commas between. "
            "Any other value means checked, and not cleared."
        )
    else:
        layers = tr(
            "Polygons, lines, points or mask rasters. Give one for all the images, or one for "
            "each, in their order. Ground that has no label is unknown."
        )
        field = tr("Not needed for a layer from the Train tab, or for a field of ones and zeros.")
        label = tr("Vegetation values")
        values = tr(
            "The values of that field, or of a mask, that mean vegetation, with commas between. "
            "Any other value means not vegetation."
        )
    any_layer = QgsProcessing.SourceType.TypeMapLayer
    algorithm.add(LayersParameter("LABELS", tr("Labels"), any_layer, optional=True), layers)
    folders = tr("Label folders, one path a line")
    algorithm.add(
        PathsParameter("LABEL_FOLDERS", folders, multiLine=True, optional=True),
        tr("Masks or vector files, named as the images in a product folder. They follow Labels."),
        advanced=True,
    )
    algorithm.add(QgsProcessingParameterString("FIELD", tr("Class field"), optional=True), field)
    algorithm.add(
        QgsProcessingParameterString(values_parameter(purpose), label, optional=True), values
    )


def _check_purpose(layer: QgsVectorLayer, purpose: str) -> None:
    """Both kinds of label layer hold the same values, so the backend would take either."""
    if purpose_of(layer) not in (None, purpose):
        refusal = (
            tr("{name} was drawn to teach vegetation, so it cannot teach clearing.")
            if purpose == CLEARING
            else tr("{name} was drawn to teach clearing, so it cannot teach vegetation.")
        )
        raise QgsProcessingException(refusal.format(name=redact(layer.name())))


@dataclass(frozen=True)
class LabelSources:
    sources: list[LabelCopy | Labels]

    @classmethod
    def read(
        cls,
        algorithm: CoppiceAlgorithm,
        parameters: Parameters,
        context: QgsProcessingContext,
        imagery: Imagery,
        purpose: str,
    ) -> LabelSources:
        """Call on the main thread. It copies what is needed, so the layers may then be removed."""
        field = algorithm.parameterAsString(parameters, "FIELD", context) or None
        listed = algorithm.parameterAsString(parameters, values_parameter(purpose), context)
        values = listed.strip() or None
        sources: list[LabelCopy | Labels] = []
        for given, layer in algorithm.each_layer(parameters, "LABELS", context):
            if isinstance(layer, QgsVectorLayer) and layer.isValid():
                _check_purpose(layer, purpose)
                # With no CRS they are in their image's coordinates.
                crs, index = layer.crs(), len(sources)
                if not crs.isValid() and index < len(imagery.layers):
                    crs = imagery.layers[index].crs
                sources.append(LabelCopy.of(layer, crs, field, values))
            elif isinstance(layer, QgsRasterLayer) and layer.isValid():
                sources.append(mask_labels(layer, values))
            else:
                raise QgsProcessingException(
                    tr(
                        "QGIS cannot open the labels {name}. Check that they are still there. "
                        "Folders go under Label folders."
                    ).format(name=redact(given))
                )
        folders = algorithm.paths(parameters, "LABEL_FOLDERS", context)
        sources += [Labels(folder, field, values) for folder in folders]
        if len(sources) not in (1, len(imagery)):
            raise QgsProcessingException(
                tr(
                    "Labels: {given} given for {count} images. Give one layer or folder for all "
                    "of them, or one for each."
                ).format(given=len(sources), count=len(imagery))
            )
        return cls(sources)

    def write(
        self, folder: Path, context: QgsProcessingContext, feedback: QgsFeedback
    ) -> tuple[tuple[Labels, ...], QgsReferencedRectangle | None]:
        """The job's labels, and the extent of the vector ones, where it is known."""
        labels, span = [], QgsRectangle()
        degrees = QgsCoordinateReferenceSystem("EPSG:4326")
        for index, source in enumerate(self.sources):
            if isinstance(source, Labels):
                labels.append(source)
                continue
            written, box = source.write(folder / f"labels {index}", feedback)
            labels.append(written)
            if source.crs.isValid():
                transform = QgsCoordinateTransform(source.crs, degrees, context.transformContext())
                try:
                    span.combineExtentWith(transform.transformBoundingBox(box))
                except QgsCsException:
                    raise QgsProcessingException(
                        tr(
                            "The coordinates of {name} do not fit its CRS. Set the right one."
                        ).format(name=source.name)
                    ) from None
        return tuple(labels), None if span.isEmpty() else QgsReferencedRectangle(span, degrees)
