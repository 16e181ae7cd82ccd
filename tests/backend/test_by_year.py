"""A result that has many scenes in each period, read by the figures and the report."""

import shutil
from dataclasses import replace

import pytest
import shapely
from result_support import finish, rows, save, save_review
from support import SAMPLE, command
from test_report import of_type, report, words
from test_report import rows as table_rows

from coppice.backend.analysis.pairs import reviewed_pairs
from coppice.backend.analysis.totals import Totals
from coppice.backend.contract.jobs import Forest, PermitsJob, PicturesJob, Stands
from coppice.backend.contract.results.scenes import Scenes
from coppice.backend.contract.results.summary import Result
from coppice.backend.io.datasets import reading

EVERYWHERE = (0, 0, 100, 100)


@pytest.fixture(scope="module")
def mapping(tmp_path_factory):
    folder = tmp_path_factory.mktemp("by_year") / "result"
    done = command("map", SAMPLE / "series", "--out", folder)
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


@pytest.fixture
def result(mapping, tmp_path):
    return Result.read(shutil.copytree(mapping[0], tmp_path / "result"))


def totals_of(result):
    with reading():
        return Totals.of(str(result.folder), Forest(), lambda event: None)


def felling_of_2019(result):
    (account,) = [
        account
        for account in totals_of(result).accounts
        if account.layer.kind == "clearing" and account.layer.dates[1].startswith("2019")
    ]
    return account


def dates_of(patches):
    return list(zip(patches.columns["last_seen"], patches.columns["first_seen"], strict=True))


def test_the_command_prints_years_and_not_layers(mapping, result):
    lines = mapping[1].splitlines()
    assert len(result.summary.images) == 36 and len(lines) < 12
    (whole,) = [line.split() for line in lines if "whole span" in line]
    account = result.summary.account.whole
    expected = account.opening, -account.clearing, account.regrowth, account.closing
    assert list(map(float, whole[3:7])) == pytest.approx(expected)


def test_a_period_is_pictured_by_clear_scenes_in_leaf(result):
    def with_scenes(good, cloudy_in_leaf=()):
        images = [
            replace(
                image,
                clear=0.4 if image.date in cloudy_in_leaf else 1.0,
                out_of_leaf=image.date not in (*good, *cloudy_in_leaf),
            )
            for image in result.summary.images
        ]
        return Scenes(replace(result.summary, images=tuple(images)))

    first, second, third = (layer.dates for layer in result.periods)
    scenes = with_scenes(["2018-07-21", "2018-09-19", "2019-07-06", "2019-08-20"], ["2019-09-04"])
    assert scenes.clearest(first) == ("2018-07-21", "2018-09-19")
    assert scenes.clearest(second) == ("2018-09-19", "2019-08-20")
    assert scenes.clearest(third) == ("2019-08-20", "2020-09-13")  # 2020 has none in leaf
    assert scenes.clearest_span() == ("2018-07-21", "2019-08-20")


def test_the_report_pictures_each_patch_on_its_own_dates(result, tmp_path):
    stands = Stands(save(tmp_path / "s.gpkg", [EVERYWHERE]))
    found = report(result.folder, stands=stands, sheets=True)
    cleared = totals_of(result).patches("clearing")
    expected = dates_of(cleared.take(cleared.largest_first()[:6]))
    blocks = of_type(found["Largest patches of clearing"], "pictures")
    assert [tuple(p["caption"] for p in block["pictures"]) for block in blocks] == expected
    assert not set(expected) <= {layer.dates for layer in result.periods}

    assert [row[:2] for row in table_rows(found["Imagery"])] == [
        *(["2018", "9"], ["2019", "17"], ["2020", "10"])
    ]
    assert Scenes(result.summary).clearest_span()[1] in words(found["Map"])
    assert len(table_rows(found["Account of vegetation"], 1)) == 3
    job = PicturesJob(str(result.folder), expected[0], (0.0, 0.0), 100.0)
    assert len(finish(job)["pictures"]) == 2


def test_one_verdict_over_many_patches_leaves_each_its_dates(result, tmp_path):
    def sides(name):
        job = PermitsJob(str(result.folder), str(tmp_path / name), cut_off="2019-07-01")
        return finish(job)

    before, account = sides("before.gpkg"), felling_of_2019(result)
    of_2019 = [row for row in rows(before["csv"]) if row["date_to"].startswith("2019")]
    assert len({row["cut_off"] for row in of_2019}) > 1  # by its period, all would straddle
    whole = shapely.union_all(account.counted.outlines)
    save_review(result.folder, ("accepted", whole), layer=account.layer.patch_layer)
    assert sides("after.gpkg")["totals"] == pytest.approx(before["totals"], abs=1e-4)


def test_verdicts_are_paired_by_the_scenes_that_show_them(result):
    account = felling_of_2019(result)
    patch = account.counted.take(account.counted.largest_first()[:1])
    unmapped = shapely.box(*EVERYWHERE).difference(shapely.union_all(account.counted.outlines))
    drawn = unmapped.buffer(-2).point_on_surface().buffer(1)
    verdicts = ("rejected", patch.outlines[0]), ("accepted", drawn)
    save_review(result.folder, *verdicts, layer=account.layer.patch_layer)

    pairs = {pair.dates: pair for pair in reviewed_pairs(totals_of(result))}
    (own,), period = dates_of(patch), Scenes(result.summary).clearest(account.layer.dates)
    assert set(pairs) == {own, period}
    assert pairs[own].rejected.pixels == pytest.approx(patch.pixels)
    assert pairs[period].accepted.pixels == pytest.approx(drawn.area, rel=1e-3)
