"""A trained network as a model file."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from ..inference.engine import Engine
from ..models.card import Card
from ..models.file import COMPARE_INPUTS, ENCODE_OUTPUTS, Model
from .networks import Siamese

_MAPS = {"image", "vegetation", "features", "before", "after", "change"}


class _Stage(nn.Module):
    def __init__(self, network: Siamese, run: Callable[..., tuple[Tensor, ...]]) -> None:
        super().__init__()
        self.network, self.run = network, run

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        logits, *rest = self.run(*inputs)
        return (logits.sigmoid(), *rest)


@torch.no_grad()
def export(network: Siamese, card: Card) -> Model:
    """The model, once ONNX Runtime has been seen to agree with torch on it."""
    encode = _Stage(network, network.encode).eval()
    compare = _Stage(network, lambda *inputs: (network.compare(*inputs),)).eval()
    before, after = torch.rand(2, 1, len(card.bands), 64, 96) * 0.4
    forest = before.mean((2, 3)), after.mean((2, 3))
    pair = (encode(before)[1], encode(after)[1], *forest, torch.ones(1))
    model = Model(
        card,
        onnx.compose.merge_models(
            _trace(encode, (before,), ["image"], ENCODE_OUTPUTS),
            _trace(compare, pair, COMPARE_INPUTS, ["change"]),
            io_map=[],
        ),
    )

    engine = Engine(model)
    old, new = engine.encode(before[0].numpy()), engine.encode(after[0].numpy())
    change = engine.compare(old, new, torch.cat(forest).numpy())
    np.testing.assert_allclose(old.vegetation, encode(before)[0][0, 0], atol=2e-3, equal_nan=False)
    np.testing.assert_allclose(change, compare(*pair)[0][0, 0], atol=2e-3, equal_nan=False)
    return model


def _trace(
    stage: nn.Module, example: tuple[Tensor, ...], inputs: list[str], outputs: list[str]
) -> onnx.ModelProto:
    sizes = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in inputs + outputs}
    file = io.BytesIO()
    # The newer exporter writes the paths of the source files into the model.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            stage,
            example,
            file,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: axes for name, axes in sizes.items() if name in _MAPS},
            opset_version=17,
            dynamo=False,
        )
    return onnx.compose.add_prefix(
        onnx.load_model_from_string(file.getvalue()),
        f"{outputs[0]}/",
        rename_inputs=False,
        rename_outputs=False,
    )
