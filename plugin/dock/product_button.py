"""Adds products and folders of imagery, which can't be layers, to a list of images."""

from __future__ import annotations

from qgis.PyQt.QtWidgets import QFileDialog, QMenu, QPushButton

from ..wording import tr
from .image_list import ImageList
from .widgets import tooltip


class ProductButton(QPushButton):
    def __init__(self, images: ImageList) -> None:
        super().__init__(tr("Add product"))
        self._images = images
        self.setToolTip(
            tooltip(tr("Sentinel-2, Landsat or PlanetScope as downloaded, or a folder of images"))
        )
        menu = QMenu(self)
        menu.addAction(tr("Folder…"), self._add_folder)
        menu.addAction(tr("ZIP files…"), self._add_zips)
        self.setMenu(menu)

    def _add_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Product folder")):
            self._images.add_product(folder)

    def _add_zips(self) -> None:
        paths, _ = QFileDialog.getOpenFileNames(self, tr("Products"), "", tr("Products (*.zip)"))
        for path in paths:
            self._images.add_product(path)
