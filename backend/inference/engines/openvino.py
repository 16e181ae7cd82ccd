"""OpenVINO on the CPU, in fp32, bf16 or int8."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence

import numpy as np
import openvino
from openvino import opset13 as ops

from ...arrays import Array
from . import ENCODE
from .features import FeatureLayout
from .int8 import calibrate, quantise

_FEATURES = {"features", "before", "after"}
_WIDEST_KEPT_LAST = 64  # channels; beyond this, reordering features is the cheaper
_GRAPHS_KEPT = 10
_CORE = openvino.Core()


def has_bf16() -> bool:
    # OpenVINO reports what the processor has, even when this variable forbids its use.
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA", "ALL").upper()
    allowed = any(word in limit for word in ("ALL", "DEFAULT", "BF16", "FP16", "AMX", "AVX10"))
    return allowed and "BF16" in _CORE.get_property("CPU", "OPTIMIZATION_CAPABILITIES")


class OpenVino:
    """Each shape gets a graph of its own. One of free shape is slower, and rounds more in bf16.

    Every second window of `sample` calibrates int8, which leaves the rest to check it.
    """

    def __init__(
        self, stages: Sequence[bytes], precision: str, sample: Sequence[Array] = ()
    ) -> None:
        if precision == "bf16" and not has_bf16():
            raise RuntimeError("this processor has no bf16")
        self._stages = [_CORE.read_model(stage) for stage in stages]
        self._float_type = "bf16" if precision != "fp32" and has_bf16() else "f32"
        self.layout = FeatureLayout(channels_last=True, is_bfloat16=self._float_type == "bf16")
        encode = self._stages[ENCODE]
        # Features cost nothing to keep, so they are an output whenever there is a compare stage.
        wanted = [
            result
            for result, port in zip(encode.results, encode.outputs, strict=True)
            if len(stages) > 1 or "features" not in port.names
        ]
        encode = openvino.Model(wanted, encode.get_parameters())
        self._stages[ENCODE] = encode
        if precision == "int8":
            ranges = calibrate(encode, sample[::2], lambda model: _compile(model, "f32", 1))
            quantise(encode, ranges)
        self._lock = threading.Lock()
        self._graphs: dict[object, _CompiledGraph] = {}
        self.name = f"OpenVINO {openvino.__version__.partition('-')[0]}, CPU, {precision}"

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        key = stage, *(values.shape for values in inputs.values())
        with self._lock:
            graph = self._graphs.pop(key, None) or self._build(stage, inputs)
            self._graphs[key] = graph
            for old in list(self._graphs)[:-_GRAPHS_KEPT]:
                del self._graphs[old]
        return graph.run(inputs)[: len(outputs)]

    def rest(self) -> None:
        with self._lock:
            for graph in self._graphs.values():
                graph.rest()

    def _build(self, stage: int, example: Mapping[str, Array]) -> _CompiledGraph:
        model = self._stages[stage].clone()
        shapes = {name: values.shape for name, values in example.items()}
        for name in _FEATURES & set(shapes):
            batch, rows, columns, channels = shapes[name]
            shapes[name] = batch, channels, rows, columns
        model.reshape(shapes)
        for port in model.inputs:
            if port.names & _FEATURES:
                _keep_channels_last(port)
        # Features pass between the stages in the kernels' own layout and precision.
        processor = openvino.preprocess.PrePostProcessor(model)
        for ports, port_info in (
            (model.inputs, processor.input),
            (model.outputs, processor.output),
        ):
            for name in _FEATURES & {name for port in ports for name in port.names}:
                port_info(name).model().set_layout(openvino.Layout("NCHW"))
                port_info(name).tensor().set_layout(openvino.Layout("NHWC"))
                port_info(name).tensor().set_element_type(getattr(openvino.Type, self._float_type))
        return _CompiledGraph(_compile(processor.build(), self._float_type, os.cpu_count() or 1))


class _CompiledGraph:
    """One copy of the weights, run by a stream for each core."""

    def __init__(self, compiled: openvino.CompiledModel) -> None:
        self._compiled = compiled
        self._idle: list[openvino.InferRequest] = []
        self._lock = threading.Lock()
        self._requests = 0
        self._outputs = [(list(port.shape), port.element_type) for port in compiled.outputs]

    def run(self, inputs: Mapping[str, Array]) -> list[Array]:
        with self._lock:
            if self._idle:
                request = self._idle.pop()
            else:
                request = self._compiled.create_infer_request()
                self._requests += 1
        given = {name: np.ascontiguousarray(values) for name, values in inputs.items()}
        for name, values in given.items():
            element_type = self._compiled.input(name).element_type
            request.set_tensor(name, openvino.Tensor(values, values.shape, element_type))
        # It writes straight into new arrays, which can be handed on without a copy.
        results = [
            np.empty(shape, element_type.to_dtype()) for shape, element_type in self._outputs
        ]
        for index, (shape, element_type) in enumerate(self._outputs):
            request.set_output_tensor(index, openvino.Tensor(results[index], shape, element_type))
        # Not `infer`, with which two threads may be given the same stream and take turns.
        request.start_async()
        request.wait()
        self._idle.append(request)
        return results

    def rest(self) -> None:
        with self._lock:
            if len(self._idle) == self._requests:  # none is running
                self._idle = []
                self._requests = 0
                self._compiled.release_memory()


def _compile(model: openvino.Model, float_type: str, streams: int) -> openvino.CompiledModel:
    settings = {
        "INFERENCE_PRECISION_HINT": float_type,
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": streams,
        "ENABLE_HYPER_THREADING": True,
        "ENABLE_CPU_PINNING": False,
    }
    return _CORE.compile_model(model, "CPU", settings)


def _keep_channels_last(features: openvino.Output) -> None:
    """By a convolution that changes nothing. Other layers would reorder them, which costs more."""
    readers, channels = features.get_target_inputs(), features.partial_shape[1].get_length()
    if channels <= _WIDEST_KEPT_LAST:
        identity = np.eye(channels, dtype=np.float32)[..., None, None]
        same = ops.convolution(features, identity, [1, 1], [0, 0], [0, 0], [1, 1])
        for reader in readers:
            reader.replace_source_output(same.output(0))
