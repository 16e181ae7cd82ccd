"""Three dates or more, the periods reported, and the balance of misses against false alarms."""

import datetime
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
from support import AFTER, BEFORE, SAMPLE, Raster, layer, mapped, refusal

from coppice.backend.contract.jobs import Image, MapJob
from coppice.backend.models.alpha import choose_alpha
from coppice.backend.models.catalogue import named


def clouded(path, to):
    raster = Raster.open(path)
    raster.values[:4], raster.values[4] = 6000, 9
    return raster.save(to)


def of_kind(summary, kind):
    return [entry for entry in summary["layers"] if entry["kind"] == kind]


def patch_dates(out, entry):
    meta, _, _, columns = pyogrio.raw.read(out / "patches.gpkg", layer=entry["patch_layer"])
    table = dict(zip(meta["fields"], columns, strict=True))
    return set(zip(table["last_seen_standing"], table["first_seen_cleared"], strict=True))


def test_a_date_under_cloud_is_bridged(tmp_path, out, clean_hectares):
    summary = mapped(out, BEFORE, clouded(AFTER, tmp_path / "2019-05-01.tif"), AFTER)
    hidden, bridged = of_kind(summary, "clearing")
    assert hidden["assessed_hectares"] == 0
    assert bridged["hectares"] == pytest.approx(clean_hectares, rel=0.03)
    assert patch_dates(out, bridged) == {("2018-07-01", "2019-07-01")}


def test_a_one_date_glitch_is_dropped(out, clean_hectares):
    dates = {"2018-07-01": BEFORE, "2018-07-06": AFTER, "2018-07-11": BEFORE}
    summary = mapped(out, *(Image(str(path), date=date) for date, path in dates.items()))
    changed = sum(e["hectares"] for e in summary["layers"] if e["kind"] != "vegetation")
    assert changed < 0.05 * clean_hectares


def test_when_each_place_was_cleared(out):
    summary = mapped(out, *SAMPLE.glob("*.tif"))
    series, clearing = summary["series"], of_kind(summary, "clearing")
    when = Raster.open(out / series["clearing"]).values[0]
    masks = [Raster.open(out / entry["path"]).values[0] == 1 for entry in clearing]
    np.testing.assert_array_equal(when % 255, np.max([n * m for n, m in enumerate(masks, 1)], 0))
    assert [(year["year"], year["clearing"]) for year in series["years"]] == [
        (entry["dates"][1][:4], entry["hectares"]) for entry in clearing
    ]
    assert "2019" in ElementTree.parse(out / series["chart"]).getroot().itertext()
    assert mapped(out, BEFORE, AFTER, overwrite=True)["series"] is None
    assert not list(out.glob("when_*"))


def test_years_use_every_scene_and_report_by_year(tmp_path, out, clean_hectares):
    scenes = tmp_path / "scenes"
    clouded(BEFORE, scenes / "2018-06-20.tif")
    clouded(BEFORE, scenes / "2019-11-15.tif")
    for path in SAMPLE.glob("*.tif"):
        shutil.copy(path, scenes)
    summary = mapped(out, scenes, years="2018-2019")
    dates = ["2018-06-20", "2018-07-01", "2019-07-01", "2019-11-15"]
    assert [image["date"] for image in summary["images"]] == dates
    assert [scene["date"] for scene in summary["choice"] if scene["chosen"]] == dates[1:3]
    assert summary["series"]["dates"] == [dates[0], dates[1], dates[3]]
    felled = of_kind(summary, "clearing")[1]
    assert felled["hectares"] == pytest.approx(clean_hectares, rel=0.03)
    assert patch_dates(out, felled) == {("2018-07-01", "2019-07-01")}
    assert refusal(tmp_path / "b", scenes, years="2021") == "no_scenes_in_years"
    assert refusal(tmp_path / "b", scenes, years="2021-2018") == "bad_years"


