"""A model's two stages on ONNX Runtime."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import onnxruntime

from ..arrays import Array
from ..errors import CoppiceError
from ..jobs import AUTO
from ..models.file import Model

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@dataclass(frozen=True)
class Encoding:
    vegetation: Array  # [rows, columns], from 0 to 1
    features: Array | None = None


class Engine:
    """Safe to share between threads. Each call takes one core, as tiles run side by side."""

    def __init__(self, model: Model, device: str = AUTO) -> None:
        onnxruntime.disable_telemetry_events()
        use_cuda = device != "cpu" and _CUDA in onnxruntime.get_available_providers()
        if use_cuda:
            onnxruntime.preload_dlls()
        providers = [_CUDA, _CPU] if use_cuda else [_CPU]
        try:
            encode, compare = model.stages()
            self._encode = _session(encode, providers)
            self._compare = _session(compare, providers) if compare else None
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise CoppiceError("model_corrupt", name=model.card.name, detail=str(error)) from error
        self._wanted = [value.name for value in self._compare.get_inputs()] if self._compare else []
        self.uses_forest = "before_forest" in self._wanted
        # Without its libraries, CUDA is listed as available and the CPU runs the model.
        on_cuda = _CUDA in self._encode.get_providers()
        if device == "cuda" and not on_cuda:
            raise CoppiceError("no_cuda")
        self.name = f"ONNX Runtime {onnxruntime.__version__}, {'CUDA' if on_cuda else 'CPU'}"

    def encode(self, image: Array) -> Encoding:
        vegetation, *features = self._encode.run(None, {"image": image[None]})
        return Encoding(vegetation[0, 0], *features)

    def compare(self, before: Encoding, after: Encoding, forest: Array, alpha: float = 1) -> Array:
        """The chance that cover is lost. `forest` is its usual colour [before, after]."""
        if self._compare is None:
            return _reweighed(np.minimum(before.vegetation, 1 - after.vegetation), alpha)
        inputs = {
            "before": before.features,
            "after": after.features,
            "before_forest": forest[:1],
            "after_forest": forest[1:],
            "alpha": np.full(1, alpha, np.float32),
        }
        wanted = {name: inputs[name] for name in self._wanted}
        change: Array = self._compare.run(None, wanted)[0][0, 0]
        return change if "alpha" in wanted else _reweighed(change, alpha)


def _reweighed(chance: Array, alpha: float) -> Array:
    """For a model that is not told alpha: this only moves the threshold."""
    return np.asarray(alpha * chance / (alpha * chance + 1 - chance))


def _session(stage: bytes, providers: list[str]) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(stage, options, providers=providers)
