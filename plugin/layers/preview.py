"""A preview's layers and files. They last until the next preview, a run, or a save."""

from __future__ import annotations

import shutil
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtXml import QDomDocument

from ...backend.contract.results.summary import Summary
from ..wording import tr
from .names import by_kind
from .results import (
    add_layer,
    add_result_group,
    mask_layer,
    remove_replaced,
    timeline_layers,
    vector_layer,
)
from .styles import style_outline


class Preview(QObject):
    removed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folder: Path | None = None
        self._name = tr("Coppice preview (temporary)")
        QgsProject.instance().cleared.connect(self.remove)
        QgsProject.instance().writeProject.connect(self._remove_from_saved)

    def show(self, folder: Path, summary: Summary, outline: str) -> None:
        """Adds the layers that a full run would show at first, and the file `outline` over them."""
        self.remove()
        self.folder = folder
        project = QgsProject.instance()
        group = add_result_group(project, self._name)

        frame = vector_layer(outline, tr("Outline"))
        style_outline(frame, "white", line="dash")
        timelines = timeline_layers(folder, summary)
        masks = [
            mask_layer(folder, layer)
            for kind, layers in by_kind(summary.layers).items()
            for layer in layers
            if kind not in timelines and (layer.is_change or layer is layers[-1])
        ]
        for layer in (frame, *timelines.values(), *masks):
            layer.setName(tr("Preview: {layer}").format(layer=layer.name()))
            add_layer(project, group, layer, shown=True)

    def remove(self) -> None:
        """Removes the layers, and deletes their files."""
        if self.folder is None:
            return
        folder, self.folder = self.folder, None
        remove_replaced(QgsProject.instance(), folder)
        shutil.rmtree(folder, ignore_errors=True)
        self.removed.emit()

    def _remove_from_saved(self, saved: QDomDocument) -> None:
        """Keeps the preview out of a saved project, since its files will be gone.

        QGIS has written the layer tree by now, but not the layers.
        """
        self.remove()
        nodes = saved.elementsByTagName("layer-tree-group")
        groups = [nodes.at(index).toElement() for index in range(nodes.count())]
        for group in groups:
            if group.attribute("name") == self._name:
                group.parentNode().removeChild(group)
