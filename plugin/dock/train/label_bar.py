"""The buttons that draw and outline labels on the map, and where those labels are saved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCsException,
    QgsGeometry,
    QgsProcessingException,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtGui import QColor, QHideEvent, QIcon, QPixmap
from qgis.PyQt.QtWidgets import QCheckBox, QGridLayout, QPushButton, QWidget

from ....backend.contract.jobs import COMPLETE, OTHER, VEGETATION
from ...labelling.layer import (
    CLEARING,
    class_colours,
    class_names,
    class_tips,
    create_label_layer,
    delete_label,
    save_label,
)
from ...labelling.outliner import Outliner, OutlineRequest, reprojected
from ...labelling.tools import DrawTool, OutlineTool
from ...paths import default_parent, fresh_path
from ...sources.labels import is_label_layer
from ...sources.layers import LayerCopy
from ...sources.view import view_extent
from ...wording import tr
from ..image_list import BANDS, NAME, ImageList, ImageRow
from ..widgets import Note, tooltip
from .label_box import LabelBox


class LabelBar(QWidget):
    """A button for each class, which puts a drawing or an outlining tool on the map."""

    def __init__(self, canvas: QgsMapCanvas, images: ImageList, labels: LabelBox) -> None:
        super().__init__()
        self._canvas, self._images, self._labels = canvas, images, labels
        self.also_labelled = images  # for clearing, the other image of each pair
        self._colours = class_colours(labels.purpose)
        self.weights: str | None = None
        self._kind: str | None = None  # the class being drawn
        self._store = LabelStore(canvas, images, labels)
        self._lay_out()

        self._outliner = Outliner()
        self._outliner.outlined.connect(self._save_outline)
        self._outliner.failed.connect(self._show_problem)
        self._draw_tool, self._outline_tool = DrawTool(canvas), OutlineTool(canvas)
        self._draw_tool.finished.connect(self._save_drawing)
        self._outline_tool.finished.connect(self._ask_outline)
        for tool in (self._draw_tool, self._outline_tool):
            tool.undo_asked.connect(self.undo)
            tool.escaped.connect(self._outliner.cancel)
            tool.escaped.connect(self._advise)
        canvas.mapToolSet.connect(self._show_tool)
        canvas.layersChanged.connect(self._advise)
        labels.changed.connect(self._advise)
        QgsProject.instance().cleared.connect(self._stop_drawing)

    def new_layer(self) -> None:
        with self._showing_errors():
            self._store.new_layer()
            self._start_drawing(VEGETATION)

    def undo(self) -> None:
        with self._showing_errors():
            self._store.undo()

    def stop(self) -> None:
        self._stop_drawing()
        self._outliner.stop()

    def hideEvent(self, event: QHideEvent) -> None:
        """With its buttons out of sight, a click on the map must not draw."""
        super().hideEvent(event)
        if not event.spontaneous():  # as when QGIS is minimised
            self._stop_drawing()

    def _lay_out(self) -> None:
        tips = class_tips(self._labels.purpose)
        self.buttons: dict[str, QPushButton] = {}
        for kind, name in class_names(self._labels.purpose).items():
            swatch = QPixmap(self.fontMetrics().ascent(), self.fontMetrics().ascent())
            swatch.fill(QColor(self._colours[kind]))
            button = self.buttons[kind] = QPushButton(QIcon(swatch), name)
            button.setCheckable(True)
            button.setToolTip(tooltip(tips[kind]))
            button.clicked.connect(partial(self._clicked, kind))
        self.new_button = QPushButton(tr("New label layer"))
        self.new_button.clicked.connect(self.new_layer)
        self.undo_button = QPushButton(QgsApplication.getThemeIcon("/mActionUndo.svg"), tr("Undo"))
        self.undo_button.setEnabled(False)
        self.undo_button.clicked.connect(self.undo)
        self.outline = QCheckBox(tr("Click to outline"))
        self.outline.setToolTip(
            tooltip(tr("Coppice traces what you click on, or drag a box around."))
        )
        self.outline.toggled.connect(self._switch_tool)
        self.note = Note(self)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.buttons[VEGETATION], 0, 0)
        grid.addWidget(self.buttons[OTHER], 0, 1)
        grid.addWidget(self.buttons[COMPLETE], 1, 0, 1, 2)
        grid.addWidget(self.outline, 2, 0)
        grid.addWidget(self.undo_button, 2, 1)
        grid.addWidget(self.note, 3, 0, 1, 2)

    def _clicked(self, kind: str, checked: bool) -> None:
        if checked:
            self._start_drawing(kind)
        else:
            self._stop_drawing()

    def _switch_tool(self) -> None:
        if self._kind is not None or self.outline.isChecked():
            self._start_drawing(self._kind or VEGETATION)

    def _start_drawing(self, kind: str) -> None:
        try:
            layer = self._store.layer()
        except QgsProcessingException as error:
            self._stop_drawing()
            self._show_problem(str(error))
            return
        if (node := QgsProject.instance().layerTreeRoot().findLayer(layer)) is not None:
            node.setItemVisibilityCheckedParentRecursive(True)
        outlining = self.outline.isChecked() and kind != COMPLETE
        tool = self._outline_tool if outlining else self._draw_tool
        tool.colour = QColor(self._colours[kind])
        self._canvas.setMapTool(tool)
        self._kind = kind
        self._show_tool()

    def _stop_drawing(self) -> None:
        for tool in (self._draw_tool, self._outline_tool):
            self._canvas.unsetMapTool(tool)
        self._show_tool()

    def _show_tool(self) -> None:
        if self._canvas.mapTool() not in (self._draw_tool, self._outline_tool):
            self._kind = None
        for kind, button in self.buttons.items():
            button.setChecked(kind == self._kind)
        self._advise()

    def _advise(self) -> None:
        shown = self._images.on_top(self._canvas, self._images.rows())
        labelled = {row.key for row in self._images.ticked() + self.also_labelled.ticked()}
        if self._kind is None:
            self.note.say("")
        elif shown is not None and shown.key not in labelled:
            self._show_problem(
                tr(
                    "The map shows {name}, which is not ticked as labelled. Hide it in the Layers "
                    "panel, or tick it."
                ).format(name=shown.text(NAME))
            )
        elif self._canvas.mapTool() is self._outline_tool and self._labels.purpose == CLEARING:
            self.note.say(tr("Click on a gap in the after image, or drag a box around it."))
        elif self._canvas.mapTool() is self._outline_tool:
            self.note.say(tr("Click on a crown, a stand or a field, or drag a box around it."))
        else:
            self.note.say(tr("Drag around some ground, or click its corners and right-click."))

    def _show_problem(self, problem: str) -> None:
        self.note.say(problem, problem=True)

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        """Around an edit: show its error under the buttons, and keep Undo's state up to date."""
        try:
            yield
        except QgsProcessingException as error:
            self._show_problem(str(error))
        self.undo_button.setEnabled(bool(self._store.history))

    def _save_drawing(self, shape: QgsGeometry) -> None:
        with self._showing_errors():
            crs = self._canvas.mapSettings().destinationCrs()
            self._store.save(self._store.layer(), shape, crs, self._kind or VEGETATION)
            self._advise()

    def _ask_outline(self, prompt: QgsGeometry) -> None:
        with self._showing_errors():
            image = self._store.image()
            raster = image.layer()
            if raster is None or not raster.isValid():
                raise QgsProcessingException(tr("To outline, tick an image that is on the map."))
            request = OutlineRequest(
                image=replace(LayerCopy.of(raster), image=image.image()),
                bands=image.typed[BANDS] or None,
                view=view_extent(self._canvas),
                prompt=prompt,
                context=QgsProject.instance().transformContext(),
                weights=self.weights,
                label_layer=self._store.layer().id(),
                kind=self._kind or VEGETATION,
            )
            self._outliner.ask(request)
            self.note.say(tr("Outlining. The very first click starts a download. Esc stops it."))

    def _save_outline(self, request: OutlineRequest, shape: QgsGeometry) -> None:
        with self._showing_errors():
            if (layer := QgsProject.instance().mapLayer(request.label_layer)) is not None:
                self._store.save(layer, shape, request.view.crs(), request.kind)
                self._advise()


