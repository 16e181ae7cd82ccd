"""A model file with no layers, which only names a grounding model and what it is to look for.

It can name no code, folder or repository. Where the weights are is this computer's own record.
"""

from __future__ import annotations

import json

import onnx

from ...models.model import Model

_MARK = "coppice grounding"


def graph_for(entry: str, prompt: str) -> onnx.ModelProto:
    """An empty graph that asks for a catalogue entry, and holds its prompt."""
    image, vegetation = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, bands, None, None])
        for name, bands in (("image", 3), ("vegetation", 1))
    )
    request = json.dumps({"entry": entry, "prompt": prompt})
    graph = onnx.helper.make_graph([], _MARK, [image], [vegetation], doc_string=request)
    return onnx.helper.make_model(graph)


def is_grounded(model: Model) -> bool:
    return bool(model.graph.graph.name == _MARK)
