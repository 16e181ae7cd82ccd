"""The catalogue's networks. Those whose weights can't be had run on random ones."""

import json
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

from coppice.backend.cli import main
from coppice.backend.contract.errors import CoppiceError
from coppice.backend.contract.events import Curve, Notice
from coppice.backend.contract.jobs import CATALOGUE, NETWORKS, Image, Labels, TrainJob
from coppice.backend.contract.jobs.catalogue import FINE_TUNED, FROZEN
from coppice.backend.inference.engines.engine import Engine
from coppice.backend.models.catalogue import named
from coppice.backend.models.file import load_model
from coppice.backend.runner import run
from coppice.backend.training import session
from coppice.backend.training.export import export
from coppice.backend.training.networks import dino, weights
from coppice.backend.training.networks.catalogue import PRETRAINED, QUICK, SMALL, build
from coppice.backend.training.networks.sam import MobileSam
from coppice.backend.training.torch_runtime import Torch

ROOT = Path(__file__).resolve().parents[2]
TINY = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}


@pytest.fixture(scope="module")
def aerial():
    return named("aerial")


@pytest.fixture
def job(tiles, tmp_path):
    images, labels = (Image(tiles["images"]),), (Labels(tiles["labels"]),)
    return TrainJob(images, labels, str(tmp_path / "model.onnx"), resolution=0.75, minutes=0.05)


def tiny_dino(design, folder):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(**design | TINY)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    return str(folder)


def refusal(job):
    return run(job, lambda event: None).message


def test_every_entry_has_a_network_and_is_listed(capsys):
    ours = {name for name, entry in CATALOGUE.items() if entry.family in (FINE_TUNED, FROZEN)}
    assert ours - {SMALL} == set(PRETRAINED) - {QUICK}
    assert set(NETWORKS) == {name for name in ours if CATALOGUE[name].family == FINE_TUNED}
    assert all(
        CATALOGUE[name].page.endswith(PRETRAINED[name].weights.repository)
        for name in ours - {SMALL}
    )
    assert main(["models"]) == 0
    listing, page = capsys.readouterr().out, (ROOT / "docs/catalogue.md").read_text()
    assert all(f"\n{name} " in listing and f"| `{name}` |" in page for name in CATALOGUE)


def test_a_restricted_licence_is_refused_before_any_download(job, monkeypatch):
    monkeypatch.delattr(weights.Weights, "folder")
    said = refusal(replace(job, network="dinov3-small"))
    assert said.id == "licence_not_accepted"
    assert "DINOv3 License" in str(said)
    assert CATALOGUE["dinov3-small"].page in str(said)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(session, "find_spec", lambda module: None)
    with pytest.raises(CoppiceError, match="ultralytics"):
        session.check_terms("yolo11s-seg", accept_licence=True)


def test_a_students_missing_weights_are_found_before_the_teacher_trains(job):
    events = []
    assert run(replace(job, student="mobilesam"), events.append).message.id == "weights_by_hand"
    shown = [event.message.args["name"] for event in events if isinstance(event, Notice)]
    assert shown[-2:] == ["SAM 2.1-Tiny", "MobileSAM"]
    assert not any(isinstance(event, Curve) for event in events)


@pytest.mark.parametrize("name", ["unet", "dinov2-small"])
def test_reflectance_is_refused_not_swapped(name, scene, rule_labels, tmp_path):
    job = TrainJob((Image(scene),), (Labels(rule_labels),), str(tmp_path / "m.onnx"), network=name)
    assert refusal(job).id == "network_needs_picture"


def test_a_frozen_backbone_stays_as_it_was_and_its_head_learns(job, tmp_path, finish, unhurried):
    folder, events = tiny_dino(dino.V3_SMALL, tmp_path / "weights"), []
    job = replace(job, network="dinov3-small", weights=folder, accept_licence=True, minutes=0.1)
    (iou,) = finish(job, events.append)["card"]["scores"].values()
    assert iou > 0.6  # of made-up woods, which any features tell from fields
    assert any(isinstance(event, Curve) and event.iou for event in events)
    assert any(isinstance(event, Notice) and event.message.id == "licence" for event in events)
    model = load_model(Path(job.out))
    stored = {tensor.raw_data for tensor in model.graph.graph.initializer}
    untrained = build("dinov3-small", model, folder)[0].backbone.parameters()
    assert all(weight.numpy().tobytes() in stored for weight in untrained)


@torch.no_grad()
def test_registers_keep_the_publishers_features_and_export(aerial, tmp_path, monkeypatch):
    folder = tiny_dino(dino.V2_LARGE | {"image_size": 518}, tmp_path)
    network, credits = build("dinov2-large", aerial, folder)
    pixels = torch.rand(1, 3, 224, 224)
    ours, theirs = (
        backbone(pixels, output_hidden_states=True).hidden_states[-1]
        for backbone in (network.backbone, transformers.AutoModel.from_pretrained(folder))
    )
    torch.testing.assert_close(ours, theirs)
    for key, value in TINY.items():
        monkeypatch.setitem(dino.V2_LARGE, key, value)
    assert_rebuilds(network, credits, aerial)


