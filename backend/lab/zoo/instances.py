"""YOLO11s-seg with one class, whose instances are merged into one mask inside the network.

In training, each connected patch of vegetation in a crop is an instance.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from ...arrays import Array
from ...contract.jobs import TrainJob
from ...contract.messages import Message
from ...training.examples.crops import CropSampler
from ...training.hardware import choose_device, device_of
from ...training.loop import Scores
from ...training.networks.base import Network, upsampled
from ...training.networks.weights import Weights
from ...training.prediction import pooled_iou, squares
from ...training.recipes import make_recipe, stack_crops
from ...training.session import VEGETATION_IOU, TrainedNetwork, TrainingSession, scored_network
from .ultralytics_offline import DEFAULT_CFG, ROOT, YAML, SegmentationModel, v8SegmentationLoss

YOLO = Weights(
    "Ultralytics/YOLO11",
    "365ed86341e7a7456dbc4cafc09f138814ce9ff1",  # pragma: allowlist secret
    "YOLO11s-seg (Ultralytics, AGPL-3.0)",
    ("yolo11s-seg.pt",),
)
_BATCH = 4
_NEVER = -30.0  # a logit that costs nothing against a target of 0
CELL = 4  # pixels to a side of a cell of its masks
_LEAST_SCORE = math.log(0.25 / 0.75)  # the publisher's default confidence, as a logit


def fit(session: TrainingSession[TrainJob], name: str) -> TrainedNetwork:
    """Fine-tune it on the labels."""
    torch.manual_seed(session.job.seed)
    with YOLO.loading():
        network = Yolo(YOLO.file(session.job.weights))
    network.to(choose_device(session.job.device))
    crops = CropSampler(session.training, session.start.card.units)

    def loss(rng: Generator) -> Tensor:
        images, labels = stack_crops([crops.single(rng, network.crop) for _ in range(_BATCH)])
        outputs = network.detector(images.to(device_of(network)))
        return instance_loss(network, outputs if network.training else outputs[1], labels)

    def validate() -> Scores:
        return {VEGETATION_IOU: pooled_iou(network, squares(session.validation, network.crop))}

    recipe = make_recipe(network, loss, validate, session.budget(0.05, 0.95))
    state = session.run("teacher", network, recipe, 0.05, 0.95)
    credit = Message("card_data_started_from", {"weights": YOLO.credit})
    trained = scored_network(network, [credit], state.scores)
    return replace(trained, licence=Message("card_licence_agpl"))


class Yolo(Network):
    """It maps through the window that it learnt on, as its boxes have learnt that size."""

    crop, window, steps_a_minute = 256, (256, 32), 45
    takes_bfloat16 = False  # too coarse for the corners of boxes

    def __init__(self, checkpoint: Path) -> None:
        super().__init__()
        self.detector = architecture(classes=1)
        self.detector.args = DEFAULT_CFG  # the weights of its losses
        stored = read_checkpoint(checkpoint)
        own = self.detector.state_dict()
        # Only the layers that name the class start afresh.
        fresh = [
            f"model.23.cv3.{level}.2.{end}" for level in range(3) for end in ("weight", "bias")
        ]
        self.detector.load_state_dict(stored | {name: own[name] for name in fresh})

    def encode(self, image: Tensor) -> tuple[Tensor, Tensor]:
        (decoded, prototypes), raw = self.detector(image)
        logits = merged(decoded[:, :4], raw["scores"], raw["mask_coefficient"], prototypes)
        return upsampled(logits, CELL), prototypes


def architecture(classes: int) -> Any:
    """The publisher's network, with random weights."""
    # By its path, as a bare name is first looked for in the working folder.
    layers = YAML.load(ROOT / "cfg/models/11/yolo11-seg.yaml") | {"scale": "s"}
    return SegmentationModel(layers, nc=classes, verbose=False)


def merged(boxes: Tensor, scores: Tensor, coefficients: Tensor, prototypes: Tensor) -> Tensor:
    """Positive where any confident instance has its mask, inside its box.

    The first three are [images, values, instances]. A union loses nothing by duplicates, so none
    are suppressed.
    """
    rows, columns = map(int, prototypes.shape[2:])
    masks = coefficients.transpose(1, 2) @ prototypes.flatten(2)
    masks = masks.reshape(-1, int(scores.shape[2]), rows, columns)
    x, y, width, height = boxes[..., None].unbind(1)
    across, down = (
        size / 2 - (boxes.new_tensor([CELL * (n + 0.5) for n in range(count)]) - centre).abs()
        for centre, size, count in ((x, width, columns), (y, height, rows))
    )
    down = torch.minimum(down, scores[:, 0, :, None] - _LEAST_SCORE)
    return masks.minimum(across[:, :, None]).minimum(down[..., None]).amax(1, keepdim=True)


def instance_loss(network: Yolo, outputs: dict[str, Any], labels: Tensor) -> Tensor:
    """The publisher's loss, with the scores and masks over unknown ground held constant."""
    device = device_of(network)
    known = (~labels.isnan()).float()
    seen = [functional.adaptive_max_pool2d(known, level.shape[2:]) for level in outputs["feats"]]
    unseen = torch.cat([level.flatten(2) for level in seen], 2).to(device) == 0
    # NaN where no pixel of a cell is known.
    cells = functional.avg_pool2d(labels.nan_to_num(), CELL) / functional.avg_pool2d(known, CELL)
    masked = {
        "scores": outputs["scores"].masked_fill(unseen, _NEVER),
        "proto": outputs["proto"].masked_fill(cells.isnan().to(device), 0),
    }
    masks, boxes = zip(*map(instances, cells[:, 0].numpy()), strict=True)
    image_numbers = np.repeat(np.arange(len(boxes)), [len(own) for own in boxes])
    targets = {
        "masks": np.stack(masks),
        "bboxes": np.concatenate(boxes),
        "batch_idx": image_numbers,
        "cls": 0 * image_numbers,
    }
    batch = {name: torch.tensor(v, dtype=torch.float32).to(device) for name, v in targets.items()}
    total: Tensor = v8SegmentationLoss(network.detector)(outputs | masked, batch)[0].sum()
    return total / len(labels)


def instances(label: Array) -> tuple[Array, Array]:
    """Each patch numbered from 1, and its centre and size as shares of the sides.

    Unknown ground takes the nearest label, or a box would teach that a wood ends with its label.
    """
    unknown = np.isnan(label)
    cover = label > 0.5
    if unknown.any() and not unknown.all():
        _, nearest = cv2.distanceTransformWithLabels(
            unknown.astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        cover = cover[~unknown][np.asarray(nearest, int) - 1]
    _, numbers, extents, _ = cv2.connectedComponentsWithStats(cover.astype(np.uint8))
    corners, sizes = extents[1:, :2], extents[1:, 2:4]
    return numbers, np.hstack([corners + sizes / 2, sizes]) / np.tile(label.shape[::-1], 2)


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """The publisher's file holds whole objects. Only their tensors are taken."""
    names = torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with torch.serialization.safe_globals([(_Inert, name) for name in names]):
        saved = torch.load(path, map_location="cpu", weights_only=True)
    return dict(_tensors(saved.get("ema") or saved["model"], ""))


class _Inert:
    """Stands in for every class and function that a checkpoint names, so that none of them runs."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _tensors(module: _Inert, prefix: str) -> Iterator[tuple[str, Tensor]]:
    for name, tensor in {**module.state["_parameters"], **module.state["_buffers"]}.items():
        if tensor is not None:
            yield prefix + name, tensor
    for name, child in module.state["_modules"].items():
        yield from _tensors(child, f"{prefix}{name}.")
