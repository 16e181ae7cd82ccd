"""Makes a job's images from layers, rendering those that the backend can't open."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsReferencedRectangle,
)

from ...backend.contract.jobs import AUTO, Image, InspectJob
from ..runtime.workers import WORKERS
from ..wording import say, tr
from .grid import plan
from .layers import LayerCopy, file_stem
from .render import render


def only_qgis_reads(inspected: dict[str, Any]) -> bool:
    """For a layer that QGIS has open, given what the backend said of its source."""
    problem = inspected["problem"]
    return problem is not None and problem["id"] == "unknown_format"


def layer_images(
    layers: Sequence[LayerCopy],
    area: QgsReferencedRectangle | None,
    model: str,
    folder: Path,
    context: QgsCoordinateTransformContext,
    feedback: QgsProcessingFeedback,
) -> list[Image]:
    if not layers:
        return []
    direct = {index: layer.image for index, layer in enumerate(layers) if layer.image is not None}
    report = WORKERS.run(InspectJob(tuple(direct.values()), model), cancelled=feedback.isCanceled)
    images = {
        index: image
        for (index, image), inspected in zip(direct.items(), report["images"])
        if not only_qgis_reads(inspected)
    }

    # With no area, the other images bound a web layer. Every size is checked before any copying.
    others = [layers[index] for index in images]
    limits = (
        [area]
        if area is not None
        else [QgsReferencedRectangle(layer.extent, layer.crs) for layer in others]
    )
    grids = {
        index: plan(layer, limits, card_for_copies(report, model), context)
        for index, layer in enumerate(layers)
        if index not in images
    }
    for index, grid in grids.items():
        layer = layers[index]
        feedback.setProgressText(tr("Copying {name} through QGIS").format(name=layer.name))
        # Named after the layer, whose name may give the date.
        path = folder / str(index) / f"{file_stem(layer.name)}.tif"
        path.parent.mkdir()
        render(layer, grid, path, context, feedback)
        images[index] = Image(source=str(path), name=layer.name)
    return [images[index] for index in range(len(layers))]


def crs_of(image: Image, layer: LayerCopy) -> QgsCoordinateReferenceSystem:
    """Of the image made from this layer: a copy through QGIS may be in another system."""
    if layer.image is not None and layer.image.source == image.source:
        return layer.crs
    return QgsRasterLayer(image.source).crs()


def card_for_copies(report: dict[str, Any], model: str) -> dict[str, Any]:
    if model == AUTO:
        return next(card for card in report["models"] if card["units"] == "picture")
    if report["model"] is None:
        raise QgsProcessingException(say(report["problem"]))
    return report["model"]
