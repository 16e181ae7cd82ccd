"""A model's two stages on one of the runtimes, and the choice of the fastest that is right."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import AUTO
from ...contract.messages import Message
from ...models.model import ENCODE_OUTPUTS, Model
from . import COMPARE, ENCODE, EngineReport, Runtime, external_runtime, grounded, onnxruntime
from .batches import BatchedRuntime, failure_notice, largest_batch
from .choice import EXACT, ranked
from .features import FeatureLayout

LEAST_AGREEMENT = 0.995
_MOST_CACHED = 6
_CHUNK = 16, 128  # of gathered pixels: always one shape, as a runtime compiles a graph for each
_runtime_cache: dict[tuple[bytes, str], Runtime] = {}


@dataclass(frozen=True)
class Encoding:
    vegetation: Array  # [rows, columns], from 0 to 1
    features: Array | None = None  # in the runtime's own `FeatureLayout`
    leafless: Array | None = None  # the chance of a wood that is out of leaf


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
        self._compare_inputs = inputs if "change" in outputs else set()
        self._outputs = ["vegetation", *(name for name in ENCODE_OUTPUTS[1:] if name in outputs)]
        self._model = model
        if grounded.is_grounded(model):
            self.choice = device
            self._runtime = external_runtime("grounding")(model, device)
            return

        self.choice = _default_choice(device)
        try:
            self._runtime = self._start(model, sample)
        except Exception as error:  # the runtimes' errors share no other base
            self._runtime = _exact_runtime(model)  # which blames the model, if that is at fault
            if device == "cuda":
                raise CoppiceError("no_cuda") from error
            if device != AUTO:
                raise CoppiceError("no_engine", engine=device, detail=str(error)) from error
            self.notices.append(failure_notice(self.choice, error))
            self.choice = EXACT

    @property
    def name(self) -> str:
        return self._runtime.name

    def encode(self, image: Array, features: bool = True) -> Encoding:
        """Without `features` it is quicker, but the encoding can't be compared."""
        names = [name for name in self._outputs if features or name != "features"]
        results = self._runtime.run(ENCODE, {"image": image[None]}, names)
        found = dict(zip(names, results, strict=True))
        leafless = found["leafless"][0, 0] if "leafless" in found else None
        return Encoding(found["vegetation"][0, 0], found.get("features"), leafless)

    def compare(self, before: Encoding, after: Encoding, forest: Array, alpha: float = 1) -> Array:
        """The chance that cover is lost. `forest` is its usual colour [before, after]."""
        if not self._compare_inputs:
            return _reweighted(np.minimum(before.vegetation, 1 - after.vegetation), alpha)
        inputs = {
            "before": before.features,
            "after": after.features,
            "before_forest": forest[:1],
            "after_forest": forest[1:],
            "alpha": np.full(1, alpha, np.float32),
        }
        wanted = {
            name: values
            for name, values in inputs.items()
            if name in self._compare_inputs and values is not None
        }
        (batch,) = self._runtime.run(COMPARE, wanted, ["change"])
        change: Array = batch[0, 0]
        return change if "alpha" in wanted else _reweighted(change, alpha)

    def compare_at(
        self, where: Array, before: Encoding, after: Encoding, forest: Array, alpha: float
    ) -> Array:
        """As `compare`, for the pixels of a mask."""
        if not self.is_pointwise or before.features is None or after.features is None:
            return np.asarray(self.compare(before, after, forest, alpha)[where])
        wanted = np.flatnonzero(where)
        padding = -len(wanted) % math.prod(_CHUNK)
        chances = []
        for chunk in np.pad(wanted, (0, padding)).reshape(-1, *_CHUNK):
            old = replace(before, features=self._layout.gather(before.features, chunk))
            new = replace(after, features=self._layout.gather(after.features, chunk))
            chances.append(self.compare(old, new, forest, alpha).ravel())
        return np.concatenate(chances)[: len(wanted)]

    def blend(self, mean: Encoding, new: Encoding, weight: Array) -> None:
        """Moves each pixel of `mean` towards `new` by its weight, in place."""
        mean.vegetation[:] += weight * (new.vegetation - mean.vegetation)
        if self._compare_inputs and mean.features is not None and new.features is not None:
            self._layout.blend(mean.features, new.features, weight)

    @cached_property
    def is_pointwise(self) -> bool:
        return bool(self._compare_inputs) and self._model.compares_pixel_by_pixel

    @property
    def _layout(self) -> FeatureLayout:
        return getattr(self._runtime, "layout", FeatureLayout())

    def _start(self, model: Model, sample: Sequence[Array]) -> Runtime:
        calibration = sample if self.choice.endswith("int8") else ()
        runtime = _cached_runtime(model, self.choice, calibration)
        if self.choice.startswith(("onnxruntime", "openvino")):
            return runtime
        largest = largest_batch(runtime, len(model.card.bands), model.card.window)
        return BatchedRuntime(runtime, lambda: _exact_runtime(model), largest, self.notices)


