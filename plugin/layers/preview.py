"""A preview's layers and files. They last until the next preview, a run, or a save."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import Any

from qgis.core import QgsFillSymbol, QgsProject
from qgis.PyQt.QtCore import QObject, pyqtSignal
from qgis.PyQt.QtXml import QDomDocument

from ..wording import tr
from .names import by_kind
from .results import (
    add_layer,
    add_result_group,
    mask_layer,
    remove_replaced,
    vector_layer,
    when_layers,
)

_OUTLINE = {"style": "no", "outline_color": "white", "outline_style": "dash"}


class Preview(QObject):
    removed = pyqtSignal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folder: Path | None = None
        self._name = tr("Coppice preview (temporary)")
        QgsProject.instance().cleared.connect(self.remove)
        QgsProject.instance().writeProject.connect(self._keep_out_of)

    def show(self, folder: Path, summary: dict[str, Any], outline: str) -> None:
        """What a run starts with ticked, inside an outline."""
        self.remove()
        self.folder, project = folder, QgsProject.instance()
        group = add_result_group(project, self._name)
        layers = when_layers(folder, summary)
        for kind, entries in by_kind(summary).items():
            if kind not in layers:
                for entry in entries[-1:] if kind == "vegetation" else entries:
                    layers[entry["path"]] = mask_layer(folder, entry)
        frame = vector_layer(outline, tr("Outline"))
        frame.renderer().setSymbol(QgsFillSymbol.createSimple({**_OUTLINE, "outline_width": "0.5"}))
        for layer in (frame, *layers.values()):
            layer.setName(tr("Preview: {layer}").format(layer=layer.name()))
            add_layer(project, group, layer, shown=True)

    def remove(self) -> None:
        if self.folder is not None:
            folder, self.folder = self.folder, None
            remove_replaced(QgsProject.instance(), folder)
            shutil.rmtree(folder, ignore_errors=True)
            self.removed.emit()

    def _keep_out_of(self, saved: QDomDocument) -> None:
        """Its files would be gone when the project is opened. QGIS has written the layer tree by
        now, but not the layers.
        """
        self.remove()
        groups = saved.elementsByTagName("layer-tree-group")
        for group in [groups.at(index).toElement() for index in range(groups.count())]:
            if group.attribute("name") == self._name:
                group.parentNode().removeChild(group)
