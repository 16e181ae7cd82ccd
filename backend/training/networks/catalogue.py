"""Each network that a user can choose, by name."""

from __future__ import annotations

from collections.abc import Callable

from safetensors import SafetensorError

from ...errors import CoppiceError
from ...models.card import PICTURE, Card
from ...models.file import Model
from ..export import load_weights
from .base import Network, Siamese
from .large import Dinov2, ResNetDecoder, Sam
from .small import PictureNetwork, SpectralNetwork
from .weights import DINOV2, RESNET, SAM, Weights

SMALL, QUICK = "small", "quick"

# Each network's weights, and how to build it given the user's folder of them, if any.
_LARGE: dict[str, tuple[Weights, Callable[[str | None], Network]]] = {
    "sam2.1-tiny": (SAM, lambda folder: Sam(SAM.folder(folder))),
    "dinov2": (DINOV2, lambda folder: Dinov2(DINOV2.folder(folder))),
    "unet": (RESNET, lambda folder: ResNetDecoder("unet", RESNET.file(folder))),
    "deeplabv3+": (RESNET, lambda folder: ResNetDecoder("deeplabv3plus", RESNET.file(folder))),
    QUICK: (DINOV2, lambda folder: Dinov2(DINOV2.folder(folder), depth=6)),
}


def build(name: str, start: Model, folder: str | None) -> tuple[Network, list[str]]:
    """The network, and credit for what it already knows. The small one begins as `start`.

    The large ones read three bands of a picture, so reflectance always gets the small one.
    """
    if name != SMALL and start.card.units == PICTURE:
        weights, make = _LARGE[name]
        try:
            return make(folder), [f"Started from {weights.credit}"]
        except (OSError, RuntimeError, ValueError, SafetensorError) as error:
            raise CoppiceError(
                "wrong_weights", repository=weights.repository, detail=str(error)[:200]
            ) from error
    small = small_network(start.card)
    load_weights(small, start)
    return small, start.card.training_data


def small_network(card: Card) -> Siamese:
    return PictureNetwork() if card.units == PICTURE else SpectralNetwork(len(card.bands))
