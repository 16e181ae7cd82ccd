"""What the backend needs to know of a raster layer, copied so that the layer may be removed."""

from __future__ import annotations

import re
from dataclasses import dataclass

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsRasterRenderer,
)

from ...backend.jobs import Image
from ..credentials import redact


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)


def file_stem(name: str) -> str:
    """A layer's name, as every file system takes it."""
    return re.sub(r"[^\w-]+", "_", name)[:60] + "_"  # with the last mark, never Windows' CON


def is_picture(provider: QgsRasterDataProvider) -> bool:
    """Whether it gives colours rather than bands, as WMS, WMTS and XYZ layers do."""
    return provider.dataType(1) in (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)


def direct_image(layer: QgsRasterLayer) -> Image | None:
    """The layer as the backend would open it, or None if only QGIS can read it as the user has."""
    provider = layer.dataProvider()
    if layer.providerType() != "gdal" or re.search(
        r"\|(option|credential):|\bauthcfg=", layer.source()
    ):
        return None
    nodata = {
        bound
        for band in range(1, layer.bandCount() + 1)
        for values in provider.userNoDataValues(band)
        for bound in (values.min(), values.max())
    }
    if len(nodata) > 1:  # a range, or several values
        return None
    overridden = layer.crs().isValid() and layer.crs() != provider.crs()
    return Image(
        source=layer.source(),
        name=redact(layer.name()),
        crs=wkt(layer.crs()) if overridden else None,
        nodata=nodata.pop() if nodata else None,
    )


@dataclass(frozen=True)
class LayerCopy:
    name: str
    image: Image | None
    crs: QgsCoordinateReferenceSystem
    provider: QgsRasterDataProvider
    palette: QgsRasterRenderer | None

    @classmethod
    def of(cls, layer: QgsRasterLayer) -> LayerCopy:
        """Call on the main thread."""
        renderer = layer.renderer()
        paletted = renderer is not None and renderer.type() == "paletted"
        return cls(
            name=redact(layer.name()),
            image=direct_image(layer),
            crs=layer.crs(),
            provider=layer.dataProvider().clone(),
            palette=renderer.clone() if paletted else None,
        )
