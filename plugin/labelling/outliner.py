"""Asks the backend for outlines, off the main thread, in the order of the clicks."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from threading import Thread

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingUtils,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsUnitTypes,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...backend.contract.errors import CancelledError
from ...backend.contract.jobs import Image, OutlineJob
from ..runtime.environment import note_proxy
from ..runtime.workers import WORKERS
from ..sources.grid import plan
from ..sources.layers import LayerCopy
from ..sources.render import render
from ..wording import tr

_COPY_PIXELS = 1024  # across the view, of a layer that only QGIS reads
Placed = tuple[Image, QgsCoordinateReferenceSystem]


@dataclass(frozen=True)
class Click:
    image: LayerCopy
    bands: str | None
    view: QgsReferencedRectangle
    prompt: QgsGeometry  # a point or a rectangle, in the view's CRS
    context: QgsCoordinateTransformContext
    weights: str | None
    label_layer: str  # its id
    kind: str


class Outliner(QObject):
    outlined = pyqtSignal(object, QgsGeometry)  # the click, and a shape in its view's CRS
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()  # no parent, so that it outlives a panel that closes mid-question
        self._clicks: SimpleQueue[tuple[Click, QgsProcessingFeedback] | None] = SimpleQueue()
        self._feedback = QgsProcessingFeedback()
        self._thread: Thread | None = None
        self._last: tuple[tuple[object, ...], Placed] | None = None

    def ask(self, click: Click) -> None:
        note_proxy()
        self._clicks.put((click, self._feedback))
        if self._thread is None:
            self._thread = Thread(target=self._serve, daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        """Drop the clicks that are not yet answered."""
        self._feedback.cancel()
        self._feedback = QgsProcessingFeedback()

    def stop(self) -> None:
        self.cancel()
        self._clicks.put(None)

    def _serve(self) -> None:
        for click, feedback in iter(self._clicks.get, None):
            try:
                if not feedback.isCanceled():
                    shape = self._outline(click, feedback)
                    if not feedback.isCanceled():
                        self.outlined.emit(click, shape)
            except CancelledError:
                continue
            except QgsCsException:
                self.failed.emit(tr("The map's view lies outside the image. Zoom to the image."))
            except (QgsProcessingException, OSError) as error:
                self.failed.emit(str(error))

    def _outline(self, click: Click, feedback: QgsProcessingFeedback) -> QgsGeometry:
        image, crs = self._image(click, feedback)
        inward = QgsCoordinateTransform(click.view.crs(), crs, click.context)
        box = _corners(moved(click.prompt, click.view.crs(), crs, click.context).boundingBox())
        is_point = click.prompt.type() == QgsWkbTypes.GeometryType.PointGeometry
        job = OutlineJob(
            images=(replace(image, bands=click.bands),),
            view=_corners(inward.transformBoundingBox(click.view)),
            prompt=box[:2] if is_point else box,
            weights=click.weights,
        )
        wkt = WORKERS.run(job, cancelled=feedback.isCanceled)["wkt"]
        if wkt is None:
            raise QgsProcessingException(
                tr("Nothing stands out there. Drag a box around it, or zoom in.")
            )
        return moved(QgsGeometry.fromWkt(wkt), crs, click.view.crs(), click.context)

    def _image(self, click: Click, feedback: QgsProcessingFeedback) -> Placed:
        """A layer that only QGIS reads is copied once for each view."""
        if click.image.image is not None:
            return click.image.image, click.image.crs
        key = (click.image.source, click.view)
        if self._last is None or self._last[0] != key:
            view, metres = click.view, QgsUnitTypes.DistanceUnit.DistanceMeters
            unit = QgsUnitTypes.fromUnitToUnitFactor(view.crs().mapUnits(), metres)
            size = unit * max(view.width(), view.height()) / _COPY_PIXELS
            grid = plan(click.image, [view], {"resolution": [size], "margin": 0}, click.context)
            path = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder())) / "view.tif"
            render(click.image, grid, path, click.context, feedback)
            self._last = key, (Image(str(path), click.image.name), grid.crs)
        return self._last[1]


def moved(
    shape: QgsGeometry,
    source: QgsCoordinateReferenceSystem,
    target: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> QgsGeometry:
    """Where either CRS is unknown the coordinates stay, which is how QGIS draws them."""
    copy = QgsGeometry(shape)
    copy.transform(QgsCoordinateTransform(source, target, context))
    return copy


def _corners(box: QgsRectangle) -> tuple[float, ...]:
    return box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
