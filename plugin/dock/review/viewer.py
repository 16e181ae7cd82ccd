"""Before and after, side by side. The two pan and zoom as one, and either can be drawn on.

The backend renders the pictures from the result's own imagery. Where it can't, the project's
layers stand in.
"""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.gui import QgsMapCanvas, QgsMapToolPan
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QGridLayout, QSizePolicy, QWidget

from ....backend.contract.codec import Json, decode
from ....backend.contract.jobs import PicturesJob
from ....backend.contract.results.report import PicturesResult
from ....backend.contract.results.scenes import Scenes
from ....backend.contract.results.summary import Summary
from ...credentials import redact
from ...layers.results import is_result
from ...review.result import LocatedResult
from ...runtime.environment import backend_python
from ...wording import tr
from ..inspector import Inspector
from ..widgets import Note, delayed
from .canvas import Highlight

_VIEW_SCALE = 1.8  # the view's width, in the shape's
_PICTURE_SCALE = 1.25  # a picture's width, in the view's, so that a small pan needs no new one
_MOST_CACHED = 24  # views whose pictures are kept
_MOST_HEIGHT = 420
# Smaller changes of height are ignored. Otherwise a scroll bar would shrink the pictures until
# it was not needed, and they would grow and bring it back, without end.
_HEIGHT_TOLERANCE = 12
_PAUSE_MILLISECONDS = 150


@dataclass(frozen=True)
class ViewTarget:
    """A shape to look at, on one date or two."""

    shape: QgsGeometry
    dates: tuple[str, ...]
    least_pixels: int = 32  # of the result's, across the view

    def extent(self, pixel_size: float) -> QgsRectangle:
        """A square around the shape, with some of its surroundings."""
        box = self.shape.boundingBox()
        shape_span = max(box.width(), box.height())
        span = max(_VIEW_SCALE * shape_span, self.least_pixels * pixel_size)
        return QgsRectangle.fromCenterAndSize(box.center(), span, span)


