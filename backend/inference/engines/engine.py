"""A model's two stages on one of the runtimes, and the choice of the fastest that is right."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import AUTO
from ...contract.messages import Message
from ...models.model import Model
from . import COMPARE, ENCODE, Runtime, external_runtime, grounded, onnxruntime
from .batches import Batches, failure, largest_batch
from .choice import EXACT, ranked

LEAST_AGREEMENT = 0.995
_RUNTIMES_KEPT = 6
_kept: dict[tuple[bytes, str], Runtime] = {}


@dataclass(frozen=True)
class Encoding:
    vegetation: Array  # [rows, columns], from 0 to 1
    features: Array | None = None  # on OpenVINO, in a form that only `compare` reads


class Engine:
    """Safe to share between threads. Each call takes one core, as tiles run side by side.

    `device` is a choice such as "openvino-bf16", or else means ONNX Runtime in fp32. The same
    choice gives the same engine in another process. int8 is calibrated on `sample`, so it needs the
    same sample too: `choose_engine(model, engine.choice, pixels, sample)` serves for every choice.
    """

    def __init__(self, model: Model, device: str = AUTO, sample: Sequence[Array] = ()) -> None:
        self.notices: list[Message] = []
        inputs = {value.name for value in model.graph.graph.input}
        outputs = {value.name for value in model.graph.graph.output}
        self._wanted = inputs if "change" in outputs else set()
        self._has_features = "features" in outputs
        self.uses_forest = "before_forest" in self._wanted
        if grounded.is_grounded(model):
            self.choice, self._runtime = device, external_runtime("grounding")(model, device)
            return

        plain = {AUTO: "cuda-fp32" if onnxruntime.offers("cuda") else EXACT, "cpu": EXACT}
        self.choice = "cuda-fp32" if device == "cuda" else plain.get(device, device)
        try:
            self._runtime = self._start(model, sample)
        except Exception as error:  # the runtimes' errors share no other base
            self._runtime = _exact(model)  # which blames the model, if that is at fault
            if device == "cuda":
                raise CoppiceError("no_cuda") from error
            if device != AUTO:
                raise CoppiceError("no_engine", engine=device, detail=str(error)) from error
            self.notices.append(failure(self.choice, error))
            self.choice = EXACT

    @property
    def name(self) -> str:
        return self._runtime.name

    def encode(self, image: Array, features: bool = True) -> Encoding:
        """Without `features` it is quicker, but the encoding can't be compared."""
        outputs = ["vegetation", "features"] if features and self._has_features else ["vegetation"]
        vegetation, *rest = self._runtime.run(ENCODE, {"image": image[None]}, outputs)
        return Encoding(vegetation[0, 0], *rest)

    def compare(self, before: Encoding, after: Encoding, forest: Array, alpha: float = 1) -> Array:
        """The chance that cover is lost. `forest` is its usual colour [before, after]."""
        if not self._wanted:
            return _reweighed(np.minimum(before.vegetation, 1 - after.vegetation), alpha)
        inputs = {
            "before": before.features,
            "after": after.features,
            "before_forest": forest[:1],
            "after_forest": forest[1:],
            "alpha": np.full(1, alpha, np.float32),
        }
        wanted = {
            n: values for n, values in inputs.items() if n in self._wanted and values is not None
        }
        change: Array = self._runtime.run(COMPARE, wanted, ["change"])[0][0, 0]
        return change if "alpha" in wanted else _reweighed(change, alpha)

    def _start(self, model: Model, sample: Sequence[Array]) -> Runtime:
        runtime = _runtime(model, self.choice, sample if self.choice.endswith("int8") else ())
        if self.choice.startswith(("onnxruntime", "openvino")):
            return runtime
        largest = largest_batch(runtime, len(model.card.bands), model.card.window)
        return Batches(runtime, lambda: _exact(model), largest, self.notices)


def choose_engine(
    model: Model, device: str, pixels: int, sample: Callable[[], Sequence[Array]]
) -> Engine:
    """The fastest engine that agrees with fp32, or the choice that `device` names, unchecked.

    `pixels` counts the whole image on every date. `sample` gives a few of its windows.
    """
    if device not in (AUTO, "cpu", "cuda") or grounded.is_grounded(model):
        return Engine(model, device, sample() if device.endswith("int8") else ())
    plain = "cuda" if device == "cuda" else "cpu"
    engine, choices = Engine(model, plain), ranked(model, device, pixels)
    windows = sample() if choices else []
    if not windows:
        return engine
    expected = masks(Engine(model, "cpu"), windows)
    notices: list[Message] = []
    for choice in choices:
        # int8 is checked on the windows that did not calibrate it.
        checked = slice(1, None, 2) if choice.endswith("int8") else slice(None)
        if not windows[checked]:
            continue
        try:
            engine = Engine(model, choice, windows)
            if len(model.graph.graph.output) > 2:  # a change stage that can't run must fail now
                one = engine.encode(windows[0])
                engine.compare(one, one, np.stack([windows[0].mean((1, 2))] * 2))
            if agreement(masks(engine, windows[checked]), expected[checked]) >= LEAST_AGREEMENT:
                break
        except Exception as error:
            notices = notices or [failure(choice, error.__cause__ or error)]
    else:
        engine = Engine(model, "cpu")
    engine.notices[:0] = notices
    return engine


def masks(engine: Engine, windows: Sequence[Array]) -> list[Array]:
    return [engine.encode(image, features=False).vegetation >= 0.5 for image in windows]


def agreement(found: Sequence[Array], expected: Sequence[Array]) -> float:
    same = [np.ravel(a == b) for a, b in zip(found, expected, strict=True)]
    return float(np.concatenate(same).mean())


def _exact(model: Model) -> Runtime:
    try:
        return _runtime(model, EXACT, ())
    except Exception as error:
        raise CoppiceError("model_corrupt", name=model.card.name, detail=str(error)) from error


def _runtime(model: Model, choice: str, sample: Sequence[Array]) -> Runtime:
    """The last few are kept, so that a batch or a preview does not compile them again."""
    content = hashlib.sha256(model.graph.SerializeToString())
    for image in sample:
        content.update(image.tobytes())
    key = content.digest(), choice
    runtime = _kept.pop(key, None)
    for other in list(_kept.values()):
        other.rest()
    _kept[key] = runtime = runtime or _build(model, choice, sample)
    for old in list(_kept)[:-_RUNTIMES_KEPT]:
        _kept.pop(old, None)
    return runtime


def _build(model: Model, choice: str, sample: Sequence[Array]) -> Runtime:
    kind, precision = choice.split("-")
    if kind == "torch":
        return external_runtime("torch")(model, precision)
    stages = [stage for stage in model.stages() if stage]
    if kind == "openvino":
        from .openvino import OpenVino

        return OpenVino(stages, precision, sample)
    return onnxruntime.OnnxRuntime(stages, "cpu" if choice == EXACT else kind, precision)


def _reweighed(chance: Array, alpha: float) -> Array:
    """For a model that is not told alpha: this only moves the threshold."""
    return np.asarray(alpha * chance / (alpha * chance + 1 - chance))