def choose_engine(
    model: Model, device: str, pixels: int, sample: Callable[[], Sequence[Array]]
) -> Engine:
    """The fastest engine that agrees with fp32, or the choice that `device` names, unchecked.

    `pixels` counts the whole image on every date. `sample` gives a few of its windows.
    """
    if device not in (AUTO, "cpu", "cuda") or grounded.is_grounded(model):
        return Engine(model, device, sample() if device.endswith("int8") else ())
    engine = Engine(model, "cuda" if device == "cuda" else "cpu")
    choices = ranked(model, device, pixels)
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
            if len(model.graph.graph.output) > 2:
                _try_compare_stage(engine, windows[0])
            if agreement(masks(engine, windows[checked]), expected[checked]) >= LEAST_AGREEMENT:
                break
        except Exception as error:
            notices = notices or [failure_notice(choice, error.__cause__ or error)]
    else:
        engine = Engine(model, "cpu")
    engine.notices[:0] = notices
    return engine


def engine_names(reports: Sequence[EngineReport]) -> list[str]:
    """Each engine once. A cluster's workers may differ."""
    return sorted({report.name for report in reports})


def masks(engine: Engine, windows: Sequence[Array]) -> list[Array]:
    """The vegetation that the engine finds in each window."""
    return [engine.encode(image, features=False).vegetation >= 0.5 for image in windows]


def agreement(found: Sequence[Array], expected: Sequence[Array]) -> float:
    """The share of pixels on which two sets of masks agree."""
    same = [np.ravel(a == b) for a, b in zip(found, expected, strict=True)]
    return float(np.concatenate(same).mean())


def _default_choice(device: str) -> str:
    """fp32 on the device, unless `device` is a choice already."""
    if device == "cuda" or (device == AUTO and onnxruntime.offers("cuda")):
        return "cuda-fp32"
    return EXACT if device in (AUTO, "cpu") else device


def _try_compare_stage(engine: Engine, image: Array) -> None:
    """So that a stage which can't run fails now, while another engine can still be chosen."""
    encoding = engine.encode(image)
    colour = image.mean((1, 2))
    engine.compare(encoding, encoding, np.stack([colour, colour]))


def _exact_runtime(model: Model) -> Runtime:
    try:
        return _cached_runtime(model, EXACT, ())
    except Exception as error:
        raise CoppiceError("model_corrupt", name=model.card.name, detail=str(error)) from error


def _cached_runtime(model: Model, choice: str, sample: Sequence[Array]) -> Runtime:
    """The last few are kept, so that a batch or a preview does not compile them again."""
    content = hashlib.sha256(model.graph.SerializeToString())
    for image in sample:
        content.update(image.tobytes())
    key = content.digest(), choice
    runtime = _runtime_cache.pop(key, None)
    for other in list(_runtime_cache.values()):
        other.rest()
    runtime = runtime or _build_runtime(model, choice, sample)
    _runtime_cache[key] = runtime
    for old in list(_runtime_cache)[:-_MOST_CACHED]:
        _runtime_cache.pop(old, None)
    return runtime


def _build_runtime(model: Model, choice: str, sample: Sequence[Array]) -> Runtime:
    kind, precision = choice.split("-")
    if kind == "torch":
        return external_runtime("torch")(model, precision)
    stages = [stage for stage in model.stages() if stage]
    if kind == "openvino":
        from .openvino import OpenVino

        return OpenVino(stages, precision, sample)
    return onnxruntime.OnnxRuntime(stages, "cpu" if choice == EXACT else kind, precision)


def _reweighted(chance: Array, alpha: float) -> Array:
    """For a model that is not told alpha: this only moves the threshold."""
    return np.asarray(alpha * chance / (alpha * chance + 1 - chance))
