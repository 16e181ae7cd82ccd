"""Every engine gives fp32's map, and a device that fails hands over and says so."""

import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import onnxruntime
import pytest
from support import AFTER, BEFORE, enlarged, layer, mapped, mask, refusal

from coppice.backend.inference.engines import ENCODE, engine
from coppice.backend.inference.engines import onnxruntime as ort
from coppice.backend.inference.engines.batches import BatchedRuntime, largest_batch
from coppice.backend.models.catalogue import named

needs_openvino = pytest.mark.skipif(not find_spec("openvino"), reason="it is for x86 alone")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Wider than a window, so that whole tiles and cut ones are both run."""
    folder = tmp_path_factory.mktemp("engines")
    images = [enlarged(path, 600, 700).save(folder / path.name) for path in (BEFORE, AFTER)]
    return images, folder / "exact", mapped(folder / "exact", *images, device="onnxruntime-fp32")


@pytest.fixture
def windows():
    image = enlarged(AFTER, 256, 256).values[:4] / np.float32(10_000)
    bands = len(named("satellite").card.bands)
    image = np.pad(image, ((0, bands - 4), (0, 0), (0, 0)))
    return [np.ascontiguousarray(np.rot90(image, turns, (1, 2))) for turns in range(4)]


@needs_openvino
@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"])
def test_openvino_gives_the_same_map_and_is_named(precision, pair, out):
    from coppice.backend.inference.engines.openvino import has_bf16

    images, exact_folder, exact = pair
    if precision == "bf16" and not has_bf16():
        assert refusal(out, *images, device="openvino-bf16") == "no_engine"
        return
    summary = mapped(out, *images, device=f"openvino-{precision}")
    assert summary["engine"].startswith("OpenVINO") and summary["engine"].endswith(precision)
    for kind in ("vegetation", "clearing"):
        assert (mask(out, summary, kind) == mask(exact_folder, exact, kind)).mean() >= 0.995
        wanted = pytest.approx(layer(exact, kind)["hectares"], rel=0.03)
        assert layer(summary, kind)["hectares"] == wanted


def test_a_device_that_is_not_there_is_refused_by_name(out):
    assert refusal(out, AFTER, device="directml-fp16") == "no_engine"


def test_a_gpu_that_takes_none_of_the_model_is_passed_over_with_a_notice(windows, monkeypatch):
    """As with onnxruntime-gpu and no CUDA libraries: it lists CUDA, and runs on the CPU."""
    monkeypatch.setattr(ort, "offers", lambda device: device == "cuda")
    chosen = engine.choose_engine(named("satellite"), "auto", 10**9, lambda: windows)
    assert "CPU" in chosen.name and [n.id for n in chosen.notices] == ["engine_failed"]


@needs_openvino
def test_an_engine_that_disagrees_on_the_scene_is_not_used(windows, monkeypatch):
    model = named("satellite")
    assert "OpenVINO" in engine.choose_engine(model, "auto", 10**9, lambda: windows).name
    monkeypatch.setattr(engine, "LEAST_AGREEMENT", 1.01)
    assert engine.choose_engine(model, "auto", 10**9, lambda: windows).choice == engine.EXACT


def test_the_half_precision_graph_for_gpus_agrees_in_a_batch(windows):
    model = named("satellite")
    session = onnxruntime.InferenceSession(ort.for_gpu(model.stages()[ENCODE], "fp16"))
    (found,) = session.run(["vegetation"], {"image": np.stack(windows)})
    expected = engine.masks(engine.Engine(model, "cpu"), windows)
    assert engine.agreement(list(found[:, 0] >= 0.5), expected) >= 0.995


class FakeGpu:
    """A graphics card with room for so many tiles. Its first run waits, so that others queue."""

    name = "a card"

    def __init__(self, room):
        self.room, self.queued = room, threading.Event()

    def run(self, stage, inputs, outputs):
        self.queued.wait(0.3)
        self.queued.set()
        if len(inputs["image"]) > self.room:
            raise MemoryError("out of memory")
        return [inputs["image"] * 2]


@pytest.mark.parametrize(
    ("room", "told", "name"),
    [
        (8, set(), "a card"),
        (2, {"gpu_smaller_batches"}, "a card"),
        (0, {"engine_failed"}, "a card, then the CPU"),
    ],
)
def test_a_full_gpu_takes_smaller_batches_and_then_hands_over(room, told, name):
    cpu, notices = FakeGpu(1), []
    cpu.name = "the CPU"
    batches = BatchedRuntime(FakeGpu(room), lambda: cpu, 8, notices)

    def run(number):
        return batches.run(ENCODE, {"image": np.full((1, 1), number)}, ["vegetation"])[0].item()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(24))) == list(range(0, 48, 2))
    assert {notice.id for notice in notices} == told and batches.name == name


def test_a_graph_that_takes_one_image_is_never_batched():
    assert [largest_batch(FakeGpu(room), 3, 32) for room in (1, 2)] == [1, 8]
