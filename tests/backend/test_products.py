import shutil
import tarfile

import numpy as np
import pytest
import rasterio
from support import layer, mapped, refusal

from coppice.backend.contract.jobs import Image
from coppice.backend.imagery.bands import SPECTRAL
from coppice.backend.imagery.grid import common_grid
from coppice.backend.imagery.reader import Reader
from coppice.backend.imagery.scenes import gather
from coppice.backend.imagery.sources import open_image
from coppice.backend.io.datasets import reading

LANDSAT = 2.75e-5, -0.2
# Date, quality band, and NIR's file, index, scale and offset, from each publisher's metadata.
PRODUCTS = {
    "LC08*": ("2021-05-03", "qa_pixel", "SR_B5.TIF", 1, *LANDSAT),
    "LE07*": ("2021-03-31", "qa_pixel", "SR_B4.TIF", 1, *LANDSAT),
    "LT05*": ("1998-03-08", "qa_pixel", "SR_B4.TIF", 1, *LANDSAT),
    "LT05*/*MTL.txt": ("1998-03-08", "qa_pixel", "SR_B4.TIF", 1, *LANDSAT),
    "*.zip": ("2021-07-13", None, "B08.jp2", 1, 1e-4, 0),
    "*.SAFE": ("2022-10-05", "scl", "B8A_60m.jp2", 1, 1e-4, -0.1),
    "planetscope": ("2017-08-31", "udm", "AnalyticMS.tif", 4, 3.22221688359e-05, 0),
    "planetscope/*MS.tif": ("2017-08-31", "udm", "AnalyticMS.tif", 4, 3.22221688359e-05, 0),
}


@pytest.mark.parametrize("pattern", PRODUCTS)
def test_bands_date_and_reflectance(pattern, data):
    date, quality, nir_file, index, scale, offset = PRODUCTS[pattern]
    with reading():
        (sheet,) = open_image(Image(str(next((data / "products").glob(pattern)))), None)
        grid = common_grid(scenes := gather([[sheet]]), 3)
        pixels = Reader(scenes[0], grid, SPECTRAL[:4]).read(grid.window)
    assert sheet.date == date
    assert set(sheet.bands) - set(SPECTRAL) == {quality} - {None}
    assert sheet.bands["nir"].path.endswith(nir_file)
    with rasterio.open(sheet.bands["nir"].path) as file:
        stored = file.read(index)
    expected = np.median(stored[stored > 0]) * scale + offset
    assert np.median(pixels.bands["nir"][pixels.present]) == pytest.approx(
        expected, rel=0.05, abs=0.003
    )


def test_landsat_as_a_tar_or_without_metadata(data, tmp_path):
    product = next((data / "products").glob("LE07*"))
    with tarfile.open(tmp_path / "bundle.tar", "w") as bundle:
        for path in product.iterdir():
            bundle.add(path, path.name)
    bare = shutil.copytree(product, tmp_path / "bare", ignore=shutil.ignore_patterns("*MTL*"))
    sources = product, tmp_path / "bundle.tar", bare
    first, *others = (
        layer(mapped(tmp_path / f"out{n}", s), "vegetation") for n, s in enumerate(sources)
    )
    assert first["obscured_hectares"] > 0
    assert others == [first, first]


def test_product_without_its_images(data, tmp_path, out):
    shutil.copy(next((data / "products").glob("*.SAFE/MTD_MSIL2A.xml")), tmp_path)
    assert refusal(out, tmp_path) == "product_incomplete"
