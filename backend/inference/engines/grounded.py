"""A model file with no layers, which only names a grounding model and what it is to look for.

It can name no code, folder or repository. Where the weights are is this computer's own record.
"""

from __future__ import annotations

import json

import onnx

from ...contract.errors import CoppiceError
from ...contract.jobs import AUTO, CATALOGUE
from ...contract.jobs.catalogue import GROUNDING
from ...models.model import Model
from . import Runtime

_MARK = "coppice grounding"


def graph_for(entry: str, prompt: str) -> onnx.ModelProto:
    image, vegetation = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, bands, None, None])
        for name, bands in (("image", 3), ("vegetation", 1))
    )
    request = json.dumps({"entry": entry, "prompt": prompt})
    graph = onnx.helper.make_graph([], _MARK, [image], [vegetation], doc_string=request)
    return onnx.helper.make_model(graph)


def is_grounded(model: Model) -> bool:
    return bool(model.graph.graph.name == _MARK)


def start(model: Model, device: str) -> Runtime:
    name = model.card.name
    try:
        request = json.loads(model.graph.graph.doc_string)
        entry, prompt = request["entry"], request["prompt"]
        if CATALOGUE[entry].family != GROUNDING or not isinstance(prompt, str):
            raise ValueError(entry)
    except (KeyError, TypeError, ValueError) as error:
        raise CoppiceError("model_corrupt", name=name, detail=repr(error)[:200]) from error
    if device not in (AUTO, "cpu", "cuda"):
        raise CoppiceError("grounding_engine", name=name, engine=device)
    try:
        from ...lab.zoo.grounding import open_accepted
    except ModuleNotFoundError as error:
        title = CATALOGUE[entry].title
        raise CoppiceError("grounding_needs_tier", name=name, model=title) from error
    return open_accepted(name, entry, prompt, device)
