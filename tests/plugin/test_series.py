"""Many scenes, reported by year, and showing many dates."""

import json
import shutil
from pathlib import Path

import pytest
from osgeo import gdal

from coppice.backend.contract.kinds import KINDS
from coppice.backend.contract.results.scenes import Scenes
from coppice.backend.contract.results.summary import Summary
from coppice.plugin.dock.image_list import DATE
from coppice.plugin.layers import results as result_group
from coppice.plugin.resources import SAMPLE
from coppice.plugin.wording import hectares

CLOUD = 9  # in the SCL band


@pytest.fixture
def scenes(tmp_path):
    """The sample's four years and a fifth, a cloudy scene in 2019, and only cloud in 2016."""
    folder = tmp_path / "scenes"
    folder.mkdir()
    for path in SAMPLE.glob("*.tif"):
        shutil.copy(path, folder)
    for date in ("2016-07-01", "2019-06-21", "2021-07-05"):
        copy = gdal.Translate(str(folder / f"{date}.tif"), str(SAMPLE / "2020-07-05.tif"))
        copy.SetMetadata({})
        if date < "2020":
            copy.GetRasterBand(5).Fill(CLOUD)
        del copy
    return folder


def column(table, index):
    return [table.topLevelItem(row).text(index) for row in range(table.topLevelItemCount())]


def test_a_folder_in_and_hectares_by_year_out(tab, finish, scenes, project, monkeypatch):
    monkeypatch.setattr(result_group, "MOST_LISTED", 4)
    tab.form.images.add_product(str(scenes))
    tab.form.years.switch.click()
    tab.form.years.first.setValue(2016)
    tab.form.years.last.setValue(2021)
    tab.run_button.click()
    finish()
    assert tab.totals.isVisible(), tab.runner.status.text()
    summary = json.loads((tab.totals.folder / "summary.json").read_text(encoding="utf-8"))
    dates = ["2016-07-01", "2017-07-01", "2018-07-01", "2019-07-01", "2020-07-05", "2021-07-05"]

    listed = tab.totals.scenes
    assert listed.heading.text().startswith("5 of 7 scenes")
    assert column(listed.table, 0)[2:4] == ["2018 (1)", "2019 (2)"]
    cloudy = listed.table.topLevelItem(3).child(0)
    assert (cloudy.text(0), cloudy.text(1)) == ("2019-06-21", "0%")
    assert tab.totals.unassessed.text().endswith("100.00 ha cloud, shadow or snow.")

    years = summary["series"]["years"]
    assert f"2019. Clearing: {hectares(years[2]['clearing'])} ha" in tab.totals.chart.toolTip()
    picture = tab.totals.chart.grab().toImage()
    just_above_zero = picture.height() - round(1.5 * tab.fontMetrics().height())
    drawn = {picture.pixelColor(x, just_above_zero).name() for x in range(picture.width())}
    assert KINDS["clearing"].colour in drawn

    table, folded_height = tab.totals.table, tab.totals.table.height()
    assert column(table, 1)[0] == hectares(sum(year["clearing"] for year in years))
    table.topLevelItem(0).setExpanded(True)
    assert table.height() == folded_height + 5 * table.sizeHintForRow(0)

    group = project.layerTreeRoot().children()[0]
    cleared, regrown, *kinds = group.children()
    assert (cleared.name(), regrown.name()) == ("When cleared", "When regrown")
    classes = cleared.layer().renderer().classes()
    assert [(entry.value, entry.label) for entry in classes] == [
        (number, date[:4]) for number, date in enumerate(dates) if number
    ]
    lightness = [entry.color.lightness() for entry in classes]
    assert lightness == sorted(set(lightness), reverse=True)
    assert cleared.isVisible() and not group.findGroup("Clearing, last 4 of 5").isVisible()
    assert not any(kind.isExpanded() for kind in kinds)
    vegetation = group.findGroup("Vegetation, last 4 of 6").findLayers()
    assert [node.name().split()[-1] for node in vegetation] == dates[2:]
    patches = group.findGroup("Patches").findLayers()[0].layer()
    assert patches.attributeAliases()["last_seen_standing"] == "Last seen standing"


def test_the_years_follow_the_ticked_layers_until_they_are_set(tab, qtbot):
    years, images = tab.form.years, tab.form.images
    tab.form.load_sample()
    assert "YEARS" not in tab.form.parameters()
    years.switch.click()
    qtbot.waitUntil(lambda: tab.form.parameters()["YEARS"] == "2017-2020", timeout=120_000)
    years.first.setValue(2020)
    years.suggest(row.text(DATE) for row in images.ticked())
    assert tab.form.parameters()["YEARS"] == "2020"
    for action, count in zip(reversed(images.actions()), (0, 4)):
        action.trigger()
        assert len(images.ticked()) == count


def test_the_sample_series_dates_its_felling(dock, tab, finish, qtbot):
    tab.form.series_button.click()
    every = tab.form.fields.choices["EVERY"]
    every.setCurrentIndex(every.findData("month"))
    assert tab.form.parameters()["EVERY"] == "month"
    every.setCurrentIndex(every.findData("auto"))
    tab.run_button.click()
    finish()
    summary = Summary.read(tab.totals.folder)
    scenes = Scenes(summary)
    assert (len(summary.images), len(summary.account.periods)) == (36, 3)
    assert tab.totals.account.table.topLevelItemCount() == 1 + 3

    dock.tabs.setCurrentWidget(dock.review_tab)
    page = dock.review_tab.patches
    qtbot.waitUntil(page.viewer.is_ready)
    before, after = page.patch.dates
    assert [note.text() for note in page.viewer.captions] == [
        f"Before: {before}",
        f"After: {after}",
    ]
    assert not {before, after} <= set(scenes.reported)
    rejected = page.patch.hectares
    page.reject_button.click()

    dock.tabs.setCurrentWidget(dock.report_tab)
    account = dock.report_tab.totals.account
    qtbot.waitUntil(account.isVisible)
    lines = account.table.topLevelItem(0)
    shown = {lines.child(i).text(0): lines.child(i).text(1) for i in range(lines.childCount())}
    assert shown["Mapped, but rejected in review"] == hectares(-rejected)
    *steps, closing = map(float, shown.values())
    assert sum(steps) == pytest.approx(closing)


def test_a_series_gives_styled_outputs(run_map, add_raster, scenes):
    (scenes / "2019-06-21.tif").unlink()
    run = run_map(PRODUCTS=str(scenes), YEARS="2018-2020")
    assert run.summary["series"]["dates"] == ["2018-07-01", "2019-07-01", "2020-07-05"]
    for name in ("WHEN_CLEARED", "WHEN_REGROWN"):
        layer = add_raster(run.outputs[name])
        assert [entry.label for entry in layer.renderer().classes()] == ["2019-07-01", "2020-07-05"]
    assert "<svg" in Path(run.outputs["CHART"]).read_text(encoding="utf-8")
    assert "not a range of years" in run_map(PRODUCTS=str(SAMPLE), YEARS="lately").error
