import cv2
import numpy as np
import pytest
from support import AFTER, BEFORE, Raster, layer, mapped, mask

SPOT = np.s_[30:50, 60:85]


def altered(change):
    raster = Raster.open(AFTER)
    raster.values[(slice(None), *SPOT)] = change(raster.values[(slice(None), *SPOT)].T).T
    return raster


def flagged(name, clear, hidden):
    raster = Raster.open(AFTER)
    raster.values[4] = clear
    raster.values[4][SPOT] = hidden
    return raster.but(names=(*raster.names[:4], name))


HIDDEN = {
    "scl cloud": lambda: flagged("SCL", 4, 9),
    "scl shadow": lambda: flagged("SCL", 4, 3),
    "scl snow": lambda: flagged("SCL", 4, 11),
    "qa_pixel cloud": lambda: flagged("QA_PIXEL", 21824, 22280),
    "qa_pixel shadow": lambda: flagged("QA_PIXEL", 21824, 23888),
    "udm": lambda: flagged("udm", 0, 2),
    "udm2": lambda: flagged("udm2", 1, 0),
    "unflagged cloud": lambda: altered(
        lambda v: v * (0.5, 0.5, 0.5, 0.5, 1) + (2500, 2400, 2300, 2500, 0)
    ),
    "unflagged thin cloud": lambda: altered(lambda v: v + np.array([400, 380, 350, 200, 0])),
    "unflagged shadow": lambda: altered(lambda v: v * (0.6, 0.4, 0.4, 0.2, 1)),
}


@pytest.mark.parametrize("case", HIDDEN)
def test_hidden_ground_is_buffered_reported_and_never_change(case, tmp_path, out):
    summary = mapped(out, BEFORE, HIDDEN[case]().save(tmp_path / AFTER.name))
    assert (mask(out, summary, "clearing")[SPOT] == 255).mean() > 0.95
    clearing = layer(summary, "clearing")
    assert 5.5 < clearing["obscured_hectares"] == clearing["not_assessed_hectares"] < 20
    assert layer(summary, "vegetation")["obscured_hectares"] == 0


def test_a_pale_shadow_is_as_dark_as_conifers_so_it_is_mapped_and_is_no_change(tmp_path, out):
    shaded = altered(lambda v: v * (0.7, 0.55, 0.55, 0.4, 1)).save(tmp_path / AFTER.name)
    clear = mask(tmp_path / "clear", mapped(tmp_path / "clear", BEFORE, AFTER), "clearing")
    cleared = mask(out, mapped(out, BEFORE, shaded), "clearing")
    gaps_and_rims = cv2.dilate((clear == 1).view("uint8"), np.ones((3, 3)))
    assert not ((cleared == 1) & (gaps_and_rims == 0))[SPOT].any()


def test_clear_ground_is_assessed(out):
    assert not any(entry["not_assessed_hectares"] for entry in mapped(out, BEFORE, AFTER)["layers"])


def test_all_cloud(data, out):
    (vegetation,) = mapped(out, data / "test/all_cloud_2022-07-06.tif")["layers"]
    assert vegetation["hectares"] == 0
    assert vegetation["obscured_hectares"] > 1450


def test_humid_air_is_not_cloud(data, out):
    """The product's own mask finds cloud over a thirtieth of this top-of-atmosphere scene."""
    (vegetation,) = mapped(out, data / "products/planetscope")["layers"]
    assert 0 < vegetation["obscured_hectares"] < vegetation["assessed_hectares"] / 2


def test_cloud_that_scl_misses(data, out):
    summary = mapped(out, BEFORE, data / "test/romania/images/2018-08-15.tif")
    assert layer(summary, "clearing")["hectares"] < 1
