"""Segmenters made elsewhere. Each scores its classes by a known mix of a pixel's bands."""

import json
import shlex

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import Raster, command, mapped, mask, refusal

from coppice.backend.contract.errors import CoppiceError
from coppice.backend.contract.events import Done
from coppice.backend.contract.jobs import CardJob, Image, InspectJob
from coppice.backend.contract.results.summary import Summary
from coppice.backend.inference.engines.engine import Engine
from coppice.backend.models.file import load_model
from coppice.backend.models.wrapping import choose_classes
from coppice.backend.report.commands import map_command
from coppice.backend.runner import run

PIXELS = np.random.default_rng(0).integers(3, 250, (4, 150, 170), "uint8")
MIX = np.array([[4.13, -2.21, -1.77, 1.3], [-2.3, 3.91, -1.59, -1.1], [-1.9, -2.07, 4.3, 0.7]], "f")
MEAN, STD = [0.4, 0.5, 0.45], [0.2, 0.3, 0.25]
NAMES = {0: "_background", 1: "building", 2: "woodland"}


def segmenter(path, classes=3, shape=(1, 3, 64, 64), steps=(), kind="FLOAT", opset=13, **said):
    """`steps` are further operators, each as its name and its attributes."""
    last = shape[3] == 3
    first = [("Cast", {"to": TensorProto.FLOAT}), *[("Transpose", {"perm": [0, 3, 1, 2]})] * last]
    steps = [*first, ("Conv", {}), *steps]
    names = ["image", *(f"step{n}" for n in range(len(steps)))]
    nodes = [
        helper.make_node(op, [names[n], *["mix"] * (op == "Conv")], [names[n + 1]], **attributes)
        for n, (op, attributes) in enumerate(steps)
    ]
    mix = numpy_helper.from_array(MIX[:classes, : 3 if last else shape[1], None, None], "mix")
    image = helper.make_tensor_value_info("image", getattr(TensorProto, kind), shape)
    graph = helper.make_graph(
        nodes, "theirs", [image], [onnx.ValueInfoProto(name=names[-1])], [mix]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7)
    helper.set_model_props(model, {key: json.dumps(value) for key, value in said.items()})
    onnx.save(model, path)
    return str(path)


def deepness(folder, **settings):
    usual = {"model_type": "Segmentor", "resolution": 50, "class_names": NAMES}
    return segmenter(folder / "theirs.onnx", **usual | settings)


def logits(bands=3, mean=0, std=1):
    values = (PIXELS[:bands].T / 255 - mean) / std
    return (values @ MIX[:, :bands].T).T


def softmax(scores):
    return np.exp(scores) / np.exp(scores).sum(0)


def winners(scores, floor=0.5):
    return np.where(scores < floor, 0, scores).argmax(0)


@pytest.fixture
def image(tmp_path):
    path = Raster(PIXELS).save(tmp_path / "photo.tif", photometric="minisblack")
    return Image(str(path), bands="red,green,blue,nir")


def check(out, image, model, expected, **settings):
    summary = mapped(out, image, model=model, min_area=0, **settings)
    assert 0.02 < expected.mean() < 0.98
    assert (mask(out, summary, "vegetation") != expected).sum() <= 2
    return summary


SOFTMAX, SIGMOID = ("Softmax", {"axis": 1}), ("Sigmoid", {})
CROP = "Slice", {"starts": [6, 6], "ends": [-6, -6], "axes": [2, 3]}
LONE = {"classes": 1, "class_names": {0: "tree"}}
CASES = {
    "probabilities": ({"steps": [SOFTMAX]}, winners(softmax(logits())) == 2),
    "logits": ({}, winners(logits()) == 2),
    "no threshold": ({"steps": [SOFTMAX], "seg_thresh": 0}, logits().argmax(0) == 2),
    "standardised": (
        {"standardization_mean": MEAN, "standardization_std": STD},
        winners(logits(3, MEAN, STD)) == 2,
    ),
    "lone channel": ({**LONE, "steps": [SIGMOID], "seg_thresh": 0.7}, logits()[0] > np.log(7 / 3)),
    "no channel axis": (
        {**LONE, "steps": [SIGMOID, ("Squeeze", {"axes": [1]})], "opset": 11},
        logits()[0] > 0,
    ),
    "cropped, in an old opset": ({"steps": [CROP], "opset": 7}, winners(logits()) == 2),
    "fixed batch, odd sides": ({"shape": (2, 3, 75, 90), "opset": 21}, winners(logits()) == 2),
    "open size": ({"shape": ("n", 3, "h", "w"), "tiles_size": 100}, winners(logits()) == 2),
    "four bands": ({"shape": (1, 4, 64, 64)}, winners(logits(4)) == 2),
}


@pytest.mark.parametrize("case", CASES)
def test_a_deepness_model_gives_each_pixel_its_own_class(case, tmp_path, out, image):
    settings, expected = CASES[case]
    check(out, image, deepness(tmp_path, **settings), expected)