class LabelStore:
    """Finds or makes the layer that a drawn label belongs in, saves it there, and undoes it."""

    def __init__(self, canvas: QgsMapCanvas, images: ImageList, labels: LabelBox) -> None:
        self._canvas, self._images, self._labels = canvas, images, labels
        self.history: list[tuple[str, int]] = []  # each label's layer and id

    def image(self) -> ImageRow:
        """The labelled image that the user is looking at."""
        ticked = self._images.tick_shown(self._canvas)
        return self._images.on_top(self._canvas, ticked) or ticked[0]

    def layer(self) -> QgsVectorLayer:
        """The label layer of the image in view, which is made if it has none."""
        choice = self._labels.choice_for(self.image())
        if not choice.source():
            return self.new_layer()
        if not is_label_layer(choice.layer()):
            raise QgsProcessingException(
                tr("Coppice never draws in your own layers. To draw, click New label layer.")
            )
        return choice.layer()

    def new_layer(self) -> QgsVectorLayer:
        image, purpose = self.image(), self._labels.purpose
        raster = image.layer()
        crs = self._canvas.mapSettings().destinationCrs() if raster is None else raster.crs()
        name = tr("Clearing labels") if purpose == CLEARING else tr("Labels")
        layer = create_label_layer(fresh_path(default_parent(), name, ".gpkg"), crs, purpose)
        self._labels.choice_for(image).set_layer(layer)
        return layer

    def save(
        self,
        layer: QgsVectorLayer,
        shape: QgsGeometry,
        crs: QgsCoordinateReferenceSystem,
        kind: str,
    ) -> None:
        try:
            shape = reprojected(shape, crs, layer.crs(), QgsProject.instance().transformContext())
        except QgsCsException:
            raise QgsProcessingException(tr("That is far from the image. Zoom to it.")) from None
        self.history.append((layer.id(), save_label(layer, shape, kind)))

    def undo(self) -> None:
        """Delete the last label that the user has not deleted already."""
        while self.history:
            layer_id, label_id = self.history[-1]
            layer = QgsProject.instance().mapLayer(layer_id)
            if layer is not None and layer.getFeature(label_id).isValid():
                delete_label(layer, label_id)
                self.history.pop()  # only now, so that a failed delete can be tried again
                return
            self.history.pop()
