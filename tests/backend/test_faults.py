"""Each fault gets its own message, and leaves nothing behind."""

import json
import resource
import shutil
import signal
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import onnx
import pytest
import rasterio
import rasterio.shutil
import shapely
from affine import Affine
from support import AFTER, BEFORE, Raster, command, mapped, picture, refusal, save_area

from coppice.backend.contract.jobs import Image
from coppice.backend.models.catalogue import named
from coppice.backend.models.model import Model

SCENE = Raster.open(AFTER)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def truncated(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    return path


@pytest.mark.parametrize(
    ("expected", "raster"),
    [
        ("too_few_bands", SCENE.bands(0)),
        ("missing_bands", SCENE.bands(0, 1, 2, names=("B02", "B03", "B04"))),
        ("band_order_unknown", SCENE.bands(1, 3, 0, 2)),
        ("no_resolution", SCENE.but(crs=None, transform=None)),
        ("no_crs", SCENE.warped("EPSG:4326").but(crs=None)),
        ("wrong_crs", SCENE.but(crs="EPSG:4326")),
        ("satellite_picture", picture().but(transform=Affine(10, 0, 5e5, 0, -10, 5e6))),
    ],
)
def test_unusable_image(expected, raster, tmp_path, out):
    assert refusal(out, raster.save(tmp_path / "a.tif")) == expected
    assert not out.exists()


@pytest.mark.parametrize("name", ["2019.tif", "undated.tif", "2018-07-02.tif"])
def test_no_overlap(name, tmp_path, out):
    elsewhere = SCENE.but(transform=SCENE.transform @ Affine.translation(500, 0))
    assert refusal(out, BEFORE, elsewhere.save(tmp_path / name)) == "no_overlap"


def test_images_from_opposite_sides_of_the_world(tmp_path, out):
    paths = [
        picture().but(crs=f"EPSG:326{zone}").save(tmp_path / f"20{zone}.tif") for zone in (20, 35)
    ]
    assert refusal(out, *paths) == "no_overlap"


def test_dates_that_cannot_be_compared(tmp_path, out):
    assert (
        refusal(out, BEFORE, SCENE.but(crs=None).save(tmp_path / "a.tif")) == "partly_georeferenced"
    )
    aerial = picture().but(crs=SCENE.crs, transform=SCENE.transform @ Affine.scale(0.05))
    assert refusal(out, BEFORE, aerial.save(tmp_path / "b.tif")) == "mixed_imagery"


def test_missing_and_damaged_files(tmp_path, out):
    assert refusal(out, tmp_path / "gone.tif") == "missing"
    assert refusal(out, tmp_path) == "no_rasters"
    source = picture(1500, 1500).save(tmp_path / "a.tif")
    for name, driver in {
        "a.jpg": "JPEG",
        "a.png": "PNG",
        "b.tif": "COG",
        "a.jp2": "JP2OpenJPEG",
    }.items():
        rasterio.shutil.copy(source, tmp_path / name, driver=driver)
        assert refusal(out, truncated(tmp_path / name)) == "unreadable", name
    rasterio.shutil.copy(source, tmp_path / "a.vrt", driver="VRT")
    source.unlink()
    assert refusal(out, tmp_path / "a.vrt") == "unreadable"
    assert not out.exists()


@pytest.mark.parametrize(
    ("expected", "image", "settings"),
    [
        ("bad_date", {"date": "01/02/2019"}, {}),
        ("bad_date", {"date": "2019-02-30"}, {}),
        ("unknown_band", {"bands": "blue,gren,red,nir"}, {}),
        ("repeated_band", {"bands": "red,green,red,nir"}, {}),
        ("too_many_bands", {"bands": "blue,green,red,nir,swir1,swir2"}, {}),
        ("wrong_crs", {"crs": "EPSG:0"}, {}),
        ("bad_setting", {}, {"min_area": -1}),
        ("bad_setting", {}, {"resolution": float("nan")}),
        ("unknown_model", {}, {"model": "best"}),
        ("model_needs_picture", {}, {"model": "aerial"}),
        ("no_cuda", {}, {"device": "cuda"}),
        ("needs_training_tier", {}, {"clouds": "omnicloudmask"}),
    ],
)
def test_wrong_setting(expected, image, settings, out):
    assert refusal(out, Image(str(AFTER), **image), **settings) == expected


def test_unusable_area(tmp_path, out):
    far = save_area(tmp_path / "far.gpkg", [shapely.box(0, 0, 9, 9)], SCENE.crs)
    points = save_area(tmp_path / "points.gpkg", [shapely.Point(0, 0)], SCENE.crs)
    assert refusal(out, AFTER, area=far) == "area_off_image"
    assert refusal(out, AFTER, area=points) == "area_has_no_polygons"
    assert refusal(out, AFTER, area=str(tmp_path / "gone.shp")) == "unreadable"


def test_too_large(tmp_path, out):
    place = {"crs": "EPSG:32635", "transform": picture().transform, "dtype": "uint8"}
    layout = {"tiled": True, "sparse_ok": True, "blockxsize": 1024, "blockysize": 1024}
    rasterio.open(tmp_path / "a.tif", "w", "GTiff", 400_000, 400_000, 3, **place, **layout).close()
    assert refusal(out, tmp_path / "a.tif") == "too_large"


def test_model_files(tmp_path, out):
    model, path = named("satellite"), tmp_path / "model.onnx"

    def copy():
        return onnx.load_model_from_string(model.graph.SerializeToString())

    Model(replace(model.card, name="mine"), copy()).save(path)
    assert mapped(tmp_path / "good", AFTER, model=str(path))["model"]["name"] == "mine"
    assert refusal(out, AFTER, model=str(truncated(path))) == "model_corrupt"

    graph = copy()
    onnx.helper.set_model_props(graph, {"coppice": json.dumps({**asdict(model.card), "format": 3})})
    onnx.save(graph, path)
    assert refusal(out, AFTER, model=str(path)) == "model_too_new"
    onnx.helper.set_model_props(graph, {})
    onnx.save(graph, path)
    assert refusal(out, AFTER, model=str(path)) == "model_has_no_card"

    onnx.save(copy(), path, save_as_external_data=True, location="weights", size_threshold=0)
    assert refusal(out, AFTER, model=str(path)) == "model_reaches_outside"


def test_earlier_results_are_replaced_only_on_request(out):
    mapped(out, BEFORE, AFTER)
    (out / "notes.txt").write_text("mine")
    earlier = contents(out)
    assert refusal(out, AFTER) == "results_exist"
    assert contents(out) == earlier
    mapped(out, AFTER, overwrite=True)
    assert len(contents(out)) == 5
    assert (out / "notes.txt").read_text() == "mine"


def test_a_users_file_of_the_same_name_is_kept(out):
    out.mkdir()
    (out / "patches.gpkg").write_text("mine")
    assert refusal(out, AFTER) == "results_exist"
    assert contents(out) == {"patches.gpkg": b"mine"}


def test_locked_output_keeps_the_earlier_result(out, monkeypatch):
    mapped(out, BEFORE, AFTER)
    earlier, rename = contents(out), Path.rename

    def rename_as_on_windows(path, target):
        if path == out / "patches.gpkg":
            raise PermissionError(13, "The file is in use by another process")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", rename_as_on_windows)
    assert refusal(out, AFTER, overwrite=True) == "output_locked"
    assert contents(out) == earlier


def test_folder_that_cannot_be_made():
    assert refusal(AFTER / "out", AFTER) == "cannot_write"


@pytest.mark.parametrize("most_bytes", [20_000, 55_000, 70_000])
def test_writes_that_fail_part_way(most_bytes, out):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    mapped(out, BEFORE)
    earlier = contents(out)
    result = command("map", BEFORE, AFTER, "--out", out, "--overwrite", preexec_fn=limit)
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("coppice: Results cannot be written")
    assert contents(out) == earlier


def test_full_disk(out, monkeypatch):
    usage = shutil.disk_usage(out.parent)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage._replace(free=0))
    assert refusal(out, AFTER) == "disk_full"
    assert not out.exists()


def test_image_with_no_data_at_all(tmp_path, out):
    summary = mapped(
        out, BEFORE, SCENE.but(values=np.zeros_like(SCENE.values)).save(tmp_path / AFTER.name)
    )
    alone = mapped(tmp_path / "alone", tmp_path / AFTER.name)
    assert alone["notices"][-1]["id"] == "nothing_assessed"
    assert [entry["assessed_hectares"] > 0 for entry in summary["layers"]] == [True] + [False] * 4
