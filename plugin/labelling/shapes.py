"""Makes a drawn shape fit to save."""

from __future__ import annotations

from qgis.core import QgsGeometry, QgsProcessingException

from ..sources.vectors import valid_polygons
from ..wording import tr


def enclosed(shape: QgsGeometry) -> QgsGeometry:
    """The ground inside a drawn shape, which may cross itself."""
    polygons = QgsGeometry.collectGeometry(list(valid_polygons(shape)))
    if polygons.isEmpty():
        raise QgsProcessingException(tr("That shape encloses nothing. Draw around some ground."))
    return polygons