def test_classes_are_chosen_and_the_report_repeats_them(tmp_path, out, image):
    model = deepness(tmp_path, class_names={0: "a", 1: "b", 2: "c"})
    assert refusal(out, image, model=model) == "choose_classes"
    assert refusal(out, image, model=model, classes="d") == "no_such_class"
    assert refusal(out, image, model=model, classes="0,1,2") == "every_class"
    assert refusal(out, image, classes="1") == "model_has_no_classes"
    seen = run(InspectJob((image,), model), lambda event: None).result
    assert seen["classes"] == {"names": ["a", "b", "c"], "chosen": []}
    assert seen["model"]["resolution"] == [0.5, 0.5]

    summary = check(out, image, model, winners(logits()) != 1, classes="A, 2")
    assert "a, c" in summary["model"]["description"]
    words = shlex.split(map_command(Summary.read(out).job))
    assert words[words.index("--classes") + 1] == "A, 2"


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (["non-forest", "Forest"], (1,)),
        (["street", "low_vegetation", "trees", "shrub"], (2, 3)),
        (["other", "vegetation"], (1,)),
        ([""], (0,)),
    ],
)
def test_plain_names_need_no_choice(names, chosen):
    assert choose_classes("model", names, None) == chosen


def test_other_spellings_and_another_engine(tmp_path):
    path = tmp_path / "theirs.onnx"
    graph = onnx.load(segmenter(path, shape=("n", 3, "h", "w"), steps=[SOFTMAX]))
    helper.set_model_props(graph, {"names": repr(NAMES), "tile_size": "90", "tiles_overlap": "40"})
    onnx.save(graph, path)
    model = load_model(path)
    assert (model.chosen, model.card.window, model.card.margin) == ((2,), 96, 21)
    pytest.importorskip("openvino")
    window = PIXELS[:3, :96, :96].astype("float32") / 255
    exact, other = (Engine(model, e).encode(window).vegetation for e in ("cpu", "openvino-fp32"))
    np.testing.assert_allclose(other, exact, atol=1e-4)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"model_type": "Detector"}, "other_kind_of_model"),
        ({"model_type": "Regressor"}, "other_kind_of_model"),
        ({"steps": [("Flatten", {})]}, "not_a_segmenter"),
        ({"steps": [("Gelu", {"domain": "com.microsoft"})]}, "model_reaches_outside"),
        ({"standardization_mean": MEAN, "standardization_std": [0, 1, 1]}, "bad_standardisation"),
        ({"shape": (1, 3, "h", "w"), "tile_size": 10**6}, "bad_tile"),
        ({"resolution": "fine"}, "model_corrupt"),
    ],
)
def test_what_cannot_map_is_refused(settings, reason, tmp_path):
    deepness(tmp_path, **settings)
    with pytest.raises(CoppiceError) as refused:
        load_model(tmp_path / "theirs.onnx")
    assert refused.value.message.id == reason


TO_LAST = "Transpose", {"perm": [0, 2, 3, 1]}
CARDS = {
    "bytes, channels last": (
        {"shape": (1, 64, 64, 3), "kind": "UINT8", "steps": [TO_LAST]},
        {"classes": "1"},
        logits().argmax(0) == 1,
    ),
    "class numbers": (
        {"steps": [("ArgMax", {"axis": 1, "keepdims": 0})]},
        {"classes": "0,2"},
        logits().argmax(0) != 1,
    ),
    "lone logits": ({"classes": 1}, {}, logits()[0] > 0),
}


@pytest.mark.parametrize("case", CARDS)
def test_any_segmenter_runs_with_a_card(case, tmp_path, out, image):
    settings, said, expected = CARDS[case]
    job = CardJob(segmenter(tmp_path / "a.onnx", **settings), str(tmp_path / "b.onnx"), 0.5, **said)
    assert isinstance(run(job, lambda event: None), Done)
    check(out, image, job.out, expected)


def test_the_card_command_leaves_the_original(tmp_path, out, image):
    theirs, ours = tmp_path / "theirs.onnx", tmp_path / "ours.onnx"
    assert refusal(out, image, model=segmenter(theirs)) == "model_has_no_card"
    original = theirs.read_bytes()
    for settings, reason in (
        ({"out": str(theirs), "overwrite": True}, "would_replace_original"),
        ({"out": str(ours), "bands": "red,nir"}, "other_band_count"),
        ({"out": str(ours)}, "choose_classes"),
    ):
        job = CardJob(str(theirs), resolution=0.5, **settings)
        assert run(job, lambda event: None).message.id == reason
    said = [
        "--resolution",
        "0.5",
        "--mean",
        "0.4,0.5,0.45",
        "--std",
        "0.2,0.3,0.25",
        "--classes",
        "2",
    ]
    assert command("card", theirs, "--out", ours, *said).returncode == 0
    assert theirs.read_bytes() == original
    check(out, image, str(ours), logits(3, MEAN, STD).argmax(0) == 2)
