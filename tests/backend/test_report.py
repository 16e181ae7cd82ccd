"""The report, as data and as a page."""

import base64
import json
import shlex
import shutil
from dataclasses import dataclass, replace
from html.parser import HTMLParser
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import pytest
import shapely
from affine import Affine
from result_support import GRID, finish, redrawn, refused, save, save_review, squares
from support import AFTER, BEFORE, SAMPLE, Raster, command, mapped

from coppice.backend.cli import build_parser, main
from coppice.backend.contract.codec import decode, encode
from coppice.backend.contract.errors import CancelledError
from coppice.backend.contract.events import Cancelled, Notice, Progress
from coppice.backend.contract.jobs import (
    EstimateJob,
    Forest,
    Image,
    MapJob,
    Permits,
    ReportJob,
    Stands,
)
from coppice.backend.contract.options import Option
from coppice.backend.contract.results.report import ReportResult
from coppice.backend.report import stands as stand_section
from coppice.backend.report.commands import map_command, report_command, windows_quoted
from coppice.backend.report.provenance import option_rows
from coppice.backend.runner import run

FIRST, SECOND, THIRD = (10, 10, 20, 20), (40, 10, 60, 20), (10, 50, 20, 55)
PERIOD = "2018-07-01 to 2019-07-01"
ORANGE = (0xD5, 0x5E, 0)


def job_for(result, **settings):
    folder = Path(result).parent
    return ReportJob(str(result), str(folder / "r.html"), pictures=str(folder / "p"), **settings)


def report(result, **settings):
    """The blocks of each section, by its heading."""
    content = finish(job_for(result, **settings))["content"]
    return {s["heading"]: s["blocks"] for s in json.loads(json.dumps(content))["sections"]}


def of_type(blocks, kind):
    return [block for block in blocks if block["type"] == kind]


def words(blocks):
    return " ".join(block.get("text") or block.get("caption", "") for block in blocks)


def rows(blocks, number=0):
    return of_type(blocks, "table")[number]["rows"]


def pixels(picture):
    return cv2.imread(picture["file"])[..., ::-1].astype(int)


def colour_at(block, column, row):
    """On the map, found by its extent as a layout would."""
    (x, y), (west, south, east, north) = GRID.transform @ (column, row), block["extent"]
    across, down = (x - west) / (east - west), (north - y) / (north - south)
    return pixels(block)[int(down * block["height"]), int(across * block["width"])]


def edit_summary(result, change):
    path = Path(result, "summary.json")
    change(summary := json.loads(path.read_text()))
    path.write_text(json.dumps(summary))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_hectares_follow_the_review_the_forest_and_the_permits(three_gaps, tmp_path):
    verdicts = ("rejected", FIRST), ("accepted", SECOND), ("accepted", (0, 30, 10, 33))
    save_review(three_gaps, *verdicts, note="Why?windthrow")
    found = report(
        three_gaps,
        forest=Forest(save(tmp_path / "forest.gpkg", [(0, 0, 100, 52)])),
        permits=Permits(save(tmp_path / "permits.gpkg", [SECOND])),
        cut_off="2018-12-31",
    )
    assert "Clearing: 2.50 ha" in words(found["Findings"])
    assert "0.50 ha have not been reviewed" in words(found["Findings"])
    assert rows(found["Hectares"]) == [
        [PERIOD, "3.50", "2.00", "1.00", "0.50", "0.30", "0.30", "2.50"]
    ]
    assert rows(found["Hectares"], 1) == [["Inside forest.gpkg", "0.30"]]
    assert [row[1] for row in rows(found["Permits"])] == ["2.00", "0.00", "0.50", "2.50"]
    assert [r[1] for r in rows(found["Cut-off date: 2018-12-31"])][:3] == ["0.00", "2.50", "0.00"]
    assert rows(found["Not assessed"]) == [[PERIOD, "90.00", "10.00", "0.00", "10.00"]]
    assert "was not measured" in words(found["Accuracy"])

    largest, _, last = of_type(found["Largest patches of clearing"], "pictures")
    assert [picture["caption"] for picture in largest["pictures"]] == PERIOD.split(" to ")
    assert "2.00 ha" in largest["caption"] and "Not reviewed" in last["caption"]
    assert "Accepted by A on 2027-01-01. Note: “Why?windthrow”" in largest["caption"]


