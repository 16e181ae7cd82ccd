"""The Romanian pair, saved as users save imagery, gives the clean pair's cleared hectares."""

import json
import shutil
import zipfile

import numpy as np
import pytest
import rasterio.shutil
from affine import Affine
from support import AFTER, BEFORE, Raster, command, layer, mapped

from coppice.backend.contract.jobs import Image

NAMES = ("blue", "green", "red", "nir")
FEET = "+proj=tmerc +lon_0=25 +lat_0=45 +datum=WGS84 +units=us-ft"


def spectral(raster, names=NAMES):
    return raster.bands(0, 1, 2, 3, names=names)


def scaled(raster, scale=1.0, offset=0.0, dtype="uint16", names=NAMES):
    values = raster.values[:4] * scale + offset
    return raster.but(
        values=(values if dtype == "float32" else values.round()).astype(dtype), names=names
    )


def top_of_atmosphere(raster):
    air = np.array([580, 330, 170, 70])[:, None, None]
    return scaled(raster, np.array([0.80, 0.83, 0.89, 0.92])[:, None, None], air)


def rotated(raster):
    centre = raster.transform @ Affine.translation(50, 50)
    return raster.warped(
        raster.crs, centre @ Affine.rotation(30) @ Affine.translation(-70, -70), (140, 140)
    )


def moved(raster, columns, rows):
    return raster.but(transform=raster.transform @ Affine.translation(columns, rows))


def across_the_antimeridian(raster):
    there = raster.but(
        crs="+proj=laea +lon_0=180 +lat_0=-17", transform=Affine(10, 0, -500, 0, -10, 500)
    )
    fiji = there.warped(
        "+proj=longlat +datum=WGS84 +lon_wrap=180",
        Affine(9e-5, 0, 179.995, 0, -9e-5, -16.995),
        (112, 112),
    )
    return fiji.but(crs="EPSG:4326")


def in_band_files(raster, path):
    for index, name in enumerate(raster.names):
        raster.bands(index).save(path.with_suffix("") / f"T35TLL_{path.stem}_{name}_10m.tif")
    return path.with_suffix("")


def in_sheets(raster, path):
    for name, box in {"nw": (0, 0, 55, 50), "ne": (50, 0, 100, 50), "s": (0, 50, 100, 100)}.items():
        raster.crop(*box).save(path.with_suffix("") / f"{name}.tif")
    return path.with_suffix("")


def zipped(raster, path):
    with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(raster.save(path), path.name)
    return path.with_suffix(".zip")


def copied(raster, path, suffix, driver, **options):
    rasterio.shutil.copy(raster.save(path), path.with_suffix(suffix), driver=driver, **options)
    return path.with_suffix(suffix)


def png(raster, path):
    return copied(spectral(raster, None), path, ".png", "PNG", worldfile="yes")


PIXELS = {
    "float": lambda r: scaled(r, 1e-4, dtype="float32"),
    "8-bit": lambda r: scaled(r, 255e-4, dtype="uint8"),
    "12-bit": lambda r: scaled(r, 4095e-4),
    "percent": lambda r: scaled(r, 1e-2, dtype="float32"),
    "signed": lambda r: scaled(r, dtype="int16").but(nodata=-9999).bordered(-9999),
    "offset": lambda r: scaled(r, offset=1000),
    "float with offset": lambda r: scaled(r, 1e-4, 0.1, "float32"),
    "landsat numbers": lambda r: scaled(
        r, 1e-4 / 2.75e-5, 0.2 / 2.75e-5, names=("SR_B2", "SR_B3", "SR_B4", "SR_B5")
    ),
    "shuffled": lambda r: r.bands(4, 3, 2, 0, 1, names=("SCL", "NIR", "Red", "Blue", "Green")),
    "short names": lambda r: spectral(r, ("B2", "B3", "B4", "B8")),
    "unnamed": lambda r: spectral(r, None),
    "unnamed with scl": lambda r: r.but(names=None),
    "unnamed red first": lambda r: r.bands(2, 1, 0, 3),
    "nan border": lambda r: scaled(r, 1e-4, dtype="float32").but(nodata=None).bordered(np.nan),
    "black border": lambda r: r.but(nodata=None).bordered(0),
    "black border and offset": lambda r: scaled(r, offset=1000).but(nodata=None).bordered(0),
    "white border": lambda r: spectral(r).but(nodata=None).bordered(65535),
    "top of atmosphere": top_of_atmosphere,
    "haze": lambda r: scaled(r, offset=np.array([500, 300, 180, 60])[:, None, None]),
    "degrees": lambda r: r.warped("EPSG:4326"),
    "web mercator": lambda r: r.warped("EPSG:3857"),
    "feet": lambda r: r.warped(FEET),
    "rotated": rotated,
    "south up": lambda r: r.but(
        values=r.values[:, ::-1], transform=r.transform @ Affine(1, 0, 0, 0, -1, 100)
    ),
    "antimeridian": across_the_antimeridian,
}
ON_ONE_DATE = {
    **{
        name: PIXELS[name]
        for name in ("offset", "top of atmosphere", "haze", "degrees", "web mercator", "float")
    },
    "finer pixels": lambda r: r.warped(r.crs, r.transform @ Affine.scale(0.5), (200, 200)),
    "wider extent": lambda r: r.bordered(0),
    "out of register": lambda r: moved(r, 2, -1),
}
FILES = {
    "cog": lambda r, path: copied(r, path, ".cog.tif", "COG"),
    "vrt": lambda r, path: copied(r, path, ".vrt", "VRT"),
    "jpeg 2000": lambda r, path: copied(
        r, path, ".jp2", "JP2OpenJPEG", reversible="yes", quality=100
    ),
    "png and world file": png,
    "stated offset": lambda r, path: scaled(r, offset=1000).save(path, scale=1e-4, offset=-0.1),
    "wrongly stated offset": lambda r, path: spectral(r).save(path, scale=1e-4, offset=-0.1),
    "bytes with a scale": lambda r, path: scaled(r, 1 / 28, dtype="uint8").save(path, scale=0.0028),
    "nir tagged alpha": lambda r, path: r.bands(2, 1, 0, 3).save(
        path, colours=("red", "green", "blue", "alpha")
    ),
    "zipped": zipped,
    "one file a band": in_band_files,
    "folder of sheets": in_sheets,
    "awkward path": lambda r, path: r.save(
        path.parent / "Wäld 森林 'a' \"b\" {c} [d] %e!" / path.name
    ),
}


