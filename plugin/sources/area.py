"""The area to map, from a polygon layer or an extent, as valid flat polygons in a file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeedback,
    QgsFields,
    QgsGeometry,
    QgsProcessingException,
    QgsRectangle,
    QgsReferencedRectangle,
)

from ..wording import tr
from .vectors import valid_polygons, write_features


@dataclass(frozen=True)
class Area:
    """The area to map, from a polygon layer or an extent."""

    geometries: Iterable[QgsGeometry]
    crs: QgsCoordinateReferenceSystem  # if invalid, the imagery's own coordinates

    @classmethod
    def from_extent(cls, extent: QgsRectangle, crs: QgsCoordinateReferenceSystem) -> Area:
        # Extra vertices, because straight sides bend in the imagery's CRS.
        return cls([QgsGeometry.fromRect(extent).densifyByCount(32)], crs)

    def write(self, folder: Path, feedback: QgsFeedback) -> tuple[Path, QgsReferencedRectangle]:
        """Write the polygons, and give their file and their bounds."""
        path, bounds = write_features(
            folder / "polygons", QgsFields(), self.crs, self._features(), feedback
        )
        if bounds is None:
            raise QgsProcessingException(
                tr("The area has no polygons. Check the layer's filter and selection.")
            )
        return path, QgsReferencedRectangle(bounds, self.crs)

    def _features(self) -> Iterator[QgsFeature]:
        for geometry in self.geometries:
            for polygon in valid_polygons(geometry):
                feature = QgsFeature()
                feature.setGeometry(polygon)
                yield feature
