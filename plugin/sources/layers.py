"""What the backend needs to know of a raster layer, copied so that the layer may be removed."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsMultiBandColorRenderer,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsRasterNuller,
    QgsRasterPipe,
    QgsRasterProjector,
    QgsRectangle,
)
from qgis.PyQt import sip

from ...backend.contract.jobs import Image
from ..credentials import redact

_QGIS_OPTIONS = re.compile(r"\|(option|credential):|\bauthcfg=")  # which GDAL alone can't follow


@dataclass(frozen=True)
class LayerCopy:
    """Safe to use on any thread, as it holds no provider of its own: see docs/architecture.md."""

    name: str
    source: str
    image: Image | None
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    pixels: int  # 0 for a web layer, which has none of its own
    is_picture: bool  # it gives colours rather than bands, as WMS, WMTS and XYZ layers do
    bands: list[tuple[str, str]]  # each one's name and colour
    pipe: QgsRasterPipe  # gives RGBA or the layer's own values, whatever its style

    @classmethod
    def of(cls, layer: QgsRasterLayer) -> LayerCopy:
        """Call on the main thread."""
        provider = layer.dataProvider()
        return cls(
            name=redact(layer.name()),
            source=layer.source(),
            image=direct_image(layer),
            crs=layer.crs(),
            extent=provider.extent(),
            pixels=provider.xSize() * provider.ySize(),
            is_picture=_is_picture(provider),
            bands=[
                (_band_name(provider, band), provider.colorInterpretationName(band))
                for band in range(1, provider.bandCount() + 1)
            ],
            pipe=_pipe(layer),
        )


def direct_image(layer: QgsRasterLayer) -> Image | None:
    """The layer as the backend would open it, or None if only QGIS can read it as the user has."""
    provider = layer.dataProvider()
    if layer.providerType() != "gdal" or _QGIS_OPTIONS.search(layer.source()):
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


def wkt(crs: QgsCoordinateReferenceSystem) -> str:
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL)


def bounding_box(boxes: Sequence[QgsRectangle]) -> QgsRectangle:
    combined = QgsRectangle(boxes[0])
    for box in boxes:
        combined.combineExtentWith(box)
    return combined


def file_stem(name: str) -> str:
    """A layer's name, as every file system takes it."""
    safe = re.sub(r"[^\w-]+", "_", name)[:60]
    return f"{safe}_"  # the underscore avoids the names that Windows reserves, such as CON


def _is_picture(provider: QgsRasterDataProvider) -> bool:
    return provider.dataType(1) in (Qgis.DataType.ARGB32, Qgis.DataType.ARGB32_Premultiplied)


def _band_name(provider: QgsRasterDataProvider, band: int) -> str:
    # "Band 4: B08 (Gray)"; QGIS 3.22 has no other way to the description.
    named = re.fullmatch(r".*?: (.*?)(?: \(\w+\))?", provider.generateBandName(band))
    return named[1] if named else ""


def _pipe(layer: QgsRasterLayer) -> QgsRasterPipe:
    provider, renderer = layer.dataProvider(), layer.renderer()
    pipe, own = QgsRasterPipe(), provider.clone()
    pipe.set(own)
    sip.transferto(own, None)  # so that Python lets go of it here, and not on another thread
    if renderer is not None and renderer.type() == "paletted":
        pipe.set(renderer.clone())
    elif provider.bandCount() == 3 and provider.dataType(1) == Qgis.DataType.Byte:
        # As RGBA, so that nodata has somewhere to go and the values stay 8-bit.
        colours = [provider.colorInterpretationName(band) for band in (1, 2, 3)]
        order = [3, 2, 1] if colours == ["Blue", "Green", "Red"] else [1, 2, 3]
        pipe.set(QgsMultiBandColorRenderer(None, *order))
    elif not _is_picture(provider):
        nuller = QgsRasterNuller()
        for band in range(1, provider.bandCount() + 1):
            nuller.setNoData(band, provider.userNoDataValues(band))
        pipe.insert(1, nuller)
    pipe.insert(pipe.size(), QgsRasterProjector())
    return pipe
