"""Properties of tiling, the sieve and patches, on random masks."""

import pickle
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pyogrio
import pytest
import rasterio
import rasterio.features
import shapely
from affine import Affine
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.windows import Window
from support import Raster

from coppice.backend.change.history import DATE_BITS
from coppice.backend.change.periods import LayerPlan
from coppice.backend.imagery.area import Area
from coppice.backend.imagery.grid import Grid
from coppice.backend.imagery.windows import box, overlap, spread, within
from coppice.backend.inference.tiles import Tiling
from coppice.backend.outputs import geopackage, patches
from coppice.backend.outputs.geotiff import cloud_optimized
from coppice.backend.outputs.layers import LayerWriter
from coppice.backend.outputs.sieve import sieve

DATES = ["2018", "2019", "2020", "2021"]
sides = st.integers(1, 40)


@st.composite
def masks(draw):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    return random.random((draw(sides), draw(sides))) < draw(st.floats(0.2, 0.9))


def blocks(mask, size):
    whole = Window(0, 0, *mask.shape[::-1])
    return Tiling(whole, size, 0).tiles(whole)


def read_plane(planes, plane, window):
    result = np.zeros((window.height, window.width), planes[plane].dtype)
    both = overlap(window, Window(0, 0, *planes[plane].shape[::-1]))
    result[within(both, window)] = planes[plane][both.toslices()]
    return result


def large_patches(mask, min_pixels):
    _, regions = cv2.connectedComponents(mask.astype("uint8"), connectivity=4)
    return mask & (np.bincount(regions.ravel())[regions] >= min_pixels)


def planes_of(mask):
    """Its confidence, and the date on which each pixel last stood, which changes in blotches."""
    random = np.random.default_rng(0)
    sure = random.integers(50, 101, mask.shape)
    rest = random.choice([0, 49, 253, 254, 255], mask.shape)
    dates = random.integers(0, 3, (8, 8)).repeat(5, 0).repeat(5, 1)
    return np.array([np.where(mask, sure, rest), dates[: len(mask), : mask.shape[1]]], "uint8")


def as_on_a_cluster(function, items):
    for item in items:
        yield pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(item)))


def write(folder, confidences, dates, size, min_pixels=1, area=None):
    """The layers and the account of a series, from each period's planes. A pixel is a hectare."""
    periods = len(dates)
    grid = Grid(None, Affine(2, 0, 100, 0, -2, 300), *dates[0].shape[::-1], 10_000)
    area = area or Area(grid.window)
    layers = [LayerPlan("vegetation", n, (DATES[n],), f"v{n}") for n in range(periods + 1)]
    for kind in ("clearing", "regrowth"):
        layers += [LayerPlan(kind, n, DATES[n : n + 2], f"{kind}{n}") for n in range(periods)]
    date_bytes = [(plane >> 8 * byte).astype("uint8") for plane in 2 * dates for byte in range(3)]
    touched = list(filter(area.touches, blocks(dates[0], size)))
    writer = LayerWriter(Path(folder), grid, area, touched, min_pixels, as_on_a_cluster, DATES)
    read = partial(read_plane, [*confidences, *date_bytes])
    return grid, *writer.write(layers, read, lambda done: None)


def written_layer(planes, size, min_pixels=1, area=None):
    """The entry of a clearing in forest, its rows with outlines in pixels, and its rasters."""
    forest = np.full_like(planes[0], 90)
    confidences = [forest, np.maximum(planes[0], 90), planes[0], 0 * forest]
    dates = [planes[1].astype("int32") << DATE_BITS | 3]
    with tempfile.TemporaryDirectory() as folder:
        grid, (*_, entry, _), _ = write(folder, confidences, dates, size, min_pixels, area)
        _, _, wkb, columns = pyogrio.raw.read(Path(folder, "patches.gpkg"), layer="clearing0")
        rasters = {}
        for name in ("path", "confidence"):
            with rasterio.open(Path(folder, getattr(entry, name))) as file:
                rasters[name] = file.read(1)
    rows = zip(map(grid.to_pixels, shapely.from_wkb(wkb)), *columns[3:6], strict=True)
    return entry, sorted(rows, key=lambda row: row[0].wkb), rasters


@given(sides, sides, st.integers(1, 17), st.integers(0, 9))
def test_tiles_cover_the_image_once_and_sit_inside_their_context(width, height, core, margin):
    tiling, covered = Tiling(Window(0, 0, width, height), core, margin), np.zeros((height, width))
    for tile in tiling.tiles(tiling.extent):
        covered[tile.toslices()] += 1
        context = tiling.context(tile)
        assert overlap(tile, context) == tile
        assert context.width % 32 == context.height % 32 == 0
    assert (covered == 1).all()


@given(st.integers(1, 900), st.integers(1, 900), st.integers(1, 5))
def test_sample_windows_are_bounded_and_apart(width, height, count):
    covered = np.zeros((height, width))
    windows = spread(width, height, 128, count)
    for window in windows:
        covered[window.toslices()] += 1
    assert covered.max() == 1
    assert covered.sum() == sum(w.width * w.height for w in windows) <= (128 * count) ** 2


@given(masks(), st.integers(1, 17), st.integers(1, 200))
def test_sieve_does_not_depend_on_the_block_size(mask, size, min_pixels):
    read, expected = partial(read_plane, [mask], 0), large_patches(mask, min_pixels)
    for block in blocks(mask, size):
        inside = np.ones((block.height, block.width), bool)
        assert (sieve(read, block, inside, min_pixels) == expected[block.toslices()]).all()


