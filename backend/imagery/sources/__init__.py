"""Whatever a user points at, as one or more sheets.

A kind of source is a class with the one method of `ImagerySource`, and a line in `source_of`.
"""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from ...contract.errors import CoppiceError
from ...contract.jobs import Image
from ...contract.messages import redact
from ...io.dates import typed_date
from ..scenes import Sheet
from .files import RasterFile
from .folders import Folder, RasterFolder, is_folder
from .products import Products
from .protocol import ImagerySource as ImagerySource
from .protocol import Query as Query

# A URL, a GDAL file system such as /vsizip/, or a driver's prefix such as GPKG:
_NOT_A_PATH = re.compile(r"^(/vsi|\w\w+:)")


def open_image(image: Image, resolution: float | None, query: Query | None = None) -> list[Sheet]:
    """The image's sheets. `resolution` is for those with no georeference, in metres a pixel."""
    image = replace(image, name=image.name and redact(image.name))
    sheets = source_of(image, resolution).search(query or Query())
    if not image.date:
        return sheets
    date = typed_date(image.date)
    return [replace(sheet, date=date) for sheet in sheets]


def source_of(image: Image, resolution: float | None) -> ImagerySource:
    """Tells what kind of source the image is."""
    if _NOT_A_PATH.match(image.source):
        return RasterFile(image.source, image, resolution)
    path = Path(image.source).absolute()
    if not path.exists():
        raise CoppiceError("missing", path=image.source)
    if is_folder(path):
        folder = Folder.at(path)
        return Products.inside(folder, image, resolution) or RasterFolder(folder, image, resolution)
    return Products.around(path, image, resolution) or RasterFile(str(path), image, resolution)
