"""Labelled pixels, and the indices that are worked out from their bands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx

from ....arrays import Array
from ....contract.card import Card
from ....contract.errors import CoppiceError
from ....contract.jobs import PICTURE
from ....inference.engines.onnxruntime import OnnxRuntime
from ....models.graphs import Graph
from ....models.model import Model
from ....training.examples.example import Example

INDEX_BANDS = ["red", "nir"]
Formula = Callable[[Graph, Sequence[str]], str]  # of the graph's `image`, which has these bands

_PAIRS = ("nir", "red"), ("green", "red"), ("green", "blue"), ("nir", "swir1"), ("nir", "swir2")
_TINY = 1e-6  # no data is 0 in every band
_MOST_RVI = 50
_LEAST_SHARE = 0.05  # of a sample, for the rarer class
_WINDOW, _MOST_MARGIN = 256, 32


def normalised_difference(add: Graph, bands: Sequence[str], pair: Sequence[str] = _PAIRS[0]) -> str:
    """NDVI, unless another pair of bands is given."""
    first, second = (add.channel("image", bands.index(band)) for band in pair)
    return add("Div", add("Sub", first, second), add("Max", add("Add", first, second), _TINY))


def rvi(add: Graph, bands: Sequence[str]) -> str:
    red, nir = (add.channel("image", bands.index(band)) for band in INDEX_BANDS)
    return add("Min", add("Div", nir, add("Max", red, _TINY)), _MOST_RVI)


def features(add: Graph, bands: Sequence[str]) -> str:
    """The bands, and every normalised difference that they allow."""
    pairs = [pair for pair in _PAIRS if set(pair) <= set(bands)]
    return add("Concat", "image", *(normalised_difference(add, bands, p) for p in pairs), axis=1)


def worked_out(formula: Formula, bands: Sequence[str], pixels: Array) -> Array:
    """[pixels, values] from [pixels, bands], by the very operators that will map."""
    add = Graph()
    add.name(formula(add, bands), "values")
    model = add.model({"image": shape(len(bands))}, {"values": None})
    image = np.ascontiguousarray(pixels.T[None, :, None], np.float32)
    return (
        OnnxRuntime([model.SerializeToString()]).run(0, {"image": image}, ["values"])[0][0, :, 0].T
    )


def shape(channels: int) -> tuple[int | str, ...]:
    return 1, channels, "rows", "columns"


def bands_in(examples: Sequence[Example], held: Sequence[str]) -> list[str]:
    """Those that every example has. `held` names the bands of their images."""
    bands = [b for n, b in enumerate(held) if all(e.image[..., n].any() for e in examples)]
    has_nir = "nir" not in held and all(example.nir is not None for example in examples)
    return [*bands, "nir"] if has_nir else bands


def image_of(example: Example, held: Sequence[str], bands: Sequence[str]) -> Array:
    planes = {"nir": example.nir, **dict(zip(held, example.image.transpose(2, 0, 1), strict=True))}
    return np.array([planes[band] for band in bands], np.float32)


def sample(
    examples: Sequence[Example], held: Sequence[str], bands: Sequence[str], most: int, seed: int
) -> tuple[Array, Array]:
    """About `most` pixels, as [pixels, bands], and whether each is vegetation."""
    counts = np.array([sum(int((e.label == value).sum()) for e in examples) for value in (0, 1)])
    if not counts.all():
        raise CoppiceError("too_few_labels", other=int(counts[0]), vegetation=int(counts[1]))
    chances = most * np.maximum(counts / counts.sum(), _LEAST_SHARE) / counts
    rng, pixels, labels = np.random.default_rng(seed), [], []
    for example in examples:
        label = example.label
        kept = rng.random(label.shape) < np.select([label == 0, label == 1], list(chances))
        pixels.append(image_of(example, held, bands)[:, kept].T)
        labels.append(label[kept] == 1)
    return np.concatenate(pixels), np.concatenate(labels)


def card_fields(start: Card, bands: Sequence[str]) -> dict[str, Any]:
    """A pixel needs no context, but the cloud test does."""
    return {
        "bands": list(bands),
        "optional_bands": [],
        "window": _WINDOW,
        "margin": 0 if start.units == PICTURE else min(start.margin, _MOST_MARGIN),
        "fixed_window": False,
        "sees_trees": False,
    }


def model_of(start: Card, fields: dict[str, Any], graph: onnx.ModelProto) -> Model:
    return Model(replace(start, **fields), graph)
