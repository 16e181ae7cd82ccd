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

from ...backend.contract.codec import decode
from ...backend.contract.errors import CancelledError
from ...backend.contract.jobs import Image, OutlineJob
from ...backend.contract.results.training import OutlineResult
from ..runtime.environment import note_proxy
from ..runtime.workers import WORKERS
from ..sources.layers import LayerCopy
from ..sources.render import plan_grid, render
from ..wording import tr

_COPY_PIXELS = 1024  # across the view, of a layer that only QGIS reads
ImageAndCrs = tuple[Image, QgsCoordinateReferenceSystem]


@dataclass(frozen=True)
class OutlineRequest:
    """A click or a dragged box, with all that another thread needs to answer it."""

    image: LayerCopy
    bands: str | None
    view: QgsReferencedRectangle
    prompt: QgsGeometry  # a point or a rectangle, in the view's CRS
    context: QgsCoordinateTransformContext
    weights: str | None
    label_layer: str  # its id
    kind: str


class Outliner(QObject):
    outlined = pyqtSignal(object, QgsGeometry)  # the request, and a shape in its view's CRS
    failed = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()  # no parent, so that it outlives a panel that closes mid-question
        self._requests: SimpleQueue[tuple[OutlineRequest, QgsProcessingFeedback] | None] = (
            SimpleQueue()
        )
        self._feedback = QgsProcessingFeedback()
        self._thread: Thread | None = None
        self._last_copy: tuple[tuple[object, ...], ImageAndCrs] | None = None

    def ask(self, request: OutlineRequest) -> None:
        note_proxy()
        self._requests.put((request, self._feedback))
        if self._thread is None:
            self._thread = Thread(target=self._serve, daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        """Drop the clicks that are not yet answered."""
        self._feedback.cancel()
        self._feedback = QgsProcessingFeedback()

    def stop(self) -> None:
        self.cancel()
        self._requests.put(None)

    def _serve(self) -> None:
        for request, feedback in iter(self._requests.get, None):
            try:
                if not feedback.isCanceled():
                    shape = self._outline(request, feedback)
                    if not feedback.isCanceled():
                        self.outlined.emit(request, shape)
            except CancelledError:
                continue
            except QgsCsException:
                self.failed.emit(tr("The map's view lies outside the image. Zoom to the image."))
            except (QgsProcessingException, OSError) as error:
                self.failed.emit(str(error))

    def _outline(self, request: OutlineRequest, feedback: QgsProcessingFeedback) -> QgsGeometry:
        image, crs = self._image(request, feedback)
        to_image = QgsCoordinateTransform(request.view.crs(), crs, request.context)
        prompt = reprojected(request.prompt, request.view.crs(), crs, request.context)
        box = _corners(prompt.boundingBox())
        is_point = request.prompt.type() == QgsWkbTypes.GeometryType.PointGeometry
        job = OutlineJob(
            images=(replace(image, bands=request.bands),),
            view=_corners(to_image.transformBoundingBox(request.view)),
            prompt=box[:2] if is_point else box,
            weights=request.weights,
        )
        wkt = decode(OutlineResult, WORKERS.run(job, cancelled=feedback.isCanceled)).wkt
        if wkt is None:
            raise QgsProcessingException(
                tr("Nothing stands out there. Drag a box around it, or zoom in.")
            )
        return reprojected(QgsGeometry.fromWkt(wkt), crs, request.view.crs(), request.context)

    def _image(self, request: OutlineRequest, feedback: QgsProcessingFeedback) -> ImageAndCrs:
        """A layer that only QGIS reads is copied once for each view."""
        if request.image.image is not None:
            return request.image.image, request.image.crs
        key = (request.image.source, request.view)
        if self._last_copy is None or self._last_copy[0] != key:
            view = request.view
            metres = QgsUnitTypes.DistanceUnit.DistanceMeters
            metres_a_unit = QgsUnitTypes.fromUnitToUnitFactor(view.crs().mapUnits(), metres)
            size = metres_a_unit * max(view.width(), view.height()) / _COPY_PIXELS
            grid = plan_grid(request.image, [view], size, 0, request.context)
            path = Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder())) / "view.tif"
            render(request.image, grid, path, request.context, feedback)
            self._last_copy = key, (Image(str(path), request.image.name), grid.crs)
        return self._last_copy[1]


def reprojected(
    shape: QgsGeometry,
    source: QgsCoordinateReferenceSystem,
    target: QgsCoordinateReferenceSystem,
    context: QgsCoordinateTransformContext,
) -> QgsGeometry:
    """A copy. Where either CRS is unknown the coordinates stay, which is how QGIS draws them."""
    copy = QgsGeometry(shape)
    copy.transform(QgsCoordinateTransform(source, target, context))
    return copy


def _corners(box: QgsRectangle) -> tuple[float, ...]:
    return box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
