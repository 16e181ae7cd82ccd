import json

import numpy as np
import pytest
from support import AFTER, BEFORE, Raster, command, layer

from coppice.backend.cli import main

TRUTH = Raster(np.array([[[1, 1, 1, 0], [1, 0, 0, 0], [255, 255, 1, 0]]], "uint8"))
GUESS = TRUTH.but(values=np.array([[[1, 1, 0, 1], [1, 1, 0, 0], [1, 0, 255, 0]]], "uint8"))
SCORES = {
    "precision": 3 / 5,
    "recall": 3 / 4,
    "f1": 2 / 3,
    "iou": 1 / 2,
    "accuracy": 2 / 3,
    "not_assessed": 1,
}


def test_map_with_dates_in_place_of_the_files_own(out, clean_hectares):
    result = command("map", AFTER, BEFORE, "--out", out, "--dates", "2010-07-01,2016-07-01")
    regrowth = layer(json.loads((out / "summary.json").read_text()), "regrowth")
    assert regrowth["path"] == "regrowth_2010-07-01_2016-07-01.tif"
    assert regrowth["hectares"] == pytest.approx(clean_hectares, rel=0.02)
    assert f"{regrowth['hectares']:.2f} ha" in result.stdout


@pytest.mark.parametrize(
    "arguments", [["gone.tif"], [AFTER, "--dates", "2018,2019"], [AFTER, "--min-area", "x"]]
)
def test_refusal_is_one_line_and_exits_2(arguments, out):
    result = command("map", *arguments, "--out", out)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)


def test_inspect(capsys):
    assert main(["inspect", str(AFTER)]) == 0
    assert json.loads(capsys.readouterr().out)["images"][0]["bands"] == "blue,green,red,nir,scl"


@pytest.mark.parametrize(
    ("guess", "truth"),
    [
        (GUESS, TRUTH),
        (GUESS.warped(GUESS.crs, GUESS.transform @ GUESS.transform.scale(0.5), (6, 8)), TRUTH),
        (GUESS, TRUTH.but(crs=None, transform=None)),
        (GUESS.but(nodata=0), TRUTH.bordered(255, 2)),
    ],
    ids=["same grid", "finer", "no georeference", "wider reference"],
)
def test_evaluate(guess, truth, tmp_path, capsys):
    paths = str(guess.save(tmp_path / "guess.tif")), str(truth.save(tmp_path / "truth.tif"))
    assert main(["evaluate", *paths, "--json"]) == 0
    scores = json.loads(capsys.readouterr().out)
    assert {name: scores[name] for name in SCORES} == pytest.approx(SCORES)


def test_evaluate_refuses_what_is_not_a_mask(capsys):
    assert main(["evaluate", str(AFTER), str(AFTER)]) == 2
    assert "A mask has" in capsys.readouterr().err
