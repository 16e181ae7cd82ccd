"""What runs a model's stages: one module a runtime, imported only when it is wanted."""

from __future__ import annotations

import os
import pkgutil
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from ...arrays import Array
from ...contract.messages import Message
from ...models.model import Model

# ONNX Runtime reads this as it loads. Its `disable_telemetry_events` comes too late for some.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenVINO's converter reports on being imported, if pip has installed the telemetry package.
sys.modules["openvino.tools.ovc"] = sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

ENCODE, COMPARE = 0, 1  # the stages, in the order of `Model.stages`

# These need torch and its networks, which belong to later layers. They are found by name, so they
# need no registering, here or on a cluster's worker.
_BACKEND = __name__.rsplit(".", 2)[0]
EXTERNAL_RUNTIMES = {
    "torch": f"{_BACKEND}.training.torch_runtime:Torch",
    "grounding": f"{_BACKEND}.lab.grounding_runtime:start",
}


class EngineReport(NamedTuple):
    """Which engine ran in one process, and what the user should know of it."""

    name: str
    notices: list[Message]


class Runtime(Protocol):
    @property
    def name(self) -> str:
        """Its version, the device that runs it, and the precision."""

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        """Safe to call from many threads. Features may be in a form that it alone reads."""

    def rest(self) -> None:
        """Give back working memory, until it is next run."""


def external_runtime(name: str) -> Callable[[Model, str], Runtime]:
    """What starts that runtime, given a model and a precision or a device."""
    start: Callable[[Model, str], Runtime] = pkgutil.resolve_name(EXTERNAL_RUNTIMES[name])
    return start
