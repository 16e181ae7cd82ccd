"""The cloud screen: a small network that finds cloud, shadow and snow in one date."""

from __future__ import annotations

import io
import warnings
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from ...arrays import Array
from ...training.hardware import mixed_precision
from ...training.loop import OnStep, Recipe, Scores, train
from ...training.networks.base import conv
from ...training.networks.reflectance import CONTRASTS, doubled, log_reflectance
from ...training.prediction import confusion
from ...training.recipes import alpha_loss
from ...training.synthesis import shapes
from .reflectance.ground import BLUE, NIR, SWIR, Chips, Points, read_chips, read_points
from .reflectance.pairs import (
    CHAR,
    SIZE,
    WATER,
    bare_spectrum,
    crop,
    drop_leaves,
    textured,
    tint,
    vary,
)
from .reflectance.weather import WAVELENGTHS, fractal, relief, shadow, veil

_BATCH, _STEPS = 12, 9000
_SNOW = np.array([0.8, 0.8, 0.78, 0.7, 0.08, 0.07], np.float32)


class CloudNetwork(nn.Module):
    """Reads blue, green, red, NIR and SWIR 1, which is 0 where there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.contrasts = nn.Buffer(torch.tensor(CONTRASTS).float()[:5, :5, None, None])
        self.spectrum = nn.Sequential(conv(8, 16, 1), conv(16, 16, 1))
        self.half_size = nn.Sequential(_halving(8, 16), conv(16, 16, 3))
        self.quarter_size = nn.Sequential(_halving(16, 32), conv(32, 32, 3), conv(32, 32, 3))
        self.from_quarter = conv(32, 16, 1)
        self.from_half = conv(16, 16, 3)
        self.hidden = nn.Sequential(conv(16, 16, 1), nn.Conv2d(16, 1, 1))

    def forward(self, image: Tensor) -> Tensor:
        """Logits of ground that is hidden."""
        logs = log_reflectance(image)
        detail = logs[:, [BLUE, NIR]]
        roughness = (12 * (detail - functional.avg_pool2d(detail, 3, 1, 1))).abs().clamp(max=2.5)
        inputs = torch.cat(
            [functional.conv2d(logs, self.contrasts), roughness, torch.sign(image[:, -1:])], 1
        )
        half = self.half_size(inputs)
        half = half + doubled(self.from_quarter(self.quarter_size(half)))
        logits: Tensor = self.hidden(self.spectrum(inputs) + doubled(self.from_half(half)))
        return logits


def _halving(inputs: int, outputs: int) -> nn.Module:
    """An even kernel, so that the half-size grid lies squarely on the full one."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 4, stride=2, padding=1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def build(data: Path, work: Path, on_step: OnStep) -> bytes:
    """The trained network, as ONNX."""
    chips, points = read_chips(data, False), read_points(data, False)
    held_out = _batch(
        np.random.default_rng(0), read_chips(data, True), read_points(data, True), 300
    )
    network = CloudNetwork()

    def loss(rng: Generator) -> Tensor:
        images, labels = _batch(rng, chips, points, _BATCH)
        with mixed_precision(network):
            logits = network(images).float()
        return alpha_loss(logits, labels, bce_share=6)

    @torch.no_grad()
    def validate() -> Scores:
        images, labels = held_out
        return {"F1": round(confusion(network(images).sigmoid().numpy(), labels.numpy()).f1, 3)}

    recipe = Recipe(loss, validate, _STEPS, 8e-3, 1, weight_decay=1e-2, validations=5)
    train(network, recipe, work / "clouds.pt", on_step)
    file, any_size = io.BytesIO(), {2: "rows", 3: "columns"}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            (held_out[0][:1],),
            file,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["hidden"],
            dynamic_axes={"image": any_size, "hidden": any_size},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()


def _batch(rng: Generator, chips: Chips, points: Points, count: int) -> tuple[Tensor, Tensor]:
    images, labels = zip(*(compose(rng, chips, points) for _ in range(count)), strict=True)
    stacked = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2)
    return stacked, torch.from_numpy(np.stack(labels))[:, None]


