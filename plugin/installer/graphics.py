"""Swaps ONNX Runtime for the build that suits the computer's graphics card."""

from __future__ import annotations

import re
import shutil
import sys
from pathlib import Path

from ..runtime import pins
from ..wording import tr
from .uv import CommandError, Commands, Uv

_LEAST_DRIVER, _LEAST_CAPABILITY = 580, 7.5  # for CUDA 13


def has_nvidia() -> bool:
    return shutil.which("nvidia-smi") is not None  # it comes with the driver


def graphics_build(commands: Commands) -> str | None:
    """The name of the pins for this computer's card. On macOS the plain build has CoreML."""
    if has_nvidia() and _runs_cuda(commands):
        return pins.CUDA.get(sys.platform)
    return pins.DIRECTML if sys.platform == "win32" else None


def swap_runtime(uv: Uv, python: Path, build: str, tier: str) -> None:
    """Replace the plain build, which shares its folder. On a failure, put it back."""
    commands = uv.commands
    commands.step(90, tr("Installing the libraries for the graphics card"))
    try:
        uv.remove(python, "onnxruntime")
        uv.add(python, build)
        commands.call(python, "-I", "-c", "import onnxruntime")
    except CommandError:
        commands.feedback.pushWarning(
            tr("The libraries for the graphics card could not be installed. The CPU will map.")
        )
        uv.sync(python, tier, "--offline")  # from its cache, as the connection may be what failed


def _runs_cuda(commands: Commands) -> bool:
    query = "--query-gpu=driver_version,compute_cap", "--format=csv,noheader"
    try:
        cards = commands.call("nvidia-smi", *query)
    except (CommandError, OSError):
        return False
    return any(
        int(driver) >= _LEAST_DRIVER and float(capability) >= _LEAST_CAPABILITY
        for driver, capability in re.findall(r"^(\d+)[\d.]*, (\d+\.\d+)", cards, re.MULTILINE)
    )
