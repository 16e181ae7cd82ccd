"""A model's size, arithmetic, time and memory, measured in a process of its own."""

from __future__ import annotations

import ctypes
import json
import math
import statistics
import subprocess  # nosec B404
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
import onnx

from ...arrays import Array
from ...contract import events, jobs
from ...contract.errors import CoppiceError
from ...contract.messages import Message
from ...contract.results.comparison import Cost
from ...inference.engines.engine import Engine
from ...inference.engines.grounded import is_grounded
from ...inference.engines.onnxruntime import onnxruntime  # type: ignore[attr-defined]
from ...models.catalogue import named

_LAUNCH = Path(__file__).resolve().parents[2] / "launch.py"
_MOST_RUNS, _ENOUGH_SECONDS = 5, 1.5
_FLOATS = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE
_UNCOUNTED = {"Einsum", "Attention", "LSTM", "GRU", "RNN", "ConvInteger", "MatMulInteger"}


def measure_cost(job: jobs.CostJob, on_progress: Callable[[], None]) -> Cost:
    """In a fresh worker, so that neither torch nor an earlier model counts towards its memory."""
    with subprocess.Popen(  # nosec B603
        [sys.executable, "-I" if sys.flags.isolated else "-P", str(_LAUNCH)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as child:
        try:
            print(jobs.to_json(job), file=child.stdin, flush=True)
            for event in map(events.from_json, cast("IO[str]", child.stdout)):
                on_progress()
                if isinstance(event, events.Done):
                    return cast(Cost, event.result)
                if isinstance(event, events.Failed):
                    raise CoppiceError(event.message.id, **event.message.args)
        finally:
            child.kill()
    on_progress()  # Ctrl+C ends the child too
    raise CoppiceError("compare_died")


def run_cost(job: jobs.CostJob, emit: events.Emit) -> Cost:
    """Time and arithmetic are for a megapixel of map, so a window's margin counts against it."""
    model = named(job.model, job.classes)
    card = model.card
    shape = len(card.bands), card.window, card.window
    window = np.random.default_rng(0).uniform(0.05, 0.5, shape).astype(np.float32)
    engine = Engine(model, job.device, [window])
    times: list[float] = []  # the first is a warm-up
    while len(times) <= _MOST_RUNS and sum(times[1:]) < _ENOUGH_SECONDS:
        emit(events.Progress(len(times) / (_MOST_RUNS + 1), Message("compare_timing")))
        started = time.perf_counter()
        engine.encode(window, features=False)
        times.append(time.perf_counter() - started)
    megabytes = _peak_bytes() / 1e6
    megapixels = (card.window - 2 * card.margin) ** 2 / 1e6
    parameters = flops = None
    if not is_grounded(model):  # whose network is not in its file
        stage = model.stages()[0]
        parameters, flops = count_parameters(stage), count_flops(stage, window)
    return {
        "parameters": parameters,
        "gflops": flops / 1e9 / megapixels if flops else None,
        "seconds": statistics.median(times[1:]) / megapixels,
        "megabytes": megabytes,
        "engine": engine.name,
    }


def count_parameters(stage: bytes) -> int:
    """The floating-point weights of a graph."""
    graph = onnx.load_model_from_string(stage).graph
    return sum(math.prod(t.dims) for t in graph.initializer if t.data_type in _FLOATS)


def count_flops(stage: bytes, window: Array) -> int | None:
    """Two for each multiply-add of a convolution or a matrix product.

    The shapes are those of a real run, since inferring them fails on many graphs.
    """
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")  # it hides the weights
    with tempfile.TemporaryDirectory() as folder:
        options.enable_profiling = True
        options.profile_file_prefix = str(Path(folder, "run"))
        session = onnxruntime.InferenceSession(stage, options, providers=["CPUExecutionProvider"])
        session.run(["vegetation"], {"image": window[None]})
        profile = json.loads(Path(session.end_profiling()).read_bytes())
    steps = [event["args"] for event in profile if event["name"].endswith("_kernel_time")]
    if any(step["op_name"] in _UNCOUNTED or "QLinear" in step["op_name"] for step in steps):
        return None
    gathered = (step["output_type_shape"][0] for step in steps if "Gather" in step["op_name"])
    look_ups = sum(math.prod(shape) for tensor in gathered for shape in tensor.values())
    multiply_adds = sum(map(_multiply_adds, steps))
    if multiply_adds <= look_ups:  # as in a random forest, for which the count would mislead
        return None
    return 2 * multiply_adds


def _multiply_adds(step: dict[str, Any]) -> int:
    if step["op_name"] not in ("Conv", "ConvTranspose", "MatMul", "Gemm"):
        return 0
    first, second, *_, out = (
        shape
        for tensor in step["input_type_shape"] + step["output_type_shape"]
        for shape in tensor.values()
    )
    factors = {
        "Conv": [*out, *second[1:]],
        "ConvTranspose": [*first, *second[1:]],
        "MatMul": [*out, first[-1]],
        "Gemm": [*first, *out[-1:]],
    }
    return int(math.prod(factors[step["op_name"]]))


def _peak_bytes() -> int:
    if sys.platform == "win32":
        counters = (ctypes.c_size_t * 9)()  # PROCESS_MEMORY_COUNTERS, with the peak second
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.psapi.GetProcessMemoryInfo(this_process, counters, ctypes.sizeof(counters))
        return int(counters[1])
    if sys.platform == "linux":  # where getrusage would give the parent's peak
        status = Path("/proc/self/status").read_text()
        kilobytes = status.split("VmHWM:")[1].split()[0]
        return 1024 * int(kilobytes)
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
