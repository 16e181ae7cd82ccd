"""YOLO11s-seg: the real architecture, with random weights in the publisher's format."""

import shutil

import numpy as np
import pytest
import torch

from coppice.backend.contract.events import Curve
from coppice.backend.contract.jobs import Image, Labels, MapJob, TrainJob
from coppice.backend.lab.zoo.instances import (
    Yolo,
    architecture,
    instance_loss,
    instances,
    merged,
    read_checkpoint,
)
from coppice.backend.runner import run


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("yolo") / "yolo11s-seg.pt"
    torch.save({"model": architecture(80).half(), "ema": None, "fitness": np.float64(0.5)}, path)
    return path


@pytest.fixture
def job(tiles, tmp_path):
    def with_weights(path):
        parts = (Image(tiles["images"]),), (Labels(tiles["labels"]),), str(tmp_path / "yolo.onnx")
        settings = {"network": "yolo11s-seg", "accept_licence": True, "weights": str(path)}
        return TrainJob(*parts, resolution=0.5, minutes=0.05, **settings)

    return with_weights


def test_it_trains_with_curves_and_maps(checkpoint, job, tiles, finish, tmp_path, monkeypatch):
    monkeypatch.setattr(Yolo, "crop", 64)
    monkeypatch.setattr(Yolo, "window", (64, 8))
    events = []
    result = finish(job(checkpoint.parent), events.append)
    assert any(isinstance(event, Curve) for event in events)
    assert "AGPL" in result["card"]["licence"]
    image = Image(f"{tiles['images']}/0.tif")
    assert finish(MapJob((image,), str(tmp_path / "map"), result["path"], 0.5))["layers"]


def test_ultralytics_is_offline_and_leaves_nothing():
    from ultralytics import utils

    assert not (utils.ONLINE or utils.AUTOINSTALL or utils.SETTINGS_FILE.exists())
    assert torch.save is torch.serialization.save


def test_reading_a_checkpoint_runs_nothing(tmp_path):
    class Copies:
        def __reduce__(self):
            return shutil.copyfile, (__file__, str(tmp_path / "copy"))

    layer = torch.nn.Sequential(torch.nn.Linear(2, 2, bias=False))
    torch.save({"model": layer, "note": Copies()}, tmp_path / "odd.pt")
    assert torch.equal(read_checkpoint(tmp_path / "odd.pt")["0.weight"], layer[0].weight)
    assert not (tmp_path / "copy").exists()


def test_another_file_is_refused(job, tmp_path):
    (tmp_path / "other.pt").write_text("not weights")
    assert run(job(tmp_path / "other.pt"), print).message.id == "wrong_weights"


def test_merging_matches_the_publishers_masks():
    from ultralytics.utils.ops import process_mask, xyxy2xywh

    torch.manual_seed(0)
    corners = torch.tensor([[4.0, 8, 40, 32], [24, 20, 60, 48], [0, 0, 64, 48]])
    scores = torch.tensor([0.9, 0.3, 0.2]).logit()  # the last is under the threshold
    coefficients, prototypes = torch.randn(3, 32), torch.randn(32, 12, 16)
    ours = merged(
        xyxy2xywh(corners).T[None], scores[None, None], coefficients.T[None], prototypes[None]
    )
    theirs = process_mask(prototypes, coefficients[:2], corners[:2], (48, 64))
    assert torch.equal(ours[0, 0] > 0, theirs.bool().any(0))


def test_a_box_does_not_end_where_the_labels_do():
    label = np.full((8, 16), np.nan, np.float32)
    label[:, 3], label[:, 12] = 1, 0
    np.testing.assert_allclose(instances(label)[1], [[0.25, 0.5, 0.5, 1]])


def test_unknown_ground_is_not_taught(checkpoint):
    network, labels = Yolo(checkpoint), torch.zeros(2, 1, 64, 64)
    labels[0, :, 8:40, 8:32], labels[..., 32:] = 1, torch.nan
    found = network.detector(torch.rand(2, 3, 64, 64))
    loss = instance_loss(network, found, labels)
    scores, masks = torch.autograd.grad(loss, [found["scores"], found["proto"]])
    for slopes in (scores[..., :64].reshape(2, 8, 8), masks):
        known, unknown = slopes.chunk(2, -1)
        assert known.any()
        assert not unknown.any()