def test_the_map_is_true_to_the_ground(three_gaps):
    save_review(three_gaps, ("rejected", FIRST))
    (block,) = report(three_gaps)["Map"]
    counted, rejected, cloud = (colour_at(block, *at) for at in ((50, 15), (15, 15), (50, 95)))
    assert np.abs(counted - ORANGE).max() < 70 < np.abs(rejected - ORANGE).max()
    assert np.abs(cloud - 0x99).max() < 25
    assert [key["label"] for key in block["legend"]] == ["Clearing", "Not assessed"]
    west, _, east, _ = block["extent"]
    assert block["scale_bar"]["label"] == "200 m"
    assert block["scale_bar"]["share"] * (east - west) == pytest.approx(200)
    # 12 degrees east of the grid's central meridian, true north lies to the left of its own.
    assert block["north"]["degrees"] == pytest.approx(-9.2, abs=0.5)


def test_sheets_tell_nil_from_not_assessed_and_name_the_reviewer(three_gaps, tmp_path):
    save_review(three_gaps, ("rejected", FIRST))
    shapes = [(0, 0, 30, 30), (40, 0, 50, 30), (0, 80, 10, 95), (0, 92, 9, 98), (200, 0, 210, 10)]
    source = save(tmp_path / "s.gpkg", [*shapes, None], stand_age=[5] * 6, code=list("abcdef"))
    found = report(three_gaps, stands=Stands(source), sheets=True)
    assert [row[1:2] + row[4:5] for row in rows(found["Stands"])] == [
        *(["a", "0.00"], ["b", "1.00"], ["c", "0.00"]),
        *([name, "not assessed"] for name in "def"),
    ]
    a, b, c, d, e, _ = (found[f"Stand {name} (no. {n})"] for n, name in enumerate("abcdef", 1))
    assert "No clearing was found." in words(a) and "Reviewed by A, 2027-01-01" in words(a)
    assert rows(a, 1) == [["Clearing", "Rejected", "A", "2027-01-01", "", "", "1.00"]]
    assert "Clearing: 1.00 ha" in words(b) and "Nobody has recorded a review" in words(b)
    assert "in the part that could be assessed" in words(c)
    assert "This stand could not be assessed" in words(d)
    assert len(of_type(c, "pictures")[0]["pictures"]) == 2 and not of_type(e, "pictures")


def test_a_long_table_keeps_the_stands_with_most_clearing(three_gaps, tmp_path, monkeypatch):
    monkeypatch.setattr(stand_section, "MOST_LISTED", 2)
    stands = Stands(save(tmp_path / "s.gpkg", [THIRD, FIRST, (0, 70, 5, 75), SECOND]))
    found = report(three_gaps, stands=stands)["Stands"]
    assert [row[0] for row in rows(found)] == ["2", "4"] and "of 4" in words(found)


def test_the_page_stands_alone_and_keeps_text_as_text(three_gaps, tmp_path):
    markup = '"><b>bold</b> & {{ 7 * 7 }} pădure'
    save_review(three_gaps, ("accepted", SECOND), note=markup)
    stands = save(tmp_path / "s.gpkg", [SECOND], name=[markup])
    options = "--title", markup, "--author", markup, "--stands", stands, "--sheets"
    done = command("report", three_gaps, *options, "--out", tmp_path / "r.html")
    assert done.returncode == 0, done.stderr
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"b", "script", "link"} and page.text.count(markup) == 9
    assert len(page.links) == 1 + 2 * 3 + 2
    for link in page.links:
        content = base64.b64decode(link.removeprefix("data:image/jpeg;base64,"), validate=True)
        assert cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR).std() > 1


