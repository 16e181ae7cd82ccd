"""The promised figures, on real imagery that the models have never learnt from."""

import math
import subprocess
import sys

import pytest
from support import ROOT, refusal


def table(script, *arguments):
    command = [sys.executable, "-X", "utf8", ROOT / "benchmarks" / script, *arguments]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


@pytest.mark.parametrize(
    ("case", "least"), [("riverside", 0.6), ("drone", 0.65), ("zijinshan/2022", 0.82)]
)
def test_aerial_score(case, least, data):
    (row,) = table("accuracy.py", data / "test", "--only", case)
    assert float(row[-1]) >= least


def test_card_scores_the_satellite_model_beside_the_rule(data):
    (row,) = table("accuracy.py", data / "test", "--only", "romania 2018 to 2019")
    assert min(float(row[-2]), float(row[-1])) >= 0.85


# Each row's least and most. CPU time is left to the benchmark, as a busy machine would fail it.
SATELLITE = {
    "Meuse, 2017-07-07 to 2019-06-27": (0.92, 1),
    "Meuse, 97 dates, ever cleared": (0.92, 1),
    "Romania, 140 scenes, ever cleared": (0, 22),
    "Romania, 140 scenes, 2019's gaps": (95, 100),
    "Romania, 140 scenes, layers": (0, 40),
    "Romania, 2018-07-01 to leafless 2019-04-02": (0, 8),
    "Romania, clear pairs, June to October 2019": (95, 100),
    "Belgium a, held out": (95, 100),
    "Iberia 1081-1721": (0, 2),
    "Iberia 1977-1721": (0, 2),
    "Iberia 2617-1465": (0, 2),
    "Pennsylvania, July to leafless November": (0, 2),
    "Pennsylvania, clear November": (0, 5),
    "Romania, 2017-07-01 and 07-06, each alone": (0, 2),
    "Finland, vegetation": (0.91, 1),
    "Slovenia, vegetation": (0.91, 1),
    "Para, vegetation": (0.95, 1),
    "S2GLC, held out, vegetation": (0.82, 1),
    "The sample's account, pixel by pixel": (0, 0),
    "Rondonia's points": (0.795, 1),
    "Romania, 2018 to 2019": (0.85, 1),
    "Romania, reversed, regrowth": (0.85, 1),
    "Romania, felled from edge to edge": (0.75, math.inf),
    "Finland, harvested fields": (0, 0.05),
    "Romania, weeds of 2020": (0, 0.5),
    "Romania, at leaf-out": (0, 2),
    "Romania, shifted 2 px": (0, 0.2),
}
CENTRE = "Meuse, its centre"


@pytest.fixture(scope="module")
def satellite(data):
    """One run of the benchmark: each row's cells, by their titles."""
    only = [f"--only={case}" for case in (*SATELLITE, CENTRE)]
    titles, _, *rows = table("satellite.py", data, "--ours-only", *only)
    return {row[0]: dict(zip(titles, row, strict=True)) for row in rows}


def cases(*missed):
    """Every case. A missed target keeps its bound, and must leave the list once it is met."""
    miss = pytest.mark.xfail(
        reason="missed: see docs/benchmarks.md", raises=AssertionError, strict=True
    )
    return [pytest.param(case, marks=[miss] if case in missed else []) for case in SATELLITE]


@pytest.mark.parametrize(
    "case",
    cases(
        "Meuse, 97 dates, ever cleared",
        "Romania, 140 scenes, ever cleared",
        "Romania, clear pairs, June to October 2019",
        "Finland, vegetation",
        "Slovenia, vegetation",
        "S2GLC, held out, vegetation",
        "Rondonia's points",
    ),
)
def test_satellite_score(case, satellite):
    least, most = SATELLITE[case]
    assert least <= float(satellite[case]["Coppice"]) <= most


@pytest.mark.parametrize(
    "case", cases("Romania, clear pairs, June to October 2019", "Finland, harvested fields")
)
def test_masking_is_no_pass(case, satellite):
    assert float(satellite[case]["Not assessed"].rstrip("%") or 0) <= 5


def test_felling_is_dated_by_its_own_last_standing_scene(satellite):
    assert satellite[CENTRE]["Coppice"] == "2019-03-29"


def test_rgb_export_of_satellite_imagery_is_pointed_to_training(data, out):
    assert refusal(out, next((data / "test/amazon_rgb/images").iterdir())) == "satellite_picture"
