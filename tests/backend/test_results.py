"""What a run writes, and what it must not depend on."""

import json

import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.warp
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AFTER, BEFORE, SAMPLE, Raster, layer, mapped, mask, picture, save_area

from coppice.backend.contract.jobs import Image
from coppice.backend.inference.engines.engine import Engine
from coppice.backend.models.catalogue import named


@pytest.fixture(scope="module")
def district(tmp_path_factory):
    """The sample mirrored out to several tiles, and mapped whole."""
    folder = tmp_path_factory.mktemp("district")
    images = []
    for path in (BEFORE, AFTER):
        raster = Raster.open(path)
        wide = np.pad(raster.values, ((0, 0), (0, 200), (0, 370)), "symmetric")
        images.append(raster.but(values=wide).save(folder / path.name))
    return images, folder / "out", mapped(folder / "out", *images, min_area=0.2, threads=1)


def test_layers_of_a_series(out):
    summary = mapped(out, *sorted(SAMPLE.glob("*.tif"), reverse=True))
    assert json.loads((out / "summary.json").read_text()) == json.loads(json.dumps(summary))
    dates = sorted(path.stem for path in SAMPLE.glob("*.tif"))
    for kind, width in {"vegetation": 1, "clearing": 2, "regrowth": 2}.items():
        expected = [dates[start : start + width] for start in range(5 - width)]
        assert [entry["dates"] for entry in summary["layers"] if entry["kind"] == kind] == expected
    assert summary["min_area_hectares"] <= 0.05
    assert not list(out.glob(".*"))


def test_polygons_rasters_and_summary_agree(district):
    _, out, summary = district
    assert layer(summary, "clearing")["patches"] > 20
    for entry in summary["layers"]:
        with rasterio.open(out / entry["path"]) as file:
            assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
            assert (file.nodata, file.dtypes) == (255, ("uint8",))
            assert (file.read(1) == 1).sum() / 100 == pytest.approx(entry["hectares"], rel=1e-5)
        meta, _, wkb, columns = pyogrio.raw.read(out / "patches.gpkg", layer=entry["patch_layer"])
        table = dict(zip(meta["fields"], columns, strict=True))
        assert table["hectares"].sum() == pytest.approx(entry["hectares"])
        np.testing.assert_allclose(
            shapely.area(shapely.from_wkb(wkb)) / 1e4, table["hectares"], 1e-5
        )
        # Later vegetation is what the account leaves, such as a tree standing in a gap.
        assert entry == summary["layers"][1] or (table["hectares"] > 0.199).all()
        assert ((table["confidence"] >= 0.5) & (table["confidence"] <= 1)).all()
        assert set(table["date_to"]) <= {entry["dates"][-1]}


def test_thread_count_changes_nothing(district, out):
    images, first, summary = district
    assert mapped(out, *images, min_area=0.2, threads=5)["layers"] == summary["layers"]
    for entry in summary["layers"]:
        np.testing.assert_array_equal(
            *(Raster.open(f / entry["confidence"]).values for f in (first, out))
        )


@settings(max_examples=8)
@given(st.integers(0, 460), st.integers(0, 290), st.integers(5, 120))
def test_a_stand_is_the_same_alone_as_in_its_district(district, tmp_path_factory, x, y, radius):
    images, whole, _ = district
    folder, grid = tmp_path_factory.mktemp("stand"), Raster.open(images[0])
    stand = shapely.Point(grid.transform @ (x, y)).buffer(10 * radius)
    area = save_area(folder / "stand.gpkg", [stand], grid.crs)
    for entry in mapped(folder / "out", *images, min_area=0.2, area=area)["layers"]:
        part = Raster.open(folder / "out" / entry["path"])
        left, top = map(round, ~grid.transform @ (part.transform @ (0, 0)))
        values = part.values[0]
        same = Raster.open(whole / entry["path"]).values[0, top:, left:][
            : len(values), : values.shape[1]
        ]
        assert (values != 255).any()
        assert (values == same)[values != 255].all()


def test_awkward_area_layer(tmp_path, out):
    grid = Raster.open(AFTER)

    def ring(*corners):
        xs, ys = rasterio.warp.transform(
            grid.crs, "EPSG:4326", *(grid.transform @ np.array(corners).T)
        )
        return shapely.Polygon(list(zip(xs, ys, [300] * len(xs), strict=True)))

    bow_tie = ring((0, 0), (40, 40), (40, 0), (0, 40))
    square, half_off = (
        ring((50, 50), (70, 50), (70, 70), (50, 70)),
        ring((90, 0), (110, 0), (110, 10), (90, 10)),
    )
    shapes = [
        bow_tie,
        shapely.MultiPolygon([square, half_off]),
        square,
        None,
        shapely.Point(0, 0, 0),
    ]
    summary = mapped(out, AFTER, area=save_area(tmp_path / "area.gpkg", shapes, "EPSG:4326"))
    assert summary["area_hectares"] == pytest.approx(8 + 4 + 1, rel=0.03)


def test_area_with_no_crs_is_in_the_images_own(tmp_path, out):
    degrees = Raster.open(AFTER).warped("EPSG:4326")
    square = shapely.Point(degrees.transform @ (50, 40)).buffer(0.001, cap_style="square")
    pyogrio.raw.write(tmp_path / "a.fgb", shapely.to_wkb([square]), [], [], geometry_type="Polygon")
    summary = mapped(out, degrees.save(tmp_path / "a.tif"), area=str(tmp_path / "a.fgb"))
    assert summary["area_hectares"] == pytest.approx(3.45, rel=0.08)


def test_the_layers_agree(out):
    summary = mapped(out, BEFORE, AFTER, min_area=0)
    before, after = (Raster.open(out / entry["path"]).values[0] for entry in summary["layers"][:2])
    cleared = mask(out, summary, "clearing") == 1
    assert cleared.any()
    assert (before[cleared] == 1).all()
    assert (after[cleared] == 0).all()


def test_a_quick_gain_is_green_up_and_a_slow_one_regrowth(tmp_path, clean_hectares):
    for year, kind in {"2019": "green_up", "2024": "regrowth"}.items():
        summary = mapped(
            tmp_path / year, Image(str(AFTER), date="2018"), Image(str(BEFORE), date=year)
        )
        gains = {
            e["kind"]: e["hectares"]
            for e in summary["layers"]
            if e["kind"] in ("green_up", "regrowth")
        }
        assert gains.pop(kind) == pytest.approx(clean_hectares, rel=0.02)
        assert not any(gains.values())


def test_an_image_has_not_changed_from_itself(out):
    summary = mapped(out, AFTER, AFTER)
    assert [entry["hectares"] for entry in summary["layers"][2:]] in ([0, 0], [0, 0, 0])


def test_tiles_leave_no_seams(tmp_path, out):
    raster = picture(896, 896)
    summary = mapped(out, raster.save(tmp_path / "a.tif"))
    tiled = Raster.open(out / summary["layers"][0]["confidence"]).values[0]
    image = np.pad(raster.values / np.float32(255), ((0, 0), (64, 64), (64, 64)))
    in_one_piece = 100 * Engine(named("aerial")).encode(image).vegetation[64:-64, 64:-64]
    assert np.abs(tiled - in_one_piece)[504:520].mean() < 3
