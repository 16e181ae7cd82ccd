"""PyTorch on CUDA, for a model that Coppice trained: its network is rebuilt from its weights."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import torch

from ..arrays import Array
from ..contract.errors import CoppiceError
from ..inference.engines import COMPARE
from ..models.model import COMPARE_INPUTS, Model
from .export import load_weights
from .networks import catalogue
from .networks.base import Network, Siamese
from .networks.reflectance import SeasonalNetwork
from .networks.residual import ResidualSiamese


class Torch:
    """A `Runtime`, which the engine loads by name."""

    def __init__(self, model: Model, precision: str, device: str = "cuda") -> None:
        if device == "cuda" and not torch.cuda.is_available():
            raise RuntimeError("PyTorch finds no CUDA device")
        self._network = network_of(model).to(device).eval()
        self._device = next(self._network.parameters()).device
        self._is_half = precision == "fp16"
        self.name = f"PyTorch {torch.__version__}, {self._device.type.upper()}, {precision}"

    def run(self, stage: int, inputs: Mapping[str, Array], outputs: Sequence[str]) -> list[Array]:
        given = {name: torch.tensor(values, device=self._device) for name, values in inputs.items()}
        autocast = torch.autocast(self._device.type, torch.float16, enabled=self._is_half)
        with torch.inference_mode(), autocast:
            if stage == COMPARE and isinstance(self._network, Siamese):
                # The file has no input for what its network never reads.
                arguments = (given.get(name, torch.empty(0)) for name in COMPARE_INPUTS)
                results = {"change": self._network.compare(*arguments).float().sigmoid()}
            else:
                logits, features = self._network.encode(given["image"])
                results = {"vegetation": logits.float().sigmoid(), "features": features}
                if isinstance(self._network, SeasonalNetwork):
                    results["leafless"] = self._network.out_of_leaf(features).sigmoid()
            return [results[name].float().cpu().numpy() for name in outputs]

    def rest(self) -> None:
        torch.cuda.empty_cache()


def network_of(model: Model) -> Network:
    """The first of Coppice's own architectures that the model's weights fit."""
    for network in _candidates(model):
        try:
            load_weights(network, model)
        except CoppiceError:
            continue
        return network
    raise ValueError("the model is not one of Coppice's own networks")


def _candidates(model: Model) -> Iterator[Network]:
    yield SeasonalNetwork()
    yield catalogue.small_network(model)
    yield ResidualSiamese(len(model.card.bands))
    for large in catalogue.PRETRAINED.values():
        if any(large.weights.credit in line for line in model.card.training_data):
            yield large.make(None)
