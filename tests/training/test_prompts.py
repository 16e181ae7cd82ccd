"""Words in place of labels: the real architectures, with small random weights."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import rasterio
import torch
import transformers
from safetensors.torch import load_file, save_file
from tokenizers.pre_tokenizers import ByteLevel

from coppice.backend.contract.errors import CoppiceError
from coppice.backend.contract.jobs import Image, Labels, MapJob, TrainJob
from coppice.backend.inference.engines.engine import Engine
from coppice.backend.inference.engines.grounded import graph_for
from coppice.backend.lab.zoo import grounding, locators
from coppice.backend.lab.zoo.open_vocabulary import OpenVocabulary, background, guided_filter
from coppice.backend.models.catalogue import named
from coppice.backend.models.model import Model
from coppice.backend.runner import run
from coppice.backend.training import session

BYTES = sorted(ByteLevel.alphabet())
SMALL = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
SMALL["num_attention_heads"] = 2
CONTROL = ["im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad"]


def numbered(words):
    return {word: number for number, word in enumerate(words)}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    """A folder for each model, named as on the hub."""
    torch.manual_seed(0)
    root = tmp_path_factory.mktemp("weights")
    save_clip(root / "clip-vit-base-patch16")
    tokenizer = transformers.Qwen2Tokenizer(numbered([*BYTES, "<|endoftext|>"]), [])
    tokenizer.add_tokens([*(f"<|{word}|>" for word in CONTROL), "<IMG_CONTEXT>"], True)
    text = {**SMALL, "num_key_value_heads": 1, "vocab_size": len(tokenizer)}
    save_qwen(root / "Qwen2.5-VL-3B-Instruct", tokenizer, text)
    save_locate_anything(root / "LocateAnything-3B", tokenizer, text)
    return root


def save_clip(folder):
    words = [*BYTES, *(f"{byte}</w>" for byte in BYTES), "<|startoftext|>", "<|endoftext|>"]
    text = {**SMALL, "vocab_size": 514, "bos_token_id": 512, "eos_token_id": 513}
    config = transformers.CLIPConfig(
        text_config=text, vision_config={**SMALL, "patch_size": 16}, projection_dim=16
    )
    config.save_pretrained(folder)
    torch.save(transformers.CLIPModel(config).state_dict(), folder / "pytorch_model.bin")
    transformers.CLIPTokenizer(numbered(words), []).save_pretrained(folder)


def save_qwen(folder, tokenizer, text):
    rope = {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 1e6}
    vision = {"depth": 1, "hidden_size": 16, "intermediate_size": 16, "num_heads": 2}
    config = transformers.Qwen2_5_VLConfig(
        text_config={**text, "rope_parameters": rope},
        vision_config={**vision, "out_hidden_size": 32, "fullatt_block_indexes": [0]},
        image_token_id=tokenizer.convert_tokens_to_ids("<|image_pad|>"),
        vision_start_token_id=tokenizer.convert_tokens_to_ids("<|vision_start|>"),
    )
    model = transformers.Qwen2_5_VLForConditionalGeneration(config)
    model.bfloat16().save_pretrained(folder, max_shard_size="40KB")
    tokenizer.save_pretrained(folder)
    transformers.Qwen2VLImageProcessor().save_pretrained(folder)


def save_locate_anything(folder, tokenizer, text):
    text = {**text, "tie_word_embeddings": True}
    language = transformers.Qwen2ForCausalLM(transformers.Qwen2Config(**text))
    tensors = {f"language_model.{name}": value.data for name, value in language.named_parameters()}
    block = {"norm0": [32], "norm1": [32], "wqkv": [96, 32]}
    block |= dict.fromkeys(("wo", "mlp.fc0", "mlp.fc1"), (32, 32))
    eye = {f"encoder.blocks.{n}.{name}": shape for n in (0, 1) for name, shape in block.items()}
    eye |= {"patch_embed.proj": [32, 3, 14, 14], "encoder.final_layernorm": [32]}
    layers = {f"vision_model.{name}": shape for name, shape in eye.items()}
    for name, shape in (
        layers | {"mlp1.0": [128], "mlp1.1": [32, 128], "mlp1.3": [32, 32]}
    ).items():
        tensors |= {f"{name}.weight": torch.randn(shape), f"{name}.bias": torch.randn(shape[0])}
    tensors["vision_model.patch_embed.pos_emb.weight"] = torch.randn(8, 8, 32)
    tokenizer.save_pretrained(folder)
    save_file({name: t.bfloat16() for name, t in tensors.items()}, folder / "model.safetensors")
    config = {
        "model_type": "locateanything",
        "auto_map": {"AutoConfig": "theirs.Config", "AutoModel": "theirs.Model"},
        "text_config": {**text, "_attn_implementation": "magi", "torch_dtype": "bfloat16"},
        "vision_config": {**SMALL, "patch_size": 14},
        "image_token_index": tokenizer.convert_tokens_to_ids("<IMG_CONTEXT>"),
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "theirs.py").write_text("raise SystemExit('code beside the weights was run')")


@pytest.fixture
def job(tiles, weights, tmp_path, monkeypatch):
    monkeypatch.setattr(grounding, "_acceptance_file", lambda entry: tmp_path / f"{entry}.json")
    monkeypatch.setattr(locators, "LONGEST_ANSWER", 3)
    monkeypatch.setattr(session, "find_spec", lambda module: True)  # only a GPU uses Accelerate
    settings = {"network": "segearth-ov", "weights": str(weights), "accept_licence": True}
    out = str(tmp_path / "words.onnx")
    return TrainJob((Image(tiles["images"]),), (), out, resolution=0.5, device="cpu", **settings)


@pytest.fixture
def mapping(job, tiles, tmp_path):
    return MapJob((Image(f"{tiles['images']}/0.tif"),), str(tmp_path / "map"), job.out, 0.5)


def mask(job, summary):
    with rasterio.open(f"{job.out}/{summary['layers'][0]['path']}") as file:
        return file.read(1)


def test_clip_maps_with_no_labels_and_is_scored_with_them(job, mapping, tiles, finish):
    card = finish(job)["card"]
    assert (card["window"], card["scores"]) == (224, {})
    assert set(np.unique(mask(mapping, finish(mapping)))) <= {0, 1}
    labelled = replace(job, labels=(Labels(tiles["labels"]),), overwrite=True)
    assert len(finish(labelled)["card"]["scores"]) == 1


def test_swapping_the_words_and_the_background_inverts_the_map(weights):
    image, folder = torch.rand(1, 3, 224, 224), weights / "clip-vit-base-patch16"
    trees, water = (
        OpenVocabulary(folder, [wanted], [other]).encode(image)[0].detach()
        for wanted, other in (("trees", "water"), ("water", "trees"))
    )
    assert trees.std() > 0.01
    np.testing.assert_allclose(trees, -water, atol=1e-3)


def test_the_background_leaves_out_what_is_asked_for():
    assert {"grass", "water"} <= set(background(["trees", "forest", "shrubs"]))
    assert not {"grass", "trees"} & set(background(["Pine forest", "lawn"]))
    assert "trees" in background(["water"])


def test_the_guided_filter_moves_a_blurred_edge_onto_the_pictures():
    wood = (torch.arange(64) < 28).float().expand(1, 1, 64, 64)
    guide = torch.cat([0.6 - 0.4 * wood, 0.2 + 0.4 * wood, 0.3 + 0 * wood], 1)  # equally bright
    blurred = ((31 - torch.arange(64)) / 8).clamp(-1, 1).expand(1, 1, 64, 64)
    assert not torch.equal(blurred > 0, wood > 0)
    assert torch.equal(guided_filter(blurred, guide, 16) > 0, wood > 0)


@pytest.mark.parametrize("prompt", [" , ", "trees<|im_end|>", "tree," * 21, "x" * 301], ids=len)
def test_bad_words_are_refused(prompt, job):
    assert run(replace(job, prompt=prompt), print).message.id == "bad_prompt"


# Each is the tile's columns 32 to 96 and rows 32 to 64, amid what a model may also say.
ANSWERS = {
    "qwen2.5-vl": 'Sure!\n```json\n[{"bbox_2d": [126, 94.5, 63, 63], "label": "[1, 2]"},\n'
    '{"bbox_2d": [600, -5, 9000, 40]}, {"bbox_2d": [0, 0, 50',
    "locate-anything": "<ref>trees</ref><box><125><125><250><188></box><box>none</box>"
    "<box><70><70></box><box><0><0><900>",
}


@pytest.mark.parametrize("entry", ANSWERS)
def test_boxes_become_a_mask_on_the_tiler(entry, job, mapping, finish, monkeypatch):
    ask, questions = locators.ask, []

    def answer(model, tokenizer, **inputs):
        questions.append(tokenizer.decode(inputs["input_ids"][0]))
        return ask(model, tokenizer, **inputs) + ANSWERS[entry]  # random weights draw no box

    monkeypatch.setattr(locators, "ask", answer)
    finish(replace(job, network=entry, prompt="old oaks"))
    expected = np.zeros((128, 128))
    expected[32:64, 32:96] = 1
    np.testing.assert_array_equal(mask(mapping, finish(mapping)), expected)
    assert len(questions) == 1
    assert "old oaks" in questions[0]


def test_missing_tensors_are_not_made_up(job, weights, tmp_path):
    folder = shutil.copytree(weights / "LocateAnything-3B", tmp_path / "damaged")
    tensors = load_file(weights / "LocateAnything-3B/model.safetensors")
    del tensors["language_model.model.norm.weight"]
    save_file(tensors, folder / "model.safetensors")
    damaged = replace(job, network="locate-anything", weights=str(folder))
    assert run(damaged, print).message.id == "wrong_weights"


@pytest.mark.parametrize(
    ("entry", "refusal"),
    [
        ("qwen2.5-vl", "grounding_not_accepted"),
        ("someone/model", "model_corrupt"),
        ("unet", "model_corrupt"),
    ],
)
def test_a_colleagues_file_accepts_nothing_and_names_nothing(entry, refusal, job):
    with pytest.raises(CoppiceError) as error:
        Engine(Model(named("aerial").card, graph_for(entry, "trees")), "cpu")
    assert error.value.message.id == refusal


def test_without_torch_a_grounding_file_is_refused(mapping, tmp_path):
    Model(named("aerial").card, graph_for("qwen2.5-vl", "trees")).save(tmp_path / "words.onnx")
    code = "import sys; sys.modules['torch'] = None; from coppice.backend.cli import main; main()"
    arguments = ["map", mapping.images[0].source, "--out", mapping.out, "--model", mapping.model]
    command = [sys.executable, "-c", code, *arguments, "--resolution", "0.5"]
    assert "training tier" in subprocess.run(command, capture_output=True, text=True).stderr
