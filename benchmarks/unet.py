"""The usual ResNet-18 U-Net as an ONNX graph. Its weights are random, as it is only timed."""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper


def resnet18_unet() -> ModelProto:
    nodes: list[NodeProto] = []
    weights: list[TensorProto] = []
    channels = {"image": 3}
    random = np.random.default_rng(0)

    def constant(values: Any) -> str:
        weights.append(numpy_helper.from_array(np.asarray(values, np.float32), f"w{len(weights)}"))
        return weights[-1].name

    def node(kind: str, *inputs: str, width: int = 0, **attributes: Any) -> str:
        name = f"n{len(nodes)}"
        nodes.append(helper.make_node(kind, list(inputs), [name], **attributes))
        channels[name] = width or channels[inputs[0]]
        return name

    def conv(x: str, width: int, size: int = 3, stride: int = 1) -> str:
        kernel = random.normal(0, 1 / (size * channels[x] ** 0.5), (width, channels[x], size, size))
        shape: dict[str, Any] = {"strides": [stride] * 2, "pads": [size // 2] * 4}
        return node("Conv", x, constant(kernel), constant(np.zeros(width)), width=width, **shape)

    skips = [node("Relu", conv("image", 64, 7, 2))]
    x = node("MaxPool", skips[0], kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for width in (64, 128, 256, 512):
        for stride in (1 if width == 64 else 2, 1):
            residual = conv(node("Relu", conv(x, width, 3, stride)), width)
            x = node("Relu", node("Add", residual, x if stride == 1 else conv(x, width, 1, 2)))
        skips.append(x)
    skips.pop()
    for width in (256, 128, 64, 32, 16):
        x = node(
            "Resize",
            x,
            "",
            constant([1, 1, 2, 2]),
            nearest_mode="floor",
            coordinate_transformation_mode="asymmetric",
        )
        if skips:
            skip = skips.pop()
            x = node("Concat", x, skip, axis=1, width=channels[x] + channels[skip])
        x = node("Relu", conv(node("Relu", conv(x, width)), width))

    ends = ("image", [1, 3, 512, 512]), (conv(x, 1), [1, 1, 512, 512])
    image, mask = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in ends
    )
    graph = helper.make_graph(nodes, "unet", [image], [mask], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