def test_the_commands_repeat_the_map_and_the_report(tmp_path, monkeypatch):
    before = shutil.copy(BEFORE, tmp_path / "it's $old.tif")
    images = Image(str(before), date="2018-07-02"), Image(str(AFTER), date="2019")
    mapped(tmp_path / "my result", *images, alpha=2, min_area=0.1)
    stands = Stands(save(tmp_path / "s.gpkg", [shapely.Point(9, 9)]), 20.0)
    settings = {"title": "-5 ha", "stands": stands, "sheets": True, "forest": Forest(min_area=0.5)}
    found = report(tmp_path / "my result", **settings)
    first, second = (b["text"] for b in found["To repeat the run"] if b["style"] == "code")

    options = build_parser().parse_args(shlex.split(first)[1:])
    assert options.images == [str(before), str(AFTER)]
    assert (options.alpha, options.min_area) == (2, 0.1)
    assert options.dates == "2018-07-02,2019"
    monkeypatch.chdir(tmp_path)
    main(shlex.split(second)[1:])
    again = Page("r-repeat.html").text.replace("r-repeat-repeat", "r-repeat")
    assert again == Page("r.html").text


def test_a_new_option_reaches_the_settings_and_the_command():
    @dataclass(frozen=True)
    class SmoothedMapJob(MapJob):
        smoothing: Annotated[float, Option("Smoothing (m)")] = 0.0

    job = SmoothedMapJob((Image("a.tif"),), "out", alpha=2)
    assert option_rows(job) == []
    job = replace(job, smoothing=2.5)
    assert option_rows(job) == [("Smoothing (m)", "2.5")]
    assert map_command(job) == "coppice map a.tif --alpha 2 --smoothing 2.5 --out out-repeat"


def test_every_block_decodes_to_its_own_class(tmp_path):
    mapped(result := tmp_path / "series", *sorted(SAMPLE.glob("*.tif"))[:3])
    stored = json.loads(json.dumps(finish(job_for(result))))
    decoded = decode(ReportResult, stored)
    blocks = [block for section in decoded.content.sections for block in section.blocks]
    assert len({type(block) for block in blocks}) == 6
    assert encode(decoded) == stored


def test_a_command_holds_no_credentials():
    stands = Stands("PG:dbname=forest user=me password=secret")
    permits = Permits("https://me:secret@example.org/permits.gpkg?key=secret")
    line = report_command(ReportJob("result", "r.html", stands=stands, permits=permits))
    assert "secret" not in line and "dbname=forest" in line and "permits.gpkg" in line


def test_windows_quoting():
    assert [windows_quoted(w) for w in (r"C:\a.tif", "C:\\my maps\\", 'a "b"', "1,2", "")] == [
        *(r"C:\a.tif", r'"C:\my maps\\"', r'"a ""b"""', '"1,2"', '""')
    ]


def test_accuracy_comes_with_its_warnings(three_gaps, tmp_path):
    places = [shapely.Point(x + 0.5, y) for y in (15.5, 70.5) for x in range(40, 50)]
    points = save(tmp_path / "points.gpkg", places, reference=[1] * 8 + [0] * 12)
    estimate = EstimateJob(f"{three_gaps}/clearing_2018-07-01_2019-07-01.tif", points)
    found = report(three_gaps, estimates=(estimate,))["Accuracy"]
    assert rows(found)[1][:6] == ["Clearing (1)", "10", "3.50", "2.80", "± 0.91", "80.0% ± 26.1%"]
    events = []
    run(estimate, events.append)
    warnings = [str(event.message) for event in events if isinstance(event, Notice)]
    assert warnings and all(warning in words(found) for warning in warnings)


def test_a_series_charts_the_reviewed_hectares(tmp_path):
    mapped(result := tmp_path / "series", *sorted(SAMPLE.glob("*.tif")))
    save_review(result, ("accepted", (0, 0, 100, 100)))
    found = report(result, stands=Stands(save(tmp_path / "s.gpkg", [(0, 0, 100, 100)])))
    *periods, total = (float(row[-1]) for row in rows(found["Hectares"]))
    assert len(periods) == 3 and periods[1] == 100 and total == pytest.approx(sum(periods))
    assert float(rows(found["Stands"])[0][4]) == total
    assert ">100</text>" in Path(found["Change over time"][0]["file"]).read_text()


