"""Makes a job's images from layers, rendering those that the backend can't open."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsReferencedRectangle,
)

from ...backend.contract.card import Card
from ...backend.contract.codec import decode
from ...backend.contract.jobs import AUTO, PICTURE, Image, InspectJob
from ...backend.contract.results.inspection import InspectedImage, Inspection
from ..runtime.workers import WORKERS
from ..wording import say, tr
from .layers import LayerCopy, file_stem
from .render import plan_grid, render


def layer_images(
    layers: Sequence[LayerCopy],
    area: QgsReferencedRectangle | None,
    model: str,
    folder: Path,
    context: QgsCoordinateTransformContext,
    feedback: QgsProcessingFeedback,
) -> list[Image]:
    """An image for each layer: its own source, or else a copy of the area, made in the folder."""
    if not layers:
        return []
    direct = {index: layer.image for index, layer in enumerate(layers) if layer.image is not None}
    inspection = inspect(InspectJob(tuple(direct.values()), model), feedback)
    images = {
        index: image
        for (index, image), inspected in zip(direct.items(), inspection.images)
        if not only_qgis_reads(inspected)
    }

    if area is not None:
        limits = [area]
    else:  # the other images bound a web layer
        limits = [QgsReferencedRectangle(layers[n].extent, layers[n].crs) for n in images]

    # Plan every copy first, so that one that is too large fails before any is made.
    grids = {}
    for index, layer in enumerate(layers):
        if index not in images:
            card = card_for_copies(inspection, model)
            grids[index] = plan_grid(layer, limits, card.resolution[0], card.margin, context)
    for index, grid in grids.items():
        layer = layers[index]
        feedback.setProgressText(tr("Copying {name} through QGIS").format(name=layer.name))
        # Named after the layer, whose name may give the date.
        path = folder / str(index) / f"{file_stem(layer.name)}.tif"
        path.parent.mkdir()
        render(layer, grid, path, context, feedback)
        images[index] = Image(source=str(path), name=layer.name)
    return [images[index] for index in range(len(layers))]


def inspect(job: InspectJob, feedback: QgsProcessingFeedback) -> Inspection:
    """Ask the backend what the images hold, and wait for its answer."""
    return decode(Inspection, WORKERS.run(job, cancelled=feedback.isCanceled))


def only_qgis_reads(inspected: InspectedImage) -> bool:
    """For a layer that QGIS has open, given what the backend said of its source."""
    return inspected.problem is not None and inspected.problem.id == "unknown_format"


def crs_of(image: Image, layer: LayerCopy) -> QgsCoordinateReferenceSystem:
    """The CRS of the image made from this layer. A copy through QGIS may have another."""
    if layer.image is not None and layer.image.source == image.source:
        return layer.crs
    return QgsRasterLayer(image.source).crs()


def card_for_copies(inspection: Inspection, model: str) -> Card:
    """The model whose resolution a copy gets. Auto takes a copied layer for a picture."""
    if model == AUTO:
        return next(card for card in inspection.models if card.units == PICTURE)
    if inspection.model is None:
        raise QgsProcessingException(say(inspection.problem) if inspection.problem else "")
    return inspection.model
