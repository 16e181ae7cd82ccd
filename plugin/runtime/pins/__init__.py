"""What the installer installs. `make pins` writes the text files beside this one."""

from hashlib import sha256
from pathlib import Path

UV = "uv"
MAPPING = "mapping"
TRAINING = "training"
TIERS = (MAPPING, TRAINING)  # each holds the one before
# Builds of ONNX Runtime that can replace a tier's own.
CUDA = {"linux": "cuda-linux", "win32": "cuda-windows"}
DIRECTML = "directml"

PYTHONS = ("3.11", "3.12", "3.13", "3.14")  # the pins have wheels for these
MANAGED_PYTHON = "3.12"  # the one that uv downloads


def pin_file(name: str) -> Path:
    """The pinned, hashed requirements of a tier, of a graphics build or of uv."""
    return Path(__file__).with_name(f"{name}.txt")


def fingerprint(name: str) -> str:
    """Changes with the pins, so that a new plugin never runs on an unfit environment."""
    return sha256(pin_file(name).read_text(encoding="utf-8").encode()).hexdigest()[:8]
