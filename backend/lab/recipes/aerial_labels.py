"""Labels for the aerial sets that have few or none, from a teacher, NDVI and tree points."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
import torch

from ...arrays import Array
from ...training.networks.dino import Dinov2
from ...training.networks.weights import DINOV2
from ...training.prediction import encode
from ...training.quick import fit_probe, sample_features
from .files import label_path, read_image, read_label, read_table

# NEON's 0.1 m plots are kept at this size, near the finest that the model maps.
NEON_PIXELS, NEON_RESOLUTION = 100, 0.4


def label_everything(data: Path, held_out: set[Path]) -> dict[str, Array]:
    """A label for each image of `california` and `neon`, by stem."""
    teacher = Dinov2(DINOV2.folder()).eval()
    trees = read_table(data / "california/trees.csv.gz")
    examples, labels = [], {}
    towns, plots = {}, {}
    for path in sorted(data.glob("[con]*/images/*")):
        data_set = path.parts[-3]
        image: Array = read_image(path) / 255
        if data_set == "neon":
            image = cv2.resize(image, (128, 128), interpolation=cv2.INTER_AREA)
        features = encode(teacher, image[..., :3])[1].half()
        if data_set == "california":
            here = trees["image"] == path.stem
            metres = _metres_to_a_tree(image, trees["row"][here], trees["col"][here])
            towns[path.stem] = features, image, metres
            label = _rule_label(image, metres)
        elif label_path(path):
            label = read_label(path)
            if data_set == "neon":
                labels[path.stem] = cv2.resize(
                    label, (NEON_PIXELS,) * 2, interpolation=cv2.INTER_AREA
                )
        else:
            plots[path.stem] = features
            continue
        if path not in held_out:
            examples.append(sample_features(features, label, least_share=0.7))
    fit_probe(teacher, examples)

    for stem, (features, image, metres) in towns.items():
        labels[stem] = _town_label(_probe(teacher, features, len(image)), image, metres)
    for stem, features in plots.items():
        probability = _probe(teacher, features, NEON_PIXELS)
        labels[stem] = np.select([probability > 0.7, probability < 0.2], [1, 0], np.nan)
    return labels


@torch.no_grad()
def _probe(teacher: Dinov2, features: torch.Tensor, size: int) -> Array:
    """The probability of vegetation that the fitted last layer gives, at this size."""
    logits = teacher.vegetation(features.float())[0].numpy()
    return np.asarray(1 / (1 + np.exp(-cv2.resize(logits, (size, size)))))


def _metres_to_a_tree(image: Array, rows: Array, columns: Array) -> Array:
    empty = np.ones(image.shape[:2], np.uint8)
    last = len(image) - 1
    empty[rows.astype(int).clip(0, last), columns.astype(int).clip(0, last)] = 0
    return np.asarray(0.6 * np.minimum(cv2.distanceTransform(empty, cv2.DIST_L2, 3), 1000))


def _ndvi(image: Array) -> Array:
    red, nir = image[..., 0], image[..., 3]
    return np.asarray(cv2.GaussianBlur((nir - red) / (nir + red + 1e-3), (0, 0), 1))


def _rule_label(image: Array, metres: Array) -> Array:
    """What the points and NDVI settle without a teacher: trees, bare ground and wide lawns."""
    ndvi = _ndvi(image)
    lawn = (metres > 20) & (_roughness(image) < 0.015)
    bare = (ndvi < 0.02) & (metres > 4)
    return np.select([(metres < 4) & (ndvi > 0.1), bare | lawn], [1, 0], np.nan)


def _roughness(image: Array) -> Array:
    nir = image[..., 3]
    return cv2.blur(np.abs(nir - cv2.blur(nir, (7, 7))), (7, 7))


def _town_label(probability: Array, image: Array, metres: Array) -> Array:
    ndvi = _ndvi(image)
    tree = (ndvi > 0.1) & ((probability > 0.7) | ((probability > 0.3) & (metres < 2.5)))
    bare = (ndvi < 0.02) & (metres > 2.5) & (probability < 0.8)
    grass = (probability < 0.25) & (metres > 4)
    return np.select([tree, bare | grass], [1, 0], np.nan)
