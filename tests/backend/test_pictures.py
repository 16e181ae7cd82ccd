"""Aerial pictures read the same in any depth, container or border."""

import numpy as np
import pytest
import rasterio
import rasterio.shutil
from affine import Affine
from rasterio.control import GroundControlPoint
from support import AFTER, Raster, layer, mapped, mask, picture, refusal

from coppice.backend.contract.jobs import Image
from coppice.backend.imagery.grid import common_grid
from coppice.backend.imagery.reader import Reader
from coppice.backend.imagery.scenes import gather
from coppice.backend.imagery.sources import open_image
from coppice.backend.io.datasets import reading

RGB = ("red", "green", "blue")
CLEAN = picture()
HECTARES = 200 * 260 * 0.25 / 10_000


def read(path):
    with reading():
        (scene,) = gather([open_image(Image(str(path)), None)])
        grid = common_grid([scene], 0.5)
        pixels = Reader(scene, grid, RGB).read(grid.window)
    return np.stack([pixels.bands[role] for role in RGB]) * 255, pixels.present


def with_fourth(raster, band):
    return raster.but(values=np.concatenate([raster.values, band[None].astype("uint8")]))


@pytest.mark.parametrize(
    ("white", "dtype"),
    [(4095, "uint16"), (65535, "uint16"), (255, "int16"), (1, "float32"), (255, "float32")],
)
def test_depth(white, dtype, tmp_path):
    deep = CLEAN.but(values=(CLEAN.values / 255 * white + 1e-4).astype(dtype))
    np.testing.assert_allclose(read(deep.save(tmp_path / "a.tif"))[0], CLEAN.values, atol=1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.gpkg", {"driver": "GPKG", "tile_format": "PNG"}),
        ("a.png", {"driver": "PNG", "worldfile": "yes"}),
        ("a.jpg", {"driver": "JPEG", "worldfile": "yes", "quality": 100}),
    ],
)
def test_container(name, options, tmp_path, out):
    rasterio.shutil.copy(CLEAN.save(tmp_path / "source.tif"), tmp_path / name, **options)
    (tmp_path / f"{name}.aux.xml").unlink(missing_ok=True)
    values, present = read(tmp_path / name)
    assert present.all()
    assert np.abs(values - CLEAN.values).mean() < 1.5
    assert mapped(out, tmp_path / name)["area_hectares"] == pytest.approx(HECTARES, rel=2e-3)


def test_palette(tmp_path):
    codes = CLEAN.values[:1]
    with rasterio.open(CLEAN.but(values=codes).save(tmp_path / "a.tif"), "r+") as file:
        file.write_colormap(1, {code: (code // 2, code, 9, 255) for code in range(256)})
    np.testing.assert_allclose(read(tmp_path / "a.tif")[0][1], codes[0], atol=0.01)


def test_ground_control_points(tmp_path, out):
    corners = [(0, 0), (0, 260), (200, 0), (200, 260)]
    points = [GroundControlPoint(r, c, *(CLEAN.transform @ (c, r))) for r, c in corners]
    path = CLEAN.but(transform=None).save(tmp_path / "a.tif", gcps=points)
    assert mapped(out, path)["area_hectares"] == pytest.approx(HECTARES, rel=0.01)


def test_real_alpha_hides_but_nir_tagged_alpha_does_not(tmp_path):
    colours = (*RGB, "alpha")
    alpha = np.full((200, 260), 255)
    alpha[50:70, 50:90] = 0
    hidden = with_fourth(CLEAN, alpha).save(tmp_path / "a.tif", colours=colours)
    assert (read(hidden)[1] == (alpha > 0)).all()
    nir = np.where(alpha, CLEAN.values[1], 0)
    assert read(with_fourth(CLEAN, nir).save(tmp_path / "b.tif", colours=colours))[1].all()


@pytest.mark.parametrize("value", [0, 255])
def test_undeclared_border_is_not_assessed_but_a_roof_or_shadow_is(value, tmp_path, out):
    values = CLEAN.values.copy()
    values[:, 80:110, 80:120] = value
    summary = mapped(out, CLEAN.but(values=values).bordered(value).save(tmp_path / "a.tif"))
    assert layer(summary, "vegetation")["assessed_hectares"] == pytest.approx(HECTARES, rel=0.02)
    assert (mask(out, summary, "vegetation")[110:140, 110:150] != 255).all()


def test_finer_pixels_are_averaged(tmp_path):
    fine = Raster(
        CLEAN.values.repeat(5, 1).repeat(5, 2), transform=CLEAN.transform @ Affine.scale(0.2)
    )
    np.testing.assert_allclose(read(fine.save(tmp_path / "a.tif"))[0], CLEAN.values, atol=0.01)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 700), (700, 3)])
def test_tiny_and_thin(rows, columns, tmp_path, out):
    summary = mapped(out, picture(rows, columns).save(tmp_path / "a.tif"))
    assert mask(out, summary, "vegetation").shape == (rows, columns)
    assert layer(summary, "vegetation")["not_assessed_hectares"] == 0


def test_400_000_pixels_wide(tmp_path, out):
    path = tmp_path / "wide.tif"
    place = {"crs": CLEAN.crs, "transform": CLEAN.transform @ Affine.translation(-200_000, 0)}
    with rasterio.open(path, "w", "GTiff", 400_000, 8, 3, dtype="uint8", **place) as file:
        file.write(CLEAN.values[:, :8], window=((0, 8), (399_740, 400_000)))
    summary = mapped(out, path)
    assert summary["area_hectares"] == pytest.approx(80, rel=2e-3)
    assert (mask(out, summary, "vegetation")[:, 399_742:] != 255).all()


def test_undated_sheets_that_adjoin_are_one_date(tmp_path, out):
    halves = [
        CLEAN.crop(*box).save(tmp_path / f"{n}.tif")
        for n, box in enumerate([(0, 0, 130, 200), (130, 0, 260, 200)])
    ]
    whole = mapped(tmp_path / "whole", CLEAN.save(tmp_path / "whole.tif"))
    joined = mapped(out, *halves)
    assert len(joined["layers"]) == 1
    confidences = (
        Raster.open(folder / summary["layers"][0]["confidence"]).values
        for folder, summary in ((tmp_path / "whole", whole), (out, joined))
    )
    np.testing.assert_array_equal(*confidences)


def test_an_earlier_result_inside_the_folder_is_not_imagery(tmp_path):
    CLEAN.save(tmp_path / "a.tif")
    first, second = (mapped(tmp_path / name, tmp_path)["layers"] for name in ("first", "second"))
    assert first == second


def test_colour_infrared_is_asked_about_then_mapped(tmp_path, out):
    infrared = Raster(
        (Raster.open(AFTER).values[[3, 2, 1]] / [[[25]], [[8]], [[8]]]).clip(0, 255).astype("uint8")
    )
    path = infrared.save(tmp_path / "a.tif")
    assert refusal(out, path) == "band_order_unknown"
    assert (
        mapped(out, Image(str(path), bands="nir,red,green"))["images"][0]["bands"]
        == "nir,red,green"
    )