def test_one_date(tmp_path):
    mapped(result := tmp_path / "one", AFTER)
    found = report(result, stands=Stands(save(tmp_path / "s.gpkg", [FIRST])), sheets=True)
    assert "There is one date" in words(found["Findings"])
    assert found["Map"][0]["legend"][-1]["label"] == "Vegetation"
    assert len(of_type(found["Stand no. 1"], "pictures")[0]["pictures"]) == 1
    assert refused(job_for(result, cut_off="2020", overwrite=True)) == "one_date"


def test_imagery_with_no_date_and_no_place(pair_result, tmp_path):
    images = [
        Raster.open(path).but(crs=None, transform=Affine.identity()).save(tmp_path / name)
        for path, name in ((BEFORE, "old.tif"), (AFTER, "new.tif"))
    ]
    mapped(tmp_path / "bare", *images, resolution=10)
    shutil.copytree(pair_result, tmp_path / "placed" / "result")
    found, placed = report(tmp_path / "bare"), report(tmp_path / "placed" / "result")
    (block,) = found["Map"]
    assert (block["crs"], block["north"], block["scale_bar"]["label"]) == (None, None, "200 m")
    assert np.abs(pixels(block) - pixels(placed["Map"][0])).mean() < 2
    pictures = of_type(found["Largest patches of clearing"], "pictures")[0]["pictures"]
    assert [picture["caption"] for picture in pictures] == ["old (undated)", "new (undated)"]


def test_all_cloud_is_not_a_nil_finding(pair_result, tmp_path):
    whole = squares((0, 0, 100, 100))
    found = report(redrawn(pair_result, tmp_path / "result", whole, ~whole, whole), cut_off="2020")
    assert not of_type(found["Cut-off date: 2020"], "table")
    assert "None of the area could be assessed" in words(found["Findings"])
    assert "Clearing:" not in words(found["Findings"])
    assert rows(found["Hectares"])[0][-1] == "not assessed"


def test_imagery_that_has_moved_costs_only_the_pictures(three_gaps, tmp_path):
    edit_summary(three_gaps, lambda s: s["job"]["images"][0].update(source=f"{tmp_path}/gone.tif"))
    events = []
    job = job_for(three_gaps, stands=Stands(save(tmp_path / "s.gpkg", [FIRST])), sheets=True)
    run(job, events.append)
    assert [e.message.id for e in events if isinstance(e, Notice)] == ["report_without_pictures"]
    page = Page(job.out)
    assert "There are no pictures" in page.text and "Patch 1: 2.00 ha" in page.text
    assert len(page.links) == 1  # the map, of the patches alone


def test_refusals_leave_nothing(three_gaps, tmp_path):
    many = Stands(save(tmp_path / "many.gpkg", [FIRST] * 501, name=["a"] * 501))
    job = job_for(three_gaps)
    assert refused(replace(job, sheets=True)) == "sheets_need_stands"
    assert refused(replace(job, stands=many, sheets=True)) == "too_many_sheets"
    assert refused(replace(job, stands=many, name_field="title")) == "no_such_field"
    assert refused(replace(job, out=str(tmp_path / "r.pdf"))) == "report_not_html"
    assert refused(replace(job, result=str(tmp_path))) == "not_a_result"
    assert {path.name for path in tmp_path.iterdir()} == {"many.gpkg", "result"}
    Path(job.out).write_text("signed")
    assert refused(job) == "file_exists" and Path(job.out).read_text() == "signed"


def test_a_cancel_among_the_sheets_leaves_nothing(three_gaps, tmp_path):
    fractions = []

    def cancel_half_way(event):
        fractions.append(event.fraction if isinstance(event, Progress) else 0)
        if fractions[-1] > 0.5:
            raise CancelledError

    stands = Stands(save(tmp_path / "s.gpkg", [FIRST] * 20))
    assert run(job_for(three_gaps, stands=stands, sheets=True), cancel_half_way) == Cancelled()
    assert fractions == sorted(fractions) and fractions[-1] < 0.6
    assert {path.name for path in tmp_path.iterdir()} == {"s.gpkg", "result"}