def assert_rebuilds(network, credits, start):
    model = export(network.eval(), start.card.with_text(training_data=credits))
    image = np.random.default_rng(0).random((1, 3, *[model.card.window] * 2), np.float32)
    (found,) = Torch(model, "fp32", "cpu").run(0, {"image": image}, ["vegetation"])
    expected = Engine(model, "cpu").encode(image[0]).vegetation
    np.testing.assert_allclose(found[0, 0], expected, atol=2e-3)


def as_published(state):
    """Under the names in MobileSAM's tiny_vit_sam.py, with the classifier that it saves."""
    renamed = {"norm_head.weight": torch.ones(320), "head.weight": torch.ones(1000, 320)}
    for name, value in state.items():
        name = re.sub(r"stages\.(\d)\.down", lambda m: f"stages.{int(m[1]) - 1}.down", name)
        name = re.sub(
            r"patch_embed\.conv(\d)", lambda m: f"patch_embed.seq.{2 * int(m[1]) - 2}", name
        )
        renamed[name.replace("stages.", "layers.").replace(".conv.", ".c.")] = value
    return renamed


def test_mobile_sam_loads_both_published_forms(aerial, tmp_path):
    torch.manual_seed(0)
    source, file = MobileSam(None).backbone.state_dict(), tmp_path / "mobile_sam.pt"
    encoder = as_published(source)
    assert "layers.2.downsample.conv2.c.weight" in encoder
    whole = {f"image_encoder.{name}": value for name, value in encoder.items()}
    whole["mask_decoder.transformer.layers.0.norm1.weight"] = torch.ones(256)
    forms = {"mobilesam": (whole, file), "mobilesamv2": ({"model": encoder}, tmp_path)}
    for name, (saved, chosen) in forms.items():
        torch.save(saved, file)
        network, credits = build(name, aerial, str(chosen))
        torch.testing.assert_close(network.backbone.state_dict(), source)
    assert network.levels(torch.rand(1, 3, 64, 64))[-1].shape == (1, 256, 4, 4)
    network.window = 224, 32  # quicker
    assert_rebuilds(network, credits, aerial)


@torch.no_grad()
def test_a_sam2_checkpoint_gives_the_features_of_metas_package(aerial, tmp_path, monkeypatch):
    for folder in ROOT.glob(".env/sam2/lib/*/site-packages"):
        monkeypatch.syspath_prepend(folder)
    sam2 = pytest.importorskip("sam2.build_sam", reason="make test-training fetches Meta's sam2")
    torch.manual_seed(0)
    whole = sam2.build_sam2("configs/sam2.1/sam2.1_hiera_t.yaml", device="cpu")
    trunk, pixels = whole.image_encoder.trunk, torch.randn(1, 3, 160, 224)
    for weight in trunk.parameters():  # or the positions and norms would all be alike
        weight += 0.02 * torch.randn_like(weight)
    expected = trunk(pixels)
    fine_tuned = {f"module.encoder.{k}": v for k, v in whole.image_encoder.state_dict().items()}
    forms = {"sam2.1-tiny": {"model": whole.state_dict()}, "sam2-tiny": fine_tuned}
    for name, saved in forms.items():
        torch.save(saved, tmp_path / "saved.pt")
        network = build(name, aerial, str(tmp_path / "saved.pt"))[0].eval()
        torch.testing.assert_close(network.levels(pixels), expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("saved", [{"other": torch.ones(1)}, SimpleNamespace(code="not weights")])
def test_another_checkpoint_is_refused(saved, aerial, tmp_path):
    torch.save(saved, tmp_path / "saved.pt")
    with pytest.raises(CoppiceError, match="not the weights of ChaoningZhang/MobileSAM"):
        build("mobilesam", aerial, str(tmp_path / "saved.pt"))


def test_shards_all_come_from_the_first_commit_seen(tmp_path, monkeypatch):
    commits, asked = iter(["a" * 40, "b" * 40]), []
    (tmp_path / weights.SHARDS).write_text(json.dumps({"weight_map": {"x": "1", "y": "2"}}))
    hub = {
        "cached_assets_path": lambda *_: tmp_path,
        "get_hf_file_metadata": lambda _: SimpleNamespace(commit_hash=next(commits)),
        "hf_hub_download": lambda _, name, revision: (
            asked.append((name, revision)) or tmp_path / name
        ),
    }
    for name, mock in hub.items():
        monkeypatch.setattr(huggingface_hub, name, mock)
    sharded = weights.Weights("owner/name", None, "", ("config.json", weights.SHARDS))
    assert sharded.folder() == sharded.folder() == tmp_path
    assert set(asked) == {(name, "a" * 40) for name in (*sharded.files, "1", "2")}