@settings(max_examples=40)
@given(masks(), st.integers(3, 41), st.integers(1, 12), st.none() | st.integers(2, 25))
def test_patches_are_those_that_gdal_traces_from_the_sieved_mask(mask, size, min_pixels, radius):
    planes, area = planes_of(mask), Area(Window(0, 0, *mask.shape[::-1]))
    if radius:
        ring = shapely.Point(0, 0).buffer(radius + 9) - shapely.Point(0, 0).buffer(radius)
        area = Area(area.window, shapely.STRtree([ring, shapely.box(0, 0, 1, 1)]))
    entry, rows, written = written_layer(planes, size, min_pixels, area)

    inside = area.mask(area.window)
    expected = large_patches(mask, min_pixels) & inside
    assessed = inside & (planes[0] < 253)
    assert (written["path"] == np.where(assessed, expected, 255)).all()
    assert (written["confidence"] == np.where(assessed, planes[0], 255)).all()
    assert (entry.hectares, entry.assessed_hectares) == (expected.sum(), assessed.sum())
    traced = rasterio.features.shapes(planes[1], expected)
    outlines = sorted(shapely.geometry.shape(shape).normalize().wkb for shape, _ in traced)
    assert sorted(row[0].normalize().wkb for row in rows) == outlines
    assert entry.patches == len(rows)
    covering = rasterio.features.rasterize(
        [(row[0], number) for number, row in enumerate(rows, 1)] or [(box(area.window), 0)],
        mask.shape,
    )
    for number, (outline, hectares, confidence, last_seen) in enumerate(rows, 1):
        assert outline.is_valid
        assert outline.area == hectares
        assert confidence == np.round(planes[0][covering == number].mean() / 100, 3)
        assert {last_seen} == {DATES[date] for date in planes[1][covering == number]}


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(5, 30), st.integers(1, 9))
def test_the_account_balances_pixel_for_pixel_after_the_minimum_area(seed, size, min_pixels):
    random, shape = np.random.default_rng(seed), (24, 24)
    wooded = [random.random(shape) < 0.6]
    for _ in range(3):
        wooded.append(wooded[-1] ^ (random.random(shape) < 0.55))
    wooded = np.array(wooded)
    hidden = (random.random((4, 4, 4)) < 0.2).repeat(6, 1).repeat(6, 2)
    compared = ~hidden[1:] & np.logical_or.accumulate(~hidden[:-1])
    changes = [wooded[:-1] & ~wooded[1:], ~wooded[:-1] & wooded[1:]]
    planes = [
        np.where(hidden, 254, 90 * wooded),
        *(np.where(compared, 90 * c, 254) for c in changes),
    ]
    confidences = list(np.concatenate(planes).astype("uint8"))
    with tempfile.TemporaryDirectory() as folder:
        dates = [np.ones(shape, "int32")] * 3
        _, layers, account = write(folder, confidences, dates, size, min_pixels)
        masks = np.array([Raster.open(Path(folder, layer.path)).values[0] for layer in layers], int)
    vegetation, lost, gained = masks[:4], masks[4:7], masks[7:]

    last_seen = vegetation[0]
    for period, closing in enumerate(vegetation[1:]):
        expected = last_seen - lost[period] + gained[period]
        assert (closing == expected)[compared[period]].all()
        last_seen = np.where(closing == 255, last_seen, closing)
    for row in (account.whole, *account.periods):
        assert row.opening - row.clearing + row.regrowth == row.closing
    assert [row.assessed for row in account.periods] == compared.sum((1, 2)).tolist()


@settings(max_examples=15)
@given(masks(), st.integers(3, 17), st.integers(4, 15), st.integers(4, 200))
def test_only_a_long_outline_is_cut_and_always_alike(mask, size, cell, longest):
    planes = planes_of(mask)
    entry, whole, _ = written_layer(planes, 40)
    with (
        patch.multiple(patches, CELL=cell, LONGEST_OUTLINE=longest, _BATCH_EDGES=100),
        patch.object(geopackage, "_BATCH_BYTES", 10_000),
    ):
        (cut_entry, cut, _), (_, again, _) = (written_layer(planes, s) for s in (size, 40))
    assert cut_entry == entry
    assert cut == again
    assert sum(part[1] for part in cut) == mask.sum()
    for outline, hectares, *values in whole:
        parts = [part for part in cut if outline.contains(part[0])]
        assert sum(part[1] for part in parts) == hectares
        assert outline.length > longest or [part[0] for part in parts] == [outline]
        for part, part_hectares, *part_values in parts:
            assert part.is_valid
            assert (part.area, part_values) == (part_hectares, values)
            left, top, right, bottom = np.subtract(part.bounds, (0, 0, 1, 1)) // cell
            assert outline.length <= longest or (left, top) == (right, bottom)


@pytest.mark.parametrize(("width", "overviews"), [(512, []), (513, [2]), (2048, [2, 4])])
def test_a_geotiff_holds_its_windows_and_overviews_down_to_one_tile(tmp_path, width, overviews):
    grid = Grid(rasterio.CRS.from_epsg(32635), Affine.scale(2, -2), width, 300, 4)
    values = np.random.default_rng(0).integers(0, 101, (300, width), "uint8")
    with cloud_optimized(tmp_path / "map.tif", grid, grid.window) as write:
        for block in blocks(values[:, :400], 50):
            write(block, values[block.toslices()])
    values[:, 400:] = 255
    with rasterio.open(tmp_path / "map.tif") as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert (file.crs, file.transform, file.overviews(1)) == (
            grid.crs,
            grid.transform,
            overviews,
        )
        assert (file.read(1) == values).all()
        assert (file.read(1, out_shape=(1, 8))[0, [0, -1]] == 255).tolist() == [False, True]
