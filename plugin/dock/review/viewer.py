"""Before and after, side by side. The two pan and zoom as one, and either can be drawn on."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from functools import partial
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsGeometry,
    QgsRectangle,
)
from qgis.PyQt.QtGui import QPixmap, QResizeEvent
from qgis.PyQt.QtWidgets import QGridLayout, QWidget

from ....backend.contract.jobs import PicturesJob
from ...review.result import Result
from ...runtime.environment import backend_python
from ...wording import tr
from ..inspector import Inspector
from ..widgets import Note, delayed
from .pane import Pane
from .place import Place, ground_of, pictures_job, project_layers

_KEPT = 24  # places whose pictures are remembered
_TALLEST = 420
_SLACK = 12  # else a scroll bar would shrink the pictures until it went, and so on for ever
_PAUSE_MILLISECONDS = 150


class Viewer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.panes, self.captions = (Pane(), Pane()), (Note(self), Note(self))
        self.problem = Note(self)
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for index, pane in enumerate(self.panes):
            layout.addWidget(self.captions[index], 0, index)
            layout.addWidget(pane, 1, index)
            layout.setColumnStretch(index, 1)
            pane.extentsChanged.connect(partial(self._keep_up, index))
        layout.addWidget(self.problem, 2, 0, 1, 2)

        self._result: Result | None = None
        self._place: Place | None = None
        self._wanted: list[PicturesJob] = []  # this view's, then the next one's
        self._pictures: dict[PicturesJob, list[QPixmap]] = {}
        self._view, self._is_moving = QgsRectangle(), False
        self._inspector = Inspector(patient=True)
        self._inspector.answered.connect(self._take)
        self._inspector.failed.connect(self._fall_back)
        self._pause = delayed(self, self._follow_view, _PAUSE_MILLISECONDS)

    def open(self, result: Result | None) -> None:
        self.stop()
        self._result, self._place, self._wanted = result, None, []
        self._pictures.clear()
        self.problem.say("")
        for pane in self.panes:
            pane.setDestinationCrs(result.crs if result else QgsCoordinateReferenceSystem())

    def look(self, place: Place, outline: QgsGeometry, coming: Place | None = None) -> None:
        """The `coming` place is fetched meanwhile, so that it shows at once."""
        if (result := self._result) is None:
            return
        self._place = place
        names = (tr("Before: {date}"), tr("After: {date}")) if place.dates[1:] else ("{date}",)
        for index, (pane, caption) in enumerate(zip(self.panes, self.captions)):
            is_used = index < len(names)
            caption.say(names[index].format(date=place.dates[index]) if is_used else "")
            pane.setVisible(is_used)
            pane.setLayers([])
            pane.show_picture(QPixmap(), QgsRectangle())
            pane.outline.show(outline)
        self._move(self.panes, place.view(result))
        self._ask([pictures_job(result, p.dates, p.view(result)) for p in (place, coming) if p])

    def is_ready(self) -> bool:
        """Whether this view's pictures have come."""
        return bool(self._wanted) and self._wanted[0] in self._pictures

    def stop(self) -> None:
        self._pause.stop()
        self._inspector.stop()
        for pane in self.panes:
            pane.setLayers([])

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        height = min(self.width() // 2, _TALLEST)
        for pane in self.panes:
            if abs(pane.maximumHeight() - height) > _SLACK:
                pane.setFixedHeight(height)
        if self._place is not None:
            self._move(self.panes, self._view)

    def _move(self, panes: Sequence[Pane], view: QgsRectangle) -> None:
        self._view, self._is_moving = view, True
        for pane in panes:
            pane.setExtent(view)
            pane.refresh()
        self._is_moving = False
        self._pause.start()

    def _keep_up(self, leader: int) -> None:
        if not self._is_moving and self.panes[leader].underMouse():
            self._move([self.panes[1 - leader]], self.panes[leader].extent())

    def _follow_view(self) -> None:
        if not (self._result and self._place and self._wanted and self.isVisible()):
            return
        view, ground = self.panes[0].extent(), ground_of(self._wanted[0])
        if not ground.contains(view) or ground.width() > 2 * view.width():
            self._ask([pictures_job(self._result, self._place.dates, view), *self._wanted[1:]])

    def _ask(self, jobs: list[PicturesJob]) -> None:
        self._wanted = jobs
        self._show_pictures()
        if backend_python() is None:
            self._fall_back(tr("Click Install first."))
        else:
            self._inspector.ask([job for job in jobs if job not in self._pictures])

    def _take(self, job: PicturesJob, answer: dict[str, Any]) -> None:
        self._pictures[job] = [_decoded(text) for text in answer["pictures"]]
        if len(self._pictures) > _KEPT:
            del self._pictures[next(iter(self._pictures))]
        self._show_pictures()

    def _show_pictures(self) -> None:
        if self.is_ready():
            self.problem.say("")
            for pane, picture in zip(self.panes, self._pictures[self._wanted[0]]):
                pane.show_picture(picture, ground_of(self._wanted[0]))

    def _fall_back(self, reason: str) -> None:
        """On the project's layers: a web layer, or a file that was found again after a move."""
        if not (self._result and self._place) or self.is_ready():
            return
        found = [project_layers(self._result, date) for date in self._place.dates]
        for pane, layers in zip(self.panes, found):
            pane.setLayers(layers)
            pane.refresh()
        if all(found):
            self.problem.say(tr("These are the project's layers, in their own colours."))
            return
        gone = tr(
            "The imagery of this result cannot be shown. Put it back, or add it to the project "
            "under the name that it had. {reason}"
        )
        self.problem.say(gone.format(reason=reason), problem=True)


def _decoded(text: str) -> QPixmap:
    picture = QPixmap()
    picture.loadFromData(base64.b64decode(text))
    return picture