def compose(rng: Generator, chips: Chips, points: Points) -> tuple[Array, Array]:
    """Real ground under made-up weather, and where that hides it. NaN is too close to call."""
    image, trees = _ground(rng, chips, points)
    has_swir = image[::8, ::8, SWIR].any() and rng.random() < 0.6
    hiding: Array = np.zeros((SIZE, SIZE), np.float32)  # 1 is just enough to hide the ground
    choice = rng.random()
    if choice < 0.1:
        lying = (fractal(rng, SIZE, rng.uniform(3, 40)) * 2 + rng.uniform(-1, 4)).clip(0, 1)
        share = lying * (1 - rng.uniform(0.5, 0.9) * trees) * rng.uniform(0.4, 1)
        lit = np.exp(relief(rng, SIZE) + 0.15 * shapes.field(rng, SIZE, 1.5))
        image = image + share[..., None] * (_SNOW * lit[..., None] - image)
        hiding = share / 0.1
    elif choice < 0.6:
        if choice < 0.42:
            image, taken = shadow(rng, image, rng.uniform(0.6, 0.92))
            # A paler shadow is no darker than conifers, and the change stage can bear it.
            hiding = np.minimum(taken / 0.45, np.where(image[..., NIR] < 0.14, np.inf, 1))
        if choice > 0.2:
            albedo = (
                shapes.log_uniform(rng, 0.035, 0.3)
                if rng.random() < 0.6
                else rng.uniform(0.4, 0.95)
            )
            clouded, cloud = veil(rng, image, albedo, albedo > 0.2 and rng.random() < 0.5)
            if rng.random() < 0.15:  # overcast
                sheet = shapes.log_uniform(rng, 0.09, 0.8) * np.exp(0.15 * fractal(rng, SIZE, 20))
                clouded = clouded * (1 - sheet[..., None]).clip(0) ** 2 + sheet[
                    ..., None
                ] * WAVELENGTHS ** -rng.uniform(0, 0.3)
                cloud = cloud + sheet
            image, hiding = clouded, np.maximum(hiding, cloud / 0.03)

    # Clear air, before or after a correction that may take off too much.
    choice = rng.random()
    if image[..., BLUE].min() < 0.09:
        if choice < 0.3:
            haze = rng.uniform(0.04, 0.115) * WAVELENGTHS ** -rng.uniform(2.2, 4)
        elif choice < 0.55:
            haze = rng.uniform(0, 0.035) * WAVELENGTHS ** -rng.uniform(0, 2)
        else:
            haze = -rng.uniform(0, 0.022) * WAVELENGTHS ** -rng.uniform(0.5, 3) * (choice < 0.8)
        image = image * (1 - 1.5 * haze) + haze
    if rng.random() < 0.15:  # the older Landsats saturate
        image[..., :3] = image[..., :3].clip(0, rng.uniform(0.25, 0.5))
    noise = rng.uniform(0, 0.001) * rng.standard_normal(image.shape, np.float32)
    image = (image + noise).clip(1e-4, 1).astype(np.float32)[..., :5]
    image[..., 4] *= has_swir
    label = np.select([hiding > 1.2, hiding < 0.65], [1, 0], np.nan).astype(np.float32)
    if rng.random() < 0.35:
        missing = shapes.missing_data(rng, SIZE)
        if rng.random() < 0.2:
            missing = ~shapes.blobs(rng, SIZE, rng.uniform(3, 12), rng.uniform(0.1, 0.5))
        image[missing], label[missing] = 0, np.nan
    return image, label


def _ground(rng: Generator, chips: Chips, points: Points) -> tuple[Array, Array]:
    """With what is dark or bright but no cloud: bare woods, burns, clear-fells and hillsides."""
    scene = crop(rng, chips.draw(rng), SIZE, zooms=(1, 2, 4))
    trees = np.nan_to_num(scene.trees[0], nan=0.3)
    if rng.random() < 0.3:
        drop_leaves(rng, scene, 0)
    image = scene.images[0]
    if rng.random() < 0.4:  # conifers, or any wood under a low sun
        image *= 1 - trees[..., None] * rng.uniform(0, 0.55) * np.array(
            [0.4, 0.6, 0.5, 1, 1, 1], np.float32
        )
    if rng.random() < 0.25:  # chalk, stubble and new roofs
        image *= 1 + rng.uniform(0, 1) * ((image[..., [2]] - 0.06) / 0.08).clip(0, 1)
    for _ in range(rng.integers(3)):
        water = WATER * tint(rng, 2) * shapes.log_uniform(rng, 0.25, 2)
        spectrum = shapes.one_of(rng, [water, vary(rng, CHAR), bare_spectrum(rng, points)])
        where = shapes.blobs(rng, SIZE, shapes.log_uniform(rng, 3, 40), rng.uniform(0.05, 0.5))
        image[where] = (textured(rng, spectrum, rng.uniform(0.01, 0.15)) * (image > 0))[where]
    if rng.random() < 0.15:  # flat fields of any real spectrum
        for _ in range(rng.integers(3, 30)):
            group = shapes.one_of(rng, [*points.forest, *points.open_land])
            spectrum = group[rng.integers(len(group)), rng.integers(group.shape[1])]
            if spectrum[BLUE] < 0.6 * spectrum[2] + 0.025:  # some of the points are under cloud
                where = shapes.block(rng, SIZE, rng.uniform(4, 20))
                image[where] = (spectrum * (image > 0))[where]
    if rng.random() < 0.5:
        image *= np.exp((1.3 * relief(rng, SIZE)).clip(-0.6, 0.5))[..., None]
    return image * np.exp(rng.normal(0, 0.1)), trees
