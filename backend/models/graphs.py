"""Builds, walks and tries out ONNX graphs, for models that torch does not export."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import Message as Proto
from onnx import helper, numpy_helper

from ..arrays import Array
from ..io.networks import open_on_cpu

TensorShapes = Mapping[str, Sequence[int | str | None] | None]
BY_HAND = "coppice by hand"  # the name of each such graph
_OPSET, _IR_VERSION = 17, 8


class GraphBuilder:
    """Calling it adds one operator, and gives the name of the result."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: str | float | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        result = f"coppice/{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def constant(self, value: float | Array) -> str:
        """Anything but an array of whole numbers is stored as fp32."""
        whole = isinstance(value, np.ndarray) and value.dtype.kind == "i"
        name = f"coppice/constant_{len(self.constants)}"
        values = np.asarray(value, None if whole else np.float32)
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def channel(self, values: str, index: int) -> str:
        """One channel of [batch, channels, rows, columns], which keeps its axis."""
        return self("Gather", values, np.array([index]), axis=1)

    def name(self, value: str, name: str) -> None:
        """Give a result the name by which it is read."""
        self.nodes.append(helper.make_node("Identity", [value], [name]))

    def model(self, inputs: TensorShapes, outputs: TensorShapes) -> onnx.ModelProto:
        """The finished graph. Its inputs and outputs are fp32."""

        def declare(shapes: TensorShapes) -> list[onnx.ValueInfoProto]:
            kind = onnx.TensorProto.FLOAT
            return [helper.make_tensor_value_info(name, kind, shapes[name]) for name in shapes]

        graph = helper.make_graph(
            self.nodes, BY_HAND, declare(inputs), declare(outputs), self.constants
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)


def run_graph(model: bytes, image: Array, outputs: Sequence[str]) -> list[Array]:
    """Run a graph once on the CPU, to see what it gives."""
    return list(open_on_cpu(model).run(outputs, {"image": image}))


def parts(message: Proto) -> Iterator[Proto]:
    """The message and all that it holds, however deep."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Proto) else value:
                yield from parts(child)
