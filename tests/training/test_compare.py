"""coppice compare, from labels to the page."""

import csv
import json
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coppice.backend.analysis.accuracy.evaluate import evaluate
from coppice.backend.cli import main
from coppice.backend.contract import jobs
from coppice.backend.contract.codec import decode, encode
from coppice.backend.contract.errors import CancelledError
from coppice.backend.contract.events import Progress
from coppice.backend.contract.jobs import CompareJob, DataSet, Image, Labels, MapJob
from coppice.backend.contract.results.comparison import CompareResult
from coppice.backend.io.datasets import reading
from coppice.backend.lab.comparison.datasets import read_data
from coppice.backend.lab.comparison.scoring import Scorer, pooled
from coppice.backend.models.catalogue import named
from coppice.backend.runner import run

MODELS = Path(__file__).resolve().parents[2] / "resources/models"


@pytest.fixture
def job(tiles, tmp_path):
    images, labels = (Image(tiles["images"]),), (Labels(tiles["labels"]),)
    return CompareJob(images, labels, str(tmp_path / "out"), resolution=1, training_minutes=0.01)


def test_every_model_is_scored_or_says_why_not(job, tiles, finish, tmp_path):
    (odd := tmp_path / "=<b>.onnx").write_text("not a model")
    other = DataSet(tiles["later"], tiles["labels"], 0.5, name="Later")
    models = str(odd), "small", "satellite", "dinov3-small"
    job = replace(job, models=models, transfer=(other,), megapixels=0.1)
    assert jobs.from_json(jobs.to_json(job)) == job
    events = []
    result = finish(job, events.append)

    small, *others = saved = json.loads(Path(result["json"]).read_text())["models"]
    assert result["format"] == 1
    assert named(result["best"]).card.name == small["name"] == "small"
    assert small["interval"][0] <= small["scores"]["iou"] <= small["interval"][1]
    assert min(small["cost"][name] for name in ("parameters", "gflops", "seconds")) > 0
    assert small["curve"] and small["robustness"]["worst"]["change"] <= small["robustness"]["mean"]
    native, matched = (small["transfer"][0][how] for how in ("native", "matched"))
    assert native["true_positives"] + native["false_negatives"] == 2 * 64**2
    assert matched["true_positives"] + matched["false_negatives"] == pytest.approx(5 * 32**2, 0.1)
    assert all(row["reason"] and not row["scores"] for row in others)
    assert "unexpected" not in [row["reason"]["id"] for row in others]

    decoded = decode(CompareResult, result)
    assert decoded.models[0].curve[0].loss == small["curve"][0]["loss"]
    assert encode(decoded) == result

    page = Path(result["page"]).read_text()
    assert "=&lt;b&gt;.onnx" in page and "<b>" not in page
    with Path(result["csv"]).open(encoding="utf-8-sig") as file:
        table = list(csv.DictReader(file))
    assert [bool(row["iou"]) for row in table] == [bool(row["scores"]) for row in saved]
    assert table[1]["model"] == "'=<b>.onnx"
    fractions = [event.fraction for event in events if isinstance(event, Progress)]
    assert fractions == sorted(fractions)
    assert len(list(Path(job.out).iterdir())) == 4
    assert run(job, events.append).message.id == "results_exist"


def test_no_test_label_trains_or_picks_a_checkpoint_on_any_date(job, tiles):
    job = replace(job, images=(*job.images, Image(tiles["later"])))
    with reading():
        data = read_data(job, 1e9, lambda *_: None)
    assert len(data.test.tiles) >= 4
    for tile in data.test.tiles:
        tested = ~np.isnan(tile.label)
        shown = next(e for e in data.examples if np.array_equal(e.image, tile.image[..., :3]))
        dates = [e for e in data.examples if e.origin == shown.origin]
        assert len(dates) == 2 and all(np.isnan(e.label[tested]).all() for e in dates)


def test_the_score_is_that_of_the_map(scene, other_date, rule_labels, finish, tmp_path):
    tests = {"test_images": (Image(scene),), "test_labels": (Labels(rule_labels),)}
    job = CompareJob((Image(other_date),), (Labels(rule_labels),), "", **tests)
    with reading():
        data = read_data(job, 1e9, lambda *_: None)
    score = pooled(
        Scorer(named("satellite"), "onnxruntime-fp32", data.test).counts(data.test, lambda _: None)
    )
    finish(MapJob((Image(scene),), str(tmp_path / "map"), min_area=0, device="onnxruntime-fp32"))
    summary = json.loads((tmp_path / "map/summary.json").read_text())
    mapped = evaluate(str(tmp_path / "map" / summary["layers"][0]["path"]), rule_labels)
    assert score.iou == pytest.approx(mapped.iou, abs=0.002)
    assert data.overlaps_training


def test_a_cancel_keeps_the_finished_models(job, finish, tmp_path):
    def cancel(event):
        if isinstance(event, Progress) and event.message.args.get("number") == 2:
            raise CancelledError

    mine = shutil.copy(MODELS / "aerial.onnx", tmp_path / "mine.onnx")
    result = finish(replace(job, models=(str(mine), "small"), robustness=False), cancel)
    assert result["stopped"] and result["best"] == str(mine)
    assert result["models"][1]["reason"]["id"] == "compare_cancelled"
    assert not list(Path(job.out).glob("*.onnx"))


def test_so_does_being_terminated(tiles, tmp_path, monkeypatch):
    def terminated(job, row, data, minutes, on_progress, emit):
        signal.raise_signal(signal.SIGTERM)
        on_progress(0)

    monkeypatch.setattr("coppice.backend.lab.comparison.job.train_entry", terminated)
    data = ["--images", tiles["images"], "--labels", tiles["labels"], "--resolution", "1"]
    models = ["--models", "aerial", "small", "--no-robustness"]
    assert main(["compare", *data, *models, "--out", str(tmp_path / "out")]) == 0
    result = json.loads((tmp_path / "out/comparison.json").read_text())
    assert result["stopped"] and result["best"] == "aerial"


def test_bad_requests_are_refused_before_any_work(job):
    for refusal, settings in {
        "unknown_model": {"models": ("unnet",)},
        "compare_no_models": {"models": ()},
        "compare_test_pairs": {"test_images": job.images},
        "compare_same_test": {"test_images": job.images, "test_labels": job.labels},
        "bad_setting": {"transfer": (DataSet("a", "b", -1),)},
    }.items():
        assert run(replace(job, **settings), print).message.id == refusal
    assert not Path(job.out).exists()
