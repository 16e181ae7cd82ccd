"""The table of stands, and clearing split by permits."""

import zipfile

import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from result_support import finish, refused, rows, save, save_review
from support import AFTER, SAMPLE, command, layer, mapped

from coppice.backend.contract.jobs import Permits, PermitsJob, Stands, StandsJob, TotalsJob

FIRST, SECOND, THIRD = (10, 10, 20, 20), (40, 10, 60, 20), (10, 50, 20, 55)


def table(result, folder, shapes, radius=None, **fields):
    stands = Stands(save(folder / "mine.gpkg", shapes, **fields), radius)
    return rows(finish(StandsJob(str(result), stands, str(folder / "out.gpkg")))["csv"])


def figures(row, *names):
    return [float(row[f"{name}_ha"]) if row[f"{name}_ha"] else None for name in names]


def test_cut_pixels_overlaps_cloud_and_ground_off_the_image(three_gaps, tmp_path):
    shapes = [
        (0, 0, 12.5, 40),
        (0, 0, 100, 100),
        (70, 0, 120, 10),
        (0, 92, 10, 98),
        (200, 0, 210, 10),
        None,
    ]
    names = "stand", "vegetation_before", "vegetation", "cleared", "regrown", "not_assessed"
    expected = [
        [5, 5, 4.75, 0.25, 0, 0],
        [100, 80, 68.5, 3.5, 0, 10],
        [5, 1, 1, 0, 0, 2],
        [0.6, 0.6, None, None, None, 0.6],
        [1, None, None, None, None, 1],
        [0, None, None, None, None, 0],
    ]
    found = table(three_gaps, tmp_path, shapes)
    for row, values in zip(found, expected, strict=True):
        assert figures(row, *names) == pytest.approx(values, abs=1e-3)
    assert (found[0]["cleared_percent"], found[2]["not_assessed_percent"]) == ("5.0", "40.0")


def test_stands_follow_the_review(three_gaps, tmp_path):
    save_review(three_gaps, ("rejected", FIRST), ("accepted", (0, 30, 10, 33)))
    assert figures(table(three_gaps, tmp_path, [(0, 0, 30, 40)])[0], "cleared") == pytest.approx(
        [0.3]
    )


@settings(max_examples=10)
@given(st.integers(0, 2**31))
def test_parcels_that_tile_the_image_add_up_to_it(pair_result, tmp_path_factory, seed):
    points = shapely.multipoints(np.random.default_rng(seed).uniform(0, 100, (12, 2)))
    parcels = shapely.get_parts(
        shapely.voronoi_polygons(points, extend_to=shapely.box(0, 0, 100, 100))
    )
    found = table(pair_result, tmp_path_factory.mktemp("parcels"), list(parcels))
    whole = finish(TotalsJob(str(pair_result)))["layers"][0]["hectares"]
    assert sum(figures(row, "cleared")[0] or 0 for row in found) == pytest.approx(whole, abs=1e-4)


def test_plots_take_a_radius(three_gaps, tmp_path):
    plots = [shapely.Point(10, 15)]
    job = StandsJob(three_gaps, Stands(save(tmp_path / "plots.gpkg", plots)), str(tmp_path / "a"))
    assert refused(job) == "plots_need_radius"
    (row,) = table(three_gaps, tmp_path, plots, radius=30)
    assert figures(row, "stand", "cleared") == pytest.approx([0.2827, 0.1414], abs=2e-4)


def test_attributes_are_kept_and_text_stays_text(three_gaps, tmp_path):
    names = ["=1+1", "{=A1}", 'Лес, "old"']
    found = table(
        three_gaps,
        tmp_path,
        [FIRST, SECOND, THIRD],
        name=names,
        Stand=["007", "8", "9"],
        age=[-1, 2, 3],
    )
    assert [row["name"] for row in found] == ["'=1+1", *names[1:]]
    assert (found[0]["Stand_"], found[0]["age"]) == ("007", "-1")
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet
    assert all(name in sheet for name in names)
    assert list(pyogrio.raw.read(tmp_path / "out.gpkg")[3][0]) == names


