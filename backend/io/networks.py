"""Opens an ONNX network for a side job. Mapping has engines of its own."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any


def open_on_cpu(network: bytes | Path) -> Any:
    """ONNX Runtime's `InferenceSession`, with no telemetry."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read as the library loads
    import onnxruntime  # slow to load, and not always needed

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # tiles already have a thread each
    options.log_severity_level = 4
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
    session.disable_fallback()
    return session
