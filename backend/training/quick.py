"""Quick training: a linear probe on frozen features."""

from __future__ import annotations

import numpy as np

from ..contract.card import STRIDE
from ..contract.errors import CoppiceError
from ..contract.events import Curve, Progress
from ..contract.jobs import PICTURE, TrainJob
from ..contract.messages import Message
from . import probe
from .networks.catalogue import QUICK
from .prediction import encode, pooled_iou
from .session import VALIDATION, Session, Trained, new_network
from .terms import show_terms

_MOST_TILES = 60
_LEAST_SHARE = 0.05  # of a cell, so that a thin scribble counts


def train_quickly(session: Session[TrainJob]) -> Trained:
    if session.start.card.units == PICTURE:
        show_terms(session, "dinov2-small")
    network, credits = new_network(session, QUICK)
    labelled = [example for example in session.examples if example.is_labelled]
    labelled = labelled[:: len(labelled) // (_MOST_TILES + 1) + 1]
    outside: list[probe.Rows] = []
    everywhere: list[probe.Rows] = []
    for number, example in enumerate(labelled):
        session.emit(Progress(0.1 + 0.6 * number / len(labelled), Message("reading_features")))
        features = encode(network, example.image)[1]
        padding = [(0, -side % STRIDE) for side in example.label.shape]
        for samples, part in (
            (outside, session.split.for_training(example)),
            (everywhere, example),
        ):
            label = np.pad(part.label, padding, constant_values=np.nan)
            samples.append(probe.sample(features, label, _LEAST_SHARE, 4000 // len(labelled)))
    counts = [sum(len(rows[value]) for rows in outside) for value in (0, 1)]
    if not all(counts):
        raise CoppiceError("too_few_labels", other=counts[0], vegetation=counts[1])

    probe.fit(network, outside)
    iou = pooled_iou(network, session.validation)
    # With so few labels, none can be spared once the method has been scored.
    session.emit(Curve("teacher", 0.8, probe.fit(network, everywhere), iou))
    return Trained(network, credits, {VALIDATION: iou}, Message("kept_quick", {"iou": iou}))
