"""ONNX Runtime: on the CPU, where it is the reference, or through CUDA, DirectML or CoreML."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import onnx
import onnxruntime

from ...arrays import Array


class _Provider(NamedTuple):
    title: str
    name: str
    settings: dict[str, str]


_PROVIDERS = {
    "cpu": _Provider("CPU", "CPUExecutionProvider", {}),
    # The default tries every algorithm again for each new size of batch or window.
    "cuda": _Provider("CUDA", "CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"}),
    "directml": _Provider("DirectML", "DmlExecutionProvider", {}),
    "coreml": _Provider("CoreML", "CoreMLExecutionProvider", {"ModelFormat": "MLProgram"}),
}


def offers(device: str) -> bool:
    """Whether this build was made for the device. The computer may still lack it."""
    return _PROVIDERS[device].name in onnxruntime.get_available_providers()


class OnnxRuntime:
    def __init__(self, stages: Sequence[bytes], device: str = "cpu", precision: str = "fp32"):
        onnxruntime.disable_telemetry_events()
        if not offers(device):  # asked for it, ONNX Runtime would print a warning of its own
            raise RuntimeError(f"this build of ONNX Runtime has no {_PROVIDERS[device].title}")
        if device == "cuda":
            onnxruntime.preload_dlls()
        graphs = [stage if device == "cpu" else for_gpu(stage, precision) for stage in stages]
        self._sessions = functools.cache(lambda: [_session(graph, device) for graph in graphs])
        self._sessions()  # so that a model which cannot load fails here
        title = _PROVIDERS[device].title
        self.name = f"ONNX Runtime {onnxruntime.__version__}, {title}, {precision}"

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        return list(self._sessions()[stage].run(outputs, inputs))

    def rest(self) -> None:
        self._sessions.cache_clear()


def for_gpu(stage: bytes, precision: str) -> bytes:
    """With a batch of any size. Its inputs and outputs stay fp32, so the CPU can take over."""
    model = onnx.load_model_from_string(stage)
    model.graph.ClearField("value_info")
    for value in (*model.graph.input, *model.graph.output):
        for batch in value.type.tensor_type.shape.dim[:1]:
            batch.dim_param = f"{value.name}_batch"
    if precision == "fp16":
        from onnxruntime.transformers.float16 import convert_float_to_float16

        with warnings.catch_warnings(action="ignore"):
            model = convert_float_to_float16(model, keep_io_types=True)
    return bytes(model.SerializeToString())


def _session(stage: bytes, device: str) -> onnxruntime.InferenceSession:
    title, provider, settings = _PROVIDERS[device]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # it doubles the memory, and DirectML forbids it
    options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    session = onnxruntime.InferenceSession(stage, options, providers=[(provider, settings)])
    session.disable_fallback()  # or it would move to the CPU, and tell nobody
    # A provider that lacks its libraries, or knows none of the layers, leaves them to the CPU.
    if provider not in {part.ep_name for part in session.get_provider_graph_assignment_info()}:
        raise RuntimeError(f"{title} took none of the model")
    return session
