"""From labels to a model file that maps."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from coppice.backend.analysis.accuracy.evaluate import evaluate
from coppice.backend.contract.errors import CancelledError
from coppice.backend.contract.events import Curve, Notice
from coppice.backend.contract.jobs import Image, Labels, MapJob, TrainJob
from coppice.backend.runner import run


@pytest.fixture
def job(scene, other_date, rule_labels, tmp_path):
    out = str(tmp_path / "models/my forest.onnx")
    return TrainJob((Image(scene),), (Labels(rule_labels),), out, (Image(other_date),), minutes=0.1)


@pytest.fixture
def picture_job(tiles, tmp_path):
    parts = (Image(tiles["images"]),), (Labels(tiles["labels"]),)
    return TrainJob(*parts, str(tmp_path / "m.onnx"), (Image(tiles["later"]),), 0.5, minutes=0.05)


@pytest.fixture
def score(finish, tmp_path):
    def iou(model, image, reference):
        out = tmp_path / "map"
        summary = finish(MapJob((Image(image),), str(out), model, 0.5, overwrite=True))
        return evaluate(str(out / summary["layers"][0]["path"]), reference).iou

    return iou


def test_quick_from_the_command_line(picture_job, tiles, score):
    arguments = ["--images", tiles["images"], "--labels", tiles["labels"], "--resolution", "0.5"]
    command = [sys.executable, "-m", "coppice.backend.cli", "train", "--method", "quick"]
    subprocess.run([*command, *arguments, "--out", picture_job.out], check=True)
    assert score(picture_job.out, f"{tiles['later']}/3.tif", f"{tiles['labels']}/3.tif") > 0.85


@pytest.mark.parametrize("teacher", ["sam2.1-tiny", "dinov2", "unet", "deeplabv3+"])
def test_each_large_network_trains_and_maps(teacher, picture_job, tiles, finish, score, unhurried):
    result = finish(replace(picture_job, teacher=teacher, pseudo_weight=0, minutes=0.1))
    assert result["card"]["fixed_window"]
    everything = 0.25  # the score of calling it all vegetation
    assert score(result["path"], f"{tiles['later']}/3.tif", f"{tiles['labels']}/3.tif") > everything


def test_pretraining_teacher_and_student(picture_job, tiles, finish, score, unhurried):
    events = []
    result = finish(
        replace(picture_job, teacher="small", pretrain=True, minutes=0.2), events.append
    )
    curves = [event for event in events if isinstance(event, Curve)]
    assert list(dict.fromkeys(curve.stage for curve in curves)) == [
        "pretraining",
        "teacher",
        "student",
    ]
    assert result["reason"]["id"].startswith("kept_")
    assert score(result["path"], f"{tiles['later']}/3.tif", f"{tiles['labels']}/3.tif") > 0.8


def test_a_model_learns_the_users_definition_and_can_be_trained_on(
    job, scene, rule_labels, finish, score, unhurried
):
    first = finish(replace(job, minutes=0.25))
    assert first["card"]["name"] == "my forest"
    assert score(job.out, scene, rule_labels) > max(score("satellite", scene, rule_labels), 0.85)
    assert run(job, lambda event: None).message.id == "model_exists"
    again = finish(replace(job, method="quick", start_from=job.out, overwrite=True))
    assert again["card"]["training_data"][1:] == first["card"]["training_data"]
    assert [path.name for path in Path(job.out).parent.iterdir()] == ["my forest.onnx"]


def test_a_seed_repeats_a_run_even_if_it_is_interrupted(job, finish, unhurried):
    unbroken = Path(finish(job)["path"]).read_bytes()
    Path(job.out).unlink()

    def crash_late(event):
        if isinstance(event, Curve) and event.fraction > 0.7:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(job, crash_late)
    events = []
    assert Path(finish(job, events.append)["path"]).read_bytes() == unbroken
    assert [event.message.id for event in events if isinstance(event, Notice)] == ["resuming"]
    assert min(event.fraction for event in events if isinstance(event, Curve)) > 0.5


def test_cancel_keeps_the_best_model_so_far(job, scene, rule_labels, finish, score):
    def cancel_soon(event):
        if isinstance(event, Curve):
            raise CancelledError

    assert finish(replace(job, minutes=5), cancel_soon)["stopped"]
    assert score(job.out, scene, rule_labels) > 0.6


def test_weights_from_a_folder(picture_job, tmp_path):
    job = replace(picture_job, teacher="unet", weights=str(tmp_path))
    assert run(job, lambda event: None).message.id == "no_weights_in_folder"
    (tmp_path / "model.safetensors").write_text("cut short")
    assert run(job, lambda event: None).message.id == "wrong_weights"