@pytest.mark.parametrize(("every", "periods"), [("auto", 2), ("month", 13), ("date", 13)])
def test_a_long_series_is_reported_by_year_unless_asked(every, periods, out, clean_hectares):
    dates = [f"{2018 + month // 12}-{month % 12 + 1:02}-15" for month in range(4, 18)]
    images = [Image(str(BEFORE if date < "2019-03" else AFTER), date=date) for date in dates]
    summary = mapped(out, *images, every=every)
    clearing = of_kind(summary, "clearing")
    assert len(clearing) == periods
    (felled,) = [entry for entry in clearing if entry["hectares"]]
    assert felled["hectares"] == pytest.approx(clean_hectares, rel=0.15)
    assert patch_dates(out, felled) == {("2019-02-15", "2019-03-15")}


def test_periods_need_dates_and_have_a_limit(tmp_path, out):
    undated = [shutil.copy(BEFORE, tmp_path / name) for name in ("a.tif", "b.tif")]
    assert refusal(out, *undated, every="year") == "periods_need_dates"
    days = [str(datetime.date(2018, 1, 1) + datetime.timedelta(day)) for day in range(201)]
    images = [Image(str(BEFORE), date=day) for day in days]
    assert refusal(out, *images, every="date") == "too_many_periods"


def test_the_samples_account_balances_pixel_for_pixel(out):
    summary = mapped(out, *SAMPLE.glob("*.tif"))
    vegetation, lost, gained = (
        np.array([Raster.open(out / entry["path"]).values[0] for entry in of_kind(summary, kind)])
        for kind in ("vegetation", "clearing", "regrowth")
    )
    np.testing.assert_array_equal(vegetation[1:], vegetation[:-1] - lost + gained)
    whole = summary["account"]["whole"]
    assert [whole["opening"], whole["closing"]] == pytest.approx(
        vegetation[[0, -1]].sum((1, 2)) / 100
    )


def test_140_scenes_in_and_hectares_by_year_out(data, out):
    summary = mapped(out, data / "test/romania/images", years="2016-2021")
    years = {year["year"]: year["clearing"] for year in summary["series"]["years"]}
    assert list(years) == ["2016", "2017", "2018", "2019", "2020", "2021"]
    assert 4 < years["2019"] < 8


def test_alpha_trades_misses_for_false_alarms(tmp_path, clean_hectares):
    few, many = (
        layer(mapped(tmp_path / str(alpha), BEFORE, AFTER, alpha=alpha), "clearing")["hectares"]
        for alpha in (0.1, 10)
    )
    assert few < 0.9 * clean_hectares < 1.1 * clean_hectares < many


def test_the_papers_rule_for_alpha():
    """They saw a precision of 0.785 at alpha 0.1, and a recall of 0.937 at 10."""
    job, card = MapJob((), "", measured=(0.352, 0.797)), named("satellite").card
    assert choose_alpha(replace(job, precision=0.352), card)[0] == pytest.approx(1, abs=0.03)
    # At alpha 4, s is log2(2), so recall's odds are e times 0.797 / 0.203.
    assert choose_alpha(replace(job, recall=0.9143), card)[0] == pytest.approx(4, rel=0.03)
    alpha, (notice,) = choose_alpha(replace(job, precision=0.9), card)
    assert (alpha, notice.id, notice.args["precision"]) == (0.1, "aim_too_high", 0.74)


def test_a_wanted_score_is_read_off_the_card(out):
    card = replace(
        named("satellite").card, trade_off=[[0.1, 0.9, 0.3], [1, 0.7, 0.7], [10, 0.3, 0.9]]
    )
    assert choose_alpha(MapJob((), "", precision=0.8), card)[0] == pytest.approx(0.316, rel=0.03)
    assert choose_alpha(MapJob((), "", beta=1), card)[0] == 1
    assert choose_alpha(MapJob((), "", beta=4), card)[0] > 2
    assert mapped(out, BEFORE, AFTER, beta=3)["alpha"] > 1
    assert refusal(out, BEFORE, AFTER, beta=2, recall=0.9) == "one_aim"
