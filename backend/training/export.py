"""A trained network as a model file, and back again."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ..contract.card import Card
from ..contract.errors import CoppiceError
from ..inference.engines.engine import Engine
from ..models.model import COMPARE_INPUTS, ENCODE_OUTPUTS, Model
from .networks.base import Network, Siamese
from .networks.reflectance import SeasonalNetwork

WEIGHT_PREFIX = "/network."
_RASTERS = {"image", "vegetation", "leafless", "features", "before", "after", "change"}


@torch.no_grad()
def export(network: Network, card: Card) -> Model:
    """The model, once ONNX Runtime has been seen to agree with torch on it."""
    size = 64, 96
    if network.window:
        side, margin = network.window
        card = replace(card, window=side, margin=margin, fixed_window=True)
        size = side, side
    before, after = torch.rand(2, 1, len(card.bands), *size) * 0.4
    encode = _Stage(network.cpu(), network.encode).eval()
    if isinstance(network, SeasonalNetwork):
        with_leafless = _Stage(network, partial(_encode_with_leafless, network)).eval()
        graph = _trace(with_leafless, (before,), ["image"], ENCODE_OUTPUTS, card)
    else:
        graph = _trace(encode, (before,), ["image"], ["vegetation", "features"], card)
    vegetation, features = encode(before)
    if isinstance(network, Siamese):
        compare = _Stage(network, lambda *inputs: (network.compare(*inputs),)).eval()
        forest = before.mean((2, 3)), after.mean((2, 3))
        _, after_features = encode(after)
        pair = (features, after_features, *forest, torch.ones(1))
        second = _trace(compare, pair, COMPARE_INPUTS, ["change"], card)
        graph = onnx.compose.merge_models(graph, second, io_map=[])

    model = Model(card, graph)
    engine = Engine(model, "cpu")
    old = engine.encode(before[0].numpy())
    np.testing.assert_allclose(old.vegetation, vegetation[0, 0], atol=5e-3, equal_nan=False)
    if isinstance(network, Siamese):
        new = engine.encode(after[0].numpy())
        change = engine.compare(old, new, torch.cat(forest).numpy())
        np.testing.assert_allclose(change, compare(*pair)[0][0, 0], atol=5e-3, equal_nan=False)
    return model


def load_weights(network: Network, model: Model) -> None:
    """Fill the network from a model file, which keeps each weight under its name in torch."""
    stored = {
        tensor.name.partition(WEIGHT_PREFIX)[2]: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in model.graph.graph.initializer
    }
    wanted = {name: value for name, value in network.state_dict().items() if value.ndim}
    if any(name not in stored or stored[name].shape != wanted[name].shape for name in wanted):
        raise CoppiceError("cannot_start_from", name=model.card.name)
    network.load_state_dict({name: stored[name] for name in wanted}, strict=False)


def _encode_with_leafless(network: SeasonalNetwork, image: Tensor) -> tuple[Tensor, ...]:
    logits, features = network.encode(image)
    return logits, network.out_of_leaf(features).sigmoid(), features


class _Stage(nn.Module):
    """One of a network's methods as a module to trace, with probabilities in place of logits."""

    def __init__(self, network: Network, run: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.network = network
        self.run = run

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        logits, *rest = self.run(*inputs)
        return (logits.sigmoid(), *rest)


def _trace(
    stage: nn.Module, example: tuple[Tensor, ...], inputs: list[str], outputs: list[str], card: Card
) -> onnx.ModelProto:
    any_size = [name for name in inputs + outputs if name in _RASTERS and not card.fixed_window]
    file = io.BytesIO()
    # The newer exporter writes the paths of the source files into the model.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            stage,
            example,
            file,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in any_size},
            opset_version=17,
            dynamo=False,
            # These two keep the weights as they are named; ONNX Runtime folds them as it loads.
            do_constant_folding=False,
            keep_initializers_as_inputs=True,
        )
    graph = onnx.load_model_from_string(file.getvalue())
    real_inputs = [value for value in graph.graph.input if value.name in inputs]
    graph.graph.ClearField("input")
    graph.graph.input.extend(real_inputs)
    return onnx.compose.add_prefix(
        graph, f"{outputs[0]}/", rename_inputs=False, rename_outputs=False
    )
