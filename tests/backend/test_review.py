"""Totals follow the verdicts and the user's definition of forest, and go to the field."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import gpxpy
import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from result_support import finish, redrawn, refused, save, save_review, squares
from support import AFTER, BEFORE, command, mapped

from coppice.backend.analysis.review import ShapelyOverlay
from coppice.backend.contract.jobs import ExportJob, Forest, TotalsJob
from coppice.backend.contract.review import Verdict, prevailing_verdict, read_review

FIRST, SECOND = (10, 10, 20, 20), (40, 10, 60, 20)


def clearing(result, **forest):
    return finish(TotalsJob(str(result), Forest(**forest)))["layers"][0]


def test_accept_reject_reshape_and_draw(three_gaps):
    assert clearing(three_gaps)["hectares"] == pytest.approx(3.5)
    reshaped = ("rejected", SECOND), ("accepted", (40, 10, 50, 25))
    save_review(
        three_gaps,
        ("accepted", FIRST),
        *reshaped,
        ("accepted", (95, 0, 105, 4)),
        ("skipped", (10, 50, 20, 55)),
    )
    expected = {
        "mapped": 3.5,
        "accepted": 2,
        "rejected": 1,
        "added": 0.7,
        "unchecked": 0.5,
        "hectares": 3.2,
    }
    assert {name: clearing(three_gaps)[name] for name in expected} == pytest.approx(expected)


@settings(max_examples=25)
@given(st.lists(st.tuples(st.booleans(), *4 * [st.integers(1, 45)]), min_size=1, max_size=6))
def test_verdicts_are_like_paint_on_the_mask(pair_result, tmp_path_factory, verdicts):
    gaps = squares(FIRST, SECOND, (20, 20, 30, 60))
    result = redrawn(pair_result, tmp_path_factory.mktemp("r") / "r", gaps, gaps)
    rows = [
        ("accepted" if yes else "rejected", (x, y, x + w, y + h)) for yes, x, y, w, h in verdicts
    ]
    save_review(result, *rows)
    for word, bounds in rows:
        gaps[squares(bounds)] = word == "accepted"
    assert clearing(result)["hectares"] == pytest.approx(gaps.sum() / 100, abs=1e-4)


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([], None),
        ([(0, 5)], None),  # half is not enough
        ([(0, 3), (3, 7)], 1),
        ([(0, 10), (0, 4)], 0),
        ([(0, 10), (0, 6)], 1),  # the earlier keeps only what the later leaves
        ([(0, 5), (5, 10)], 1),  # a tie
        ([(0, 10), (-5, 15)], 1),
    ],
)
def test_the_verdict_on_most_of_a_patch_prevails(spans, expected):
    verdicts = [
        Verdict(shapely.box(left, 0, right, 1), "", "accepted", "", "", "", "", "", row)
        for row, (left, right) in enumerate(spans)
    ]
    found = prevailing_verdict(shapely.box(0, 0, 10, 1), verdicts, ShapelyOverlay())
    assert (found and found.row) == expected


def test_the_reader_gives_every_row_in_order(tmp_path):
    save_review(tmp_path, ("accepted", FIRST), ("undone", SECOND), ("rejected", None), note="é")
    stored = read_review(tmp_path / "review.gpkg")
    first, second, third = stored.verdicts
    assert (first.row, first.verdict, first.note) == (1, "accepted", "é")
    assert shapely.from_wkb(first.shape).area == pytest.approx(10_000)
    assert not second.is_decided and third.shape == b""
    assert len({verdict.action for verdict in stored.verdicts}) == 3
    assert stored.has_all_fields and stored.epsg == 3035


def test_a_review_that_is_newer_or_broken_is_refused(three_gaps):
    path = Path(three_gaps, "review.gpkg")
    save_review(three_gaps, ("accepted", FIRST))
    with closing(sqlite3.connect(path)) as connection, connection:
        for (trigger,) in connection.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'rtree%'"
        ).fetchall():
            connection.execute(f"DROP TRIGGER {trigger}")  # they call GDAL's own functions
        connection.execute("UPDATE verdicts SET format = 2")
    assert refused(TotalsJob(three_gaps)) == "result_too_new"
    path.write_text("not a GeoPackage")
    assert refused(TotalsJob(three_gaps)) == "unreadable"


def test_a_review_survives_a_rerun(pair_result, tmp_path):
    result = shutil.copytree(pair_result, tmp_path / "result")
    save_review(result, ("rejected", (0, 0, 100, 50)))
    before = clearing(result)
    mapped(result, BEFORE, AFTER, alpha=3, overwrite=True)
    after = clearing(result)
    assert after["mapped"] > before["mapped"]
    assert after["rejected"] >= before["rejected"] > 0
    assert f"{after['hectares']:.2f} ha" in command("totals", result).stdout


def test_each_rule_of_the_forest_reports_what_it_drops(pair_result, tmp_path):
    wood, hedge, copse = (0, 0, 40, 40), (0, 50, 60, 51), (80, 5, 85, 10)
    trees = squares(wood, hedge, copse)
    trees[64:97:4, 60:97:4] = True  # an open woodland, with a sixteenth of cover
    cut = squares((10, 10, 20, 20), (10, 50, 40, 51), copse, (70, 70, 86, 86)) & trees
    result = redrawn(pair_result, tmp_path / "result", trees, cut)
    tally = clearing(result, min_cover=10, min_width=20, min_area=0.5)
    assert tally["dropped"] == pytest.approx(
        {"min_cover": 0.16, "min_width": 0.3, "min_area": 0.25}
    )
    assert tally["hectares"] == pytest.approx(1)
    assert clearing(result, min_cover=2)["dropped"] == {"min_cover": 0}
    assert clearing(result, min_width=60)["hectares"] == pytest.approx(1)
    own = save(tmp_path / "forest.gpkg", [(0, 0, 15.5, 45)])
    assert clearing(result, layer=own)["hectares"] == pytest.approx(0.55)


@pytest.mark.parametrize("suffix", ["gpx", "kml", "geojson"])
def test_export(three_gaps, tmp_path, suffix):
    save_review(three_gaps, ("rejected", FIRST), ("accepted", SECOND), note="<b>Лес</b> & \x01co")
    out = tmp_path / f"patches.{suffix}"
    assert finish(ExportJob(three_gaps, str(out)))["count"] == 2
    _, _, wkb, _ = pyogrio.raw.read(out, layer=0)
    inside = shapely.get_coordinates(shapely.from_wkb(wkb))
    assert len(wkb) == 2
    assert (np.abs(inside - (25, 46)) < 3).all()
    text = out.read_text("utf-8")
    if suffix == "gpx":
        assert gpxpy.parse(text).tracks[0].description.endswith("accepted, <b>Лес</b> & co")
    elif suffix == "kml":
        assert "&amp;lt;b&amp;gt;Лес" in text
    else:
        assert json.loads(text)["features"][0]["properties"]["hectares"] == pytest.approx(2)
    assert refused(ExportJob(three_gaps, str(out))) == "file_exists"


def test_refusals(three_gaps, tmp_path):
    assert refused(TotalsJob(str(tmp_path))) == "not_a_result"
    assert refused(TotalsJob(three_gaps, Forest(min_cover=120))) == "bad_setting"
    assert refused(ExportJob(three_gaps, str(tmp_path / "a.shp"))) == "unknown_export"
    assert (
        refused(ExportJob(three_gaps, str(tmp_path / "a.gpx"), ("regrowth",)))
        == "nothing_to_export"
    )
    save(Path(three_gaps, "review.gpkg"), [FIRST], "verdicts")
    assert refused(TotalsJob(three_gaps)) == "not_a_review"
