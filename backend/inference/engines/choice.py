"""Which engines are worth trying, by rule, so that one computer always makes the same choice."""

from __future__ import annotations

import math
import shutil
from importlib.util import find_spec

from ...contract.jobs import AUTO, PICTURE
from ...models.model import Model
from . import onnxruntime

EXACT = "onnxruntime-fp32"

_HEAVY = 4e6  # weights: ten times the bundled aerial model's, and a third of a ResNet-18 U-Net's
# From about this many pixels, another engine wins back the time that it takes to start.
_LIGHT_PIXELS, _HEAVY_PIXELS = 16e6, 4e6
_INT8_START = 4  # times as many, where bf16 is the alternative


def ranked(model: Model, device: str, pixels: int) -> list[str]:
    """Fastest first, and only those that should beat `EXACT`."""
    if model.is_baseline and device != "cuda":
        return []  # it has no convolutions, and OpenVINO runs it slower
    shapes = [tensor.dims for tensor in model.graph.graph.initializer]
    is_heavy = sum(map(math.prod, shapes)) > _HEAVY
    # How many times over the job would win back an engine's start.
    payback = pixels / (_HEAVY_PIXELS if is_heavy else _LIGHT_PIXELS)
    gpus = []
    if device == "cuda":
        gpus = ["cuda"]
    elif device == AUTO and payback >= 1:
        gpus = _gpus(is_heavy)
    choices = [f"{gpu}-{precision}" for gpu in gpus for precision in ("fp16", "fp32")]
    if payback < 1 or not find_spec("openvino"):
        return choices

    from .openvino import has_bf16

    # Only convolutions are quantised, so a transformer or a tiny network gains nothing.
    kernel_weights = sum(math.prod(shape) for shape in shapes if len(shape) == 4)
    gains_from_int8 = kernel_weights > _HEAVY if is_heavy else model.card.units == PICTURE
    bf16 = has_bf16()
    if gains_from_int8 and (not bf16 or (is_heavy and payback >= _INT8_START)):
        choices.append("openvino-int8")
    if bf16:
        choices.append("openvino-bf16")
    if model.compares_pixel_by_pixel and not is_heavy:
        return (
            choices  # in fp32, OpenVINO spends longer reordering so small a network than running it
        )
    return [*choices, "openvino-fp32"]


def _gpus(is_heavy: bool) -> list[str]:
    if onnxruntime.offers("cuda"):
        return ["cuda"]
    if not is_heavy:  # a laptop's own graphics may well be slower than its cores
        return []
    torch = ["torch"] if find_spec("torch") and shutil.which("nvidia-smi") else []
    return torch + [device for device in ("directml", "coreml") if onnxruntime.offers(device)]