class Viewer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.panes = (PicturePane(), PicturePane())
        self.captions = (Note(self), Note(self))
        self.problem = Note(self)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for index, pane in enumerate(self.panes):
            layout.addWidget(self.captions[index], 0, index)
            layout.addWidget(pane, 1, index)
            layout.setColumnStretch(index, 1)
            pane.extentsChanged.connect(partial(self._move_other_pane, index))
        layout.addWidget(self.problem, 2, 0, 1, 2)

        self._result: LocatedResult | None = None
        self._target: ViewTarget | None = None
        self._jobs: list[PicturesJob] = []  # this view's, then the next one's
        self._cache: dict[PicturesJob, list[QPixmap]] = {}  # oldest first
        self._extent = QgsRectangle()
        self._is_moving = False
        self._inspector = Inspector(patient=True)
        self._inspector.answered.connect(self._receive)
        self._inspector.failed.connect(self._show_project_layers)
        self._after_moving = delayed(self, self._request_if_moved, _PAUSE_MILLISECONDS)

    def open(self, result: LocatedResult | None) -> None:
        self.stop()
        self._result, self._target, self._jobs = result, None, []
        self._cache.clear()
        self.problem.say("")
        for pane in self.panes:
            pane.setDestinationCrs(result.crs if result else QgsCoordinateReferenceSystem())

    def show_target(
        self, target: ViewTarget, upcoming: ViewTarget | None = None, outlined: bool = True
    ) -> None:
        """The pictures of `upcoming` are fetched meanwhile, so that they will show at once."""
        if self._result is None:
            return
        self._target = target
        captions = _captions(target.dates)
        for index, pane in enumerate(self.panes):
            is_used = index < len(captions)
            self.captions[index].say(captions[index] if is_used else "")
            pane.setVisible(is_used)
            pane.setLayers([])
            pane.show_picture(QPixmap(), QgsRectangle())
            pane.highlight.show(target.shape if outlined else QgsGeometry())

        pixel_size = self._result.pixel_size
        extent = target.extent(pixel_size)
        self._move(self.panes, extent)
        jobs = [_pictures_job(self._result, target.dates, extent)]
        if upcoming is not None:
            jobs.append(_pictures_job(self._result, upcoming.dates, upcoming.extent(pixel_size)))
        self._request(jobs)

    def is_ready(self) -> bool:
        """Whether this view's pictures have come."""
        return bool(self._jobs) and self._jobs[0] in self._cache

    def stop(self) -> None:
        self._after_moving.stop()
        self._inspector.stop()
        for pane in self.panes:
            pane.setLayers([])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        height = min(self.width() // 2, _MOST_HEIGHT)
        for pane in self.panes:
            if abs(pane.maximumHeight() - height) > _HEIGHT_TOLERANCE:
                pane.setFixedHeight(height)
        if self._target is not None:
            self._move(self.panes, self._extent)

    def _move(self, panes: Sequence[PicturePane], extent: QgsRectangle) -> None:
        self._extent = extent
        self._is_moving = True
        for pane in panes:
            pane.setExtent(extent)
            pane.refresh()
        self._is_moving = False
        self._after_moving.start()

    def _move_other_pane(self, moved: int) -> None:
        is_by_user = not self._is_moving and self.panes[moved].underMouse()
        if is_by_user:
            self._move([self.panes[1 - moved]], self.panes[moved].extent())

    def _request_if_moved(self) -> None:
        """Asks for new pictures if the view has left these, or has zoomed well into them."""
        if not (self._result and self._target and self._jobs and self.isVisible()):
            return
        view = self.panes[0].extent()
        pictured = _extent_of(self._jobs[0])
        if not pictured.contains(view) or pictured.width() > 2 * view.width():
            job = _pictures_job(self._result, self._target.dates, view)
            self._request([job, *self._jobs[1:]])

    def _request(self, jobs: list[PicturesJob]) -> None:
        self._jobs = jobs
        self._show_pictures()
        if backend_python() is None:
            self._show_project_layers(tr("Click Install first."))
        else:
            self._inspector.ask([job for job in jobs if job not in self._cache])

    def _receive(self, job: PicturesJob, answer: Json) -> None:
        self._cache[job] = [_pixmap(jpeg) for jpeg in decode(PicturesResult, answer).pictures]
        if len(self._cache) > _MOST_CACHED:
            oldest = next(iter(self._cache))
            del self._cache[oldest]
        self._show_pictures()

    def _show_pictures(self) -> None:
        if not self.is_ready():
            return
        job = self._jobs[0]
        self.problem.say("")
        for pane, picture in zip(self.panes, self._cache[job]):
            pane.show_picture(picture, _extent_of(job))

    def _show_project_layers(self, reason: str) -> None:
        """The project may have what the backend can't read: a web layer, or a file that moved."""
        if not (self._result and self._target) or self.is_ready():
            return
        found = [_project_layers(self._result.summary, date) for date in self._target.dates]
        for pane, layers in zip(self.panes, found):
            pane.setLayers(layers)
            pane.refresh()
        if all(found):
            self.problem.say(tr("These are the project's layers, in their own colours."))
            return
        missing = tr(
            "The imagery of this result cannot be shown. Put it back, or add it to the project "
            "under the name that it had. {reason}"
        )
        self.problem.say(missing.format(reason=reason), problem=True)


class PicturePane(QgsMapCanvas):
    """A small map that shows one picture, with an outline over it."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the keys are the page's
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setCanvasColor(self.palette().window().color())
        self.picture = self.scene().addPixmap(QPixmap())
        self.picture.setTransformationMode(Qt.TransformationMode.SmoothTransformation)
        self.picture.setZValue(-1)  # over the map's own image, and under the outlines
        self._picture_extent = QgsRectangle()
        self.highlight = Highlight(self)
        self._pan_tool = QgsMapToolPan(self)
        self.setMapTool(self._pan_tool)
        self.extentsChanged.connect(self._place_picture)

    def show_picture(self, picture: QPixmap, extent: QgsRectangle) -> None:
        self.picture.setPixmap(picture)
        self._picture_extent = extent
        self._place_picture()

    def _place_picture(self) -> None:
        width = self.picture.pixmap().width()
        if not width:
            return
        extent = self._picture_extent
        corner = self.getCoordinateTransform().transform(extent.xMinimum(), extent.yMaximum())
        self.picture.setPos(corner.toQPointF())
        self.picture.setScale(extent.width() / width / self.mapUnitsPerPixel())


def _captions(dates: tuple[str, ...]) -> list[str]:
    if len(dates) == 1:
        return [dates[0]]
    return [tr("Before: {date}").format(date=dates[0]), tr("After: {date}").format(date=dates[1])]


def _pictures_job(result: LocatedResult, dates: tuple[str, ...], view: QgsRectangle) -> PicturesJob:
    centre = view.center()
    span = _PICTURE_SCALE * max(view.width(), view.height())
    return PicturesJob(str(result.folder), dates, (centre.x(), centre.y()), span)


def _extent_of(job: PicturesJob) -> QgsRectangle:
    x, y = job.centre
    half = job.span / 2
    return QgsRectangle(x - half, y - half, x + half, y + half)


def _pixmap(base64_jpeg: str) -> QPixmap:
    picture = QPixmap()
    picture.loadFromData(base64.b64decode(base64_jpeg))
    return picture


def _project_layers(summary: Summary, date: str) -> list[QgsRasterLayer]:
    """The project's rasters that have the name or the source of that date's image."""
    image = Scenes(summary).image(date)
    names = {image.name, *image.sources}
    inputs = [given for given in summary.job.images if given.source in names]
    names.update(given.name for given in inputs if given.name is not None)
    return [
        layer
        for layer in QgsProject.instance().mapLayers().values()
        if isinstance(layer, QgsRasterLayer)
        and layer.isValid()
        and not is_result(layer)
        and (redact(layer.name()) in names or redact(layer.source()) in names)
    ]
