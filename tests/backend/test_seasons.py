"""Dates that differ in air, sun and season, on the sample saved again."""

import datetime

import numpy as np
import pytest
from affine import Affine
from support import AFTER, BEFORE, Raster, layer, mapped, mask

from coppice.backend.imagery.radiometry import match
from coppice.backend.io.dates import TimeOfYear, time_of_year

ROLES = "blue", "green", "red", "nir"
BARE_CROWNS = np.array([400, 520, 700, 1900])[:, None, None]
SLASH = np.array([500, 750, 950, 2500])[:, None, None]


def spectra(values):
    return dict(zip(ROLES, values[:4].reshape(4, -1) / 10_000, strict=True))


def painted(colour, where=np.s_[:, :]):
    """The first date with this colour, under its own light and shade."""
    raster = Raster.open(BEFORE)
    light = raster.values[3] / np.median(raster.values[3])
    raster.values[:4, *where] = (colour * light)[:, *where]
    return raster


def test_matching_undoes_air_and_sun_though_a_third_was_felled():
    anchor = Raster.open(BEFORE).values
    felled = painted(SLASH, np.s_[65:, :]).values[:4]
    hazy = felled * np.array([0.9, 0.9, 0.92, 0.8])[:, None, None]
    hazy += np.array([400, 300, 220, 80])[:, None, None]
    matched = match(spectra(hazy), spectra(anchor)).of(spectra(hazy))
    for role, values in spectra(anchor).items():
        assert np.median(np.abs(matched[role] - values)[:6500]) < 0.03 * np.median(values)


@pytest.mark.parametrize("colour", [SLASH, BARE_CROWNS], ids=["felled", "out of leaf"])
def test_a_change_to_all_the_ground_is_not_matched_away(colour):
    assert match(spectra(painted(colour).values), spectra(Raster.open(BEFORE).values)) is None


@pytest.mark.parametrize("name", ["2019-02-10.tif", "later.tif"], ids=["winter", "undated"])
def test_bare_woods_are_not_assessed_and_the_reason_is_given(name, tmp_path, out):
    summary = mapped(out, BEFORE, painted(BARE_CROWNS).save(tmp_path / name))
    clearing, wooded = layer(summary, "clearing"), layer(summary, "vegetation")["hectares"]
    assert clearing["hectares"] < 0.5
    assert clearing["out_of_leaf_hectares"] == clearing["not_assessed_hectares"]
    assert clearing["out_of_leaf_hectares"] == pytest.approx(wooded, abs=1)
    assert "out_of_leaf" in [notice["id"] for notice in summary["notices"]]
    assert [image["out_of_leaf"] for image in summary["images"]] == [False, True]


def test_cloud_on_the_date_in_leaf_does_not_make_the_bare_one_the_anchor(tmp_path, out):
    summer = Raster.open(BEFORE)
    summer.values[4, :45] = 9
    images = (
        summer.save(tmp_path / BEFORE.name),
        painted(BARE_CROWNS).save(tmp_path / "2018-12-01.tif"),
    )
    assert layer(mapped(out, *images), "clearing")["hectares"] < 0.5


@pytest.mark.parametrize("rows", [0, 65], ids=["all deciduous", "a third deciduous"])
@pytest.mark.parametrize("date", ["2018-08-20", "2019-03-05"], ids=["dry season", "late rains"])
def test_a_tropical_dry_forest_is_not_cleared(rows, date, tmp_path, out):
    place = {"crs": "EPSG:32735", "transform": Affine(10, 0, 5e5, 0, -10, 8.6e6)}
    wet = Raster.open(BEFORE).but(**place).save(tmp_path / "2018-02-20.tif")
    dry = painted(BARE_CROWNS, np.s_[rows:, :]).but(**place).save(tmp_path / f"{date}.tif")
    assert layer(mapped(out, wet, dry), "clearing")["hectares"] < 1


def test_the_same_ground_in_summer_is_felled(tmp_path, out):
    summary = mapped(out, BEFORE, painted(SLASH).save(tmp_path / AFTER.name))
    assert layer(summary, "clearing")["hectares"] > 0.95 * layer(summary, "vegetation")["hectares"]


def test_felling_among_evergreens_is_found_in_winter(tmp_path, out):
    coupe = np.s_[65:85, 30:55]
    summary = mapped(out, BEFORE, painted(SLASH, coupe).save(tmp_path / "2019-02-10.tif"))
    assert (mask(out, summary, "clearing")[coupe] == 1).mean() > 0.9
    assert layer(summary, "clearing")["not_assessed_hectares"] == 0


def test_leaves_that_come_out_are_no_change(tmp_path, out):
    summary = mapped(out, painted(BARE_CROWNS).save(tmp_path / "2018-03-10.tif"), BEFORE)
    assert not sum(e["hectares"] for e in summary["layers"] if e["kind"] != "vegetation")
    assert summary["layers"][1]["hectares"] > 75


@pytest.mark.parametrize(
    ("month", "latitude", "expected"),
    [
        (7, 46, TimeOfYear.SUMMER),
        (1, 46, TimeOfYear.WINTER),
        (3, -42, TimeOfYear.TURNING),
        (1, -42, TimeOfYear.SUMMER),
        (7, -42, TimeOfYear.WINTER),
        (7, -10, TimeOfYear.UNKNOWN),
        (7, None, TimeOfYear.UNKNOWN),
    ],
)
def test_summer_follows_the_hemisphere(month, latitude, expected):
    assert time_of_year(datetime.date(2020, month, 25), latitude) is expected