def test_from_the_command_line_with_one_date_and_with_a_series(tmp_path):
    stands = save(tmp_path / "stands.geojson", [(0, 0, 100, 100), FIRST])
    assert command("map", AFTER, "--stands", stands, "--out", tmp_path / "one").returncode == 0
    whole, _ = rows(tmp_path / "one/stand_table.csv")
    assert "cleared_ha" not in whole
    summary = mapped(tmp_path / "all", *SAMPLE.glob("*.tif"))
    assert command("stands", tmp_path / "all", stands, "--out", tmp_path / "t.xlsx").returncode == 0
    found = rows(tmp_path / "t.csv")
    assert [row["stand"] for row in found] == list("111222")
    assert figures(found[0], "vegetation_before", "cleared") == pytest.approx(
        [layer(summary, kind)["hectares"] for kind in ("vegetation", "clearing")], abs=1e-3
    )
    assert (
        command("map", AFTER, "--stands", tmp_path / "no.shp", "--out", tmp_path / "no").returncode
        == 2
    )
    assert not (tmp_path / "no").exists()


def permits_job(result, folder, shapes, settings=(), **fields):
    permits = Permits(save(folder / "permits.gpkg", shapes, **fields), *settings)
    return PermitsJob(result, str(folder / "out.gpkg"), permits)


@pytest.mark.parametrize(
    ("starts", "ends"),
    [
        (["2018-01-01", "2019-03-01", "2015-01-01"], ["2019-12-31", "", "2016-05-04"]),
        (["1/1/2018", "01/03/2019", "1/1/2015"], ["31/12/2019", "", "4/5/2016"]),
        (["1/1/2018", "03/01/2019", "1/1/2015"], ["12/31/2019", "", "5/4/2016"]),
        (["01.01.2018", "01.03.2019", "2015"], ["2019", " ", "04.05.2016"]),
        (
            np.array(["2018-01-01", "2019-03-01", "2015-01-01"], "M8[D]"),
            np.array(["2019-12-31", "NaT", "2016-05-04"], "M8[D]"),
        ),
    ],
)
def test_permits(three_gaps, tmp_path, starts, ends):
    """The first gap is permitted. The second's permit covers half, and a pixel of tolerance."""
    job = permits_job(
        three_gaps, tmp_path, [FIRST, (30, 0, 50, 30), THIRD], valid_from=starts, valid_to=ends
    )
    assert finish(job)["totals"] == pytest.approx(
        {
            "permitted": 2.1,
            "outside the dates": 0.5,
            "outside the boundary": 0.9,
            "straddles a permit's date": 1.1,
        }
    )


def test_a_current_permit_outranks_an_expired_one_on_the_same_ground(three_gaps, tmp_path):
    job = permits_job(three_gaps, tmp_path, [FIRST, FIRST], ("-", "bis", 0), bis=["2010", "2030"])
    totals = finish(job)["totals"]
    assert (totals["permitted"], totals["outside the dates"]) == pytest.approx((1, 0))


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"start": ["01/02/2019"]}, "unclear_permit_date"),
        ({"start": ["2019-02-30"]}, "unclear_permit_date"),
        ({"von": ["2019-01-02"]}, "choose_permit_dates"),
        ({"start": ["2019-01-02"], "end": ["2018-01-02"]}, "permit_ends_first"),
    ],
)
def test_doubtful_permit_dates_are_refused(three_gaps, tmp_path, fields, why):
    assert refused(permits_job(three_gaps, tmp_path, [FIRST], **fields)) == why


@pytest.mark.parametrize(
    ("day", "side"),
    [("2018-06-30", "after"), ("2018-12-31", "straddles"), ("2019-07-01", "before")],
)
def test_a_cut_off(three_gaps, tmp_path, day, side):
    assert (
        command("permits", three_gaps, "--cut-off", day, "--out", tmp_path / "a.gpkg").returncode
        == 0
    )
    assert {row["cut_off"] for row in rows(tmp_path / "a.csv")} == {side}
