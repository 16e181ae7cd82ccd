"""The promised figures, on real imagery that the models have never learnt from."""

import subprocess
import sys

import pytest
from support import ROOT, refusal


def score(case, data):
    benchmark = [sys.executable, ROOT / "benchmarks/accuracy.py", data / "test", "--only", case]
    return float(subprocess.check_output(benchmark, text=True).split("|")[-2])


@pytest.mark.parametrize(
    ("case", "least"),
    [
        ("romania 2018 to 2019", 0.85),
        ("romania reversed", 0.85),
        ("riverside", 0.6),
        ("drone", 0.65),
        ("zijinshan/2022", 0.82),
        ("para", 0.95),
        ("felled from edge to edge", 0.75),
    ],
)
def test_score(case, least, data):
    assert score(case, data) >= least


@pytest.mark.parametrize(
    ("case", "most"), [("harvested", 0.05), ("weeds", 0.5), ("leaf-out", 2), ("shifted", 0.2)]
)
def test_false_change(case, most, data):
    assert score(case, data) <= most


def test_rgb_export_of_satellite_imagery_is_pointed_to_training(data, out):
    assert refusal(out, next((data / "test/amazon_rgb/images").iterdir())) == "satellite_picture"
