"""Properties of tiling, the sieve and patches, on random masks."""

import cv2
import numpy as np
import rasterio.features
import shapely
from hypothesis import given
from hypothesis import strategies as st
from rasterio.windows import Window

from coppice.backend.imagery.windows import overlap, spread, within
from coppice.backend.inference.tiles import Tiling
from coppice.backend.survey.patches import stitch, trace
from coppice.backend.survey.sieve import sieve

sides = st.integers(1, 40)


@st.composite
def masks(draw):
    random = np.random.default_rng(draw(st.integers(0, 10_000)))
    return random.random((draw(sides), draw(sides))) < draw(st.floats(0.2, 0.9))


def blocks(mask, size):
    whole = Window(0, 0, *mask.shape[::-1])
    return Tiling(whole, size, 0).tiles(whole)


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
    whole = Window(0, 0, *mask.shape[::-1])

    def read(window):
        result, both = np.zeros((window.height, window.width), bool), overlap(window, whole)
        result[within(both, window)] = mask[both.toslices()]
        return result

    _, regions = cv2.connectedComponents(mask.astype("uint8"), connectivity=4)
    expected = mask & (np.bincount(regions.ravel())[regions] >= min_pixels)
    for block in blocks(mask, size):
        inside = np.ones((block.height, block.width), bool)
        assert (sieve(read, block, inside, min_pixels) == expected[block.toslices()]).all()


@given(masks(), st.integers(1, 17))
def test_patches_are_whole_valid_and_sum_to_the_raster(mask, size):
    confidence = np.random.default_rng(0).integers(50, 101, mask.shape)
    patches = list(
        stitch(
            trace(mask[b.toslices()].copy(), confidence[b.toslices()], b)
            for b in blocks(mask, size)
        )
    )
    assert len(patches) == cv2.connectedComponents(mask.astype("uint8"), connectivity=4)[0] - 1
    assert sum(patch.pixels for patch in patches) == mask.sum()
    for patch in patches:
        assert shapely.is_valid(patch.outline)
        assert patch.outline.area == patch.pixels
        covered = rasterio.features.rasterize([patch.outline], mask.shape) > 0
        assert mask[covered].all()
        assert confidence[covered].sum() == patch.confidence_sum
