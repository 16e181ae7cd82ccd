"""Where torch runs, and in what precision."""

from __future__ import annotations

import torch

from ..contract.errors import CoppiceError
from .networks.base import Network


def choose_device(name: str) -> torch.device:
    """CUDA where there is one, unless `name` is "cpu"."""
    if name == "cuda" and not torch.cuda.is_available():
        raise CoppiceError("no_cuda_for_torch")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def device_of(network: torch.nn.Module) -> torch.device:
    return next(network.parameters()).device


def mixed_precision(network: torch.nn.Module) -> torch.autocast:
    """bf16 where the hardware has it. Its range is fp32's, so the loss needs no scaling."""
    kind = device_of(network).type
    if kind == "cuda":
        return torch.autocast(kind, torch.bfloat16, torch.cuda.is_bf16_supported(False))
    takes_bfloat16 = network.takes_bfloat16 if isinstance(network, Network) else True
    enabled = takes_bfloat16 and torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(kind, torch.bfloat16, enabled)
