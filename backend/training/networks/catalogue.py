"""Each network that a user can choose, by name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ...contract.card import CardText
from ...contract.jobs import PICTURE
from ...contract.messages import Message
from ...models.model import Model
from ..export import load_weights
from . import dino, weights
from .base import Network, Siamese
from .reflectance import ReflectanceNetwork
from .resnet import DeepLab, ResNetDecoder
from .sam import MobileSam, Sam
from .small import PictureNetwork, SpectralNetwork
from .weights import Weights

SMALL, QUICK = "small", "quick"


@dataclass(frozen=True)
class PretrainedNetwork:
    weights: Weights
    make: Callable[[Path | None], Network]  # from its weights, or from None to fill from a model
    find: Callable[[Weights, str | None], Path] = Weights.folder


def _checkpoint_or_folder(source: Weights, chosen: str | None) -> Path:
    if chosen and Path(chosen).is_file() and Path(chosen).name not in source.files:
        return Path(chosen)
    return source.folder(chosen)


PRETRAINED = {
    "sam2.1-tiny": PretrainedNetwork(weights.SAM, Sam, _checkpoint_or_folder),
    "sam2-tiny": PretrainedNetwork(weights.SAM2, Sam, _checkpoint_or_folder),
    "mobilesam": PretrainedNetwork(weights.MOBILE_SAM, MobileSam, Weights.file),
    "mobilesamv2": PretrainedNetwork(weights.MOBILE_SAM_V2, MobileSam, Weights.file),
    "unet": PretrainedNetwork(weights.RESNET, partial(ResNetDecoder, "unet"), Weights.file),
    "deeplabv3+": PretrainedNetwork(weights.RESNET, DeepLab, Weights.file),
    "dinov2": PretrainedNetwork(weights.DINOV2, dino.Dinov2),
    "dinov2-small": PretrainedNetwork(weights.DINOV2, partial(dino.FrozenDino, dino.V2_SMALL, 8)),
    # ViT-L costs fourteen times as much a token, so it is given a quarter as many.
    "dinov2-large": PretrainedNetwork(
        weights.DINOV2_LARGE, partial(dino.FrozenDino, dino.V2_LARGE, 16)
    ),
    "dinov3-small": PretrainedNetwork(weights.DINOV3, partial(dino.FrozenDino, dino.V3_SMALL, 8)),
    "dinov3-large": PretrainedNetwork(
        weights.DINOV3_LARGE, partial(dino.FrozenDino, dino.V3_LARGE, 16)
    ),
    QUICK: PretrainedNetwork(weights.DINOV2, partial(dino.Dinov2, depth=6)),
}


def build(name: str, start: Model, chosen: str | None) -> tuple[Network, Sequence[CardText]]:
    """The network, and credit for what it already knows. The small one begins as `start`.

    The large ones read three bands of a picture, so reflectance always gets the small one.
    """
    if name != SMALL and start.card.units == PICTURE:
        large = PRETRAINED[name]
        with large.weights.loading():
            network = large.make(large.find(large.weights, chosen))
        return network, [Message("card_data_started_from", {"weights": large.weights.credit})]
    small = small_network(start)
    load_weights(small, start)
    return small, start.card.training_data


def small_network(like: Model) -> Siamese:
    """With random weights, and the architecture that the model's own would fit."""
    if like.card.units == PICTURE:
        return PictureNetwork()
    if any(value.name == "before_forest" for value in like.graph.graph.input):
        return SpectralNetwork(len(like.card.bands))
    return ReflectanceNetwork()
