"""YOLO11s-seg on the one loop. Each connected patch of vegetation in a crop is an instance."""

from __future__ import annotations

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
from ...training.examples.crops import Crops
from ...training.hardware import choose_device, device_of
from ...training.loop import Scores
from ...training.networks.ultralytics_offline import v8SegmentationLoss
from ...training.networks.weights import Weights
from ...training.networks.yolo import CELL, Yolo
from ...training.prediction import pooled_iou, squares
from ...training.recipes import recipe_of, stacked
from ...training.session import VALIDATION, Session, Trained

YOLO = Weights(
    "Ultralytics/YOLO11",
    "365ed86341e7a7456dbc4cafc09f138814ce9ff1",  # pragma: allowlist secret
    "YOLO11s-seg (Ultralytics, AGPL-3.0)",
    ("yolo11s-seg.pt",),
)
_BATCH = 4
_NEVER = -30.0  # a logit that costs nothing against a target of 0


def fit(session: Session[TrainJob], name: str) -> Trained:
    torch.manual_seed(session.job.seed)
    with YOLO.loading():
        network = Yolo(YOLO.file(session.job.weights))
    network.to(choose_device(session.job.device))
    crops = Crops(session.training, session.start.card.units)

    def loss(rng: Generator) -> Tensor:
        images, labels = stacked([crops.single(rng, network.crop) for _ in range(_BATCH)])
        found = network.detector(images.to(device_of(network)))
        return instance_loss(network, found if network.training else found[1], labels)

    def validate() -> Scores:
        return {VALIDATION: pooled_iou(network, squares(session.validation, network.crop))}

    recipe = recipe_of(network, loss, validate, session.budget(0.05, 0.95))
    scores = session.run("teacher", network, recipe, 0.05, 0.95).scores
    reason = Message("kept_only", {"iou": scores[VALIDATION]})
    card = {"licence": "AGPL-3.0, and within the terms of the imagery and labels"}
    return Trained(network, [f"Started from {YOLO.credit}"], scores, reason, card=card)


def instance_loss(network: Yolo, found: dict[str, Any], labels: Tensor) -> Tensor:
    """The publisher's loss, with the scores and masks over unknown ground held constant."""
    device, known = device_of(network), (~labels.isnan()).float()
    seen = [functional.adaptive_max_pool2d(known, level.shape[2:]) for level in found["feats"]]
    unseen = torch.cat([level.flatten(2) for level in seen], 2).to(device) == 0
    # NaN where no pixel of a cell is known.
    cells = functional.avg_pool2d(labels.nan_to_num(), CELL) / functional.avg_pool2d(known, CELL)
    masked = {
        "scores": found["scores"].masked_fill(unseen, _NEVER),
        "proto": found["proto"].masked_fill(cells.isnan().to(device), 0),
    }
    masks, boxes = zip(*map(instances, cells[:, 0].numpy()), strict=True)
    owners = np.repeat(np.arange(len(boxes)), [len(own) for own in boxes])
    targets = {
        "masks": np.stack(masks),
        "bboxes": np.concatenate(boxes),
        "batch_idx": owners,
        "cls": 0 * owners,
    }
    batch = {name: torch.tensor(v, dtype=torch.float32).to(device) for name, v in targets.items()}
    total: Tensor = v8SegmentationLoss(network.detector)(found | masked, batch)[0].sum()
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