def cleared(summary, form=None):
    # Haze that adds light and dims none is corrected a little too far.
    return pytest.approx(
        layer(summary, "clearing")["hectares"], rel=0.07 if form == "haze" else 0.05
    )


@pytest.mark.parametrize("form", PIXELS)
def test_both_dates(form, tmp_path, out, clean_hectares):
    images = [
        PIXELS[form](Raster.open(path)).save(tmp_path / path.name) for path in (BEFORE, AFTER)
    ]
    assert clean_hectares == cleared(mapped(out, *images), form)


@pytest.mark.parametrize("form", ON_ONE_DATE)
@pytest.mark.parametrize("which", [BEFORE, AFTER], ids=["before", "after"])
def test_one_date(form, which, tmp_path, out, clean_hectares):
    altered = ON_ONE_DATE[form](Raster.open(which)).save(tmp_path / which.name)
    assert clean_hectares == cleared(mapped(out, altered, *{BEFORE, AFTER} - {which}), form)


@pytest.mark.parametrize("form", FILES)
def test_file(form, tmp_path, out, clean_hectares):
    images = [FILES[form](Raster.open(path), tmp_path / path.name) for path in (AFTER, BEFORE)]
    assert clean_hectares == cleared(mapped(out, *images))


def test_sheets_given_one_by_one(tmp_path, out, clean_hectares):
    folders = [in_sheets(Raster.open(path), tmp_path / path.name) for path in (BEFORE, AFTER)]
    summary = mapped(out, *(sheet for folder in folders for sheet in folder.iterdir()))
    assert [len(image["sources"]) for image in summary["images"]] == [3, 3]
    assert clean_hectares == cleared(summary)


def test_no_georeference(tmp_path, out, clean_hectares):
    bare = [
        Raster.open(p).but(crs=None, transform=None).save(tmp_path / p.name)
        for p in (BEFORE, AFTER)
    ]
    assert clean_hectares == cleared(mapped(out, *bare, resolution=10))


def test_what_the_user_set_on_the_layer(tmp_path, out, clean_hectares):
    images = []
    for number, path in enumerate((BEFORE, AFTER)):
        wrong = Raster.open(path).bands(3, 0, 2, 1).but(crs="EPSG:3857", nodata=None).bordered(777)
        source = str(wrong.save(tmp_path / f"{'ba'[number]}.tif"))
        images.append(Image(source, None, path.stem, "nir, B2, Red, green", "EPSG:3035", 777))
    summary = mapped(out, *reversed(images))
    assert clean_hectares == cleared(summary)
    assert layer(summary, "vegetation")["assessed_hectares"] == pytest.approx(100, rel=1e-3)


def test_url_and_its_credentials(tmp_path, out, server, clean_hectares):
    for path in (BEFORE, AFTER):
        shutil.copy(path, tmp_path)
    urls = [f"http://ann:hunter2@{server}/{p.name}?sv=1&sig=hunter2" for p in (BEFORE, AFTER)]
    done = command("map", *urls, "--out", out)
    assert clean_hectares == cleared(json.loads((out / "summary.json").read_text()))
    failed = command("map", urls[0].replace("2018", "1999"), "--out", tmp_path / "other")
    assert failed.returncode == 2
    assert "hunter2" not in done.stdout + done.stderr + failed.stderr
    assert not [path for path in out.iterdir() if b"hunter2" in path.read_bytes()]


@pytest.mark.parametrize("shift", [(2, -1), (-3.5, 1.3), (0.6, 5)])
def test_shift_is_measured_to_under_half_a_pixel(shift, tmp_path, out):
    own = mapped(tmp_path / "clean", BEFORE, AFTER)["images"][1]["shift_pixels"]
    summary = mapped(out, BEFORE, moved(Raster.open(AFTER), *shift).save(tmp_path / AFTER.name))
    assert np.hypot(*(np.subtract(summary["images"][1]["shift_pixels"], own) - shift)) < 0.3
    assert "aligned" in [notice["id"] for notice in summary["notices"]]
