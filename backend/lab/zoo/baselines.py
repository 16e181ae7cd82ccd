"""Fits the baselines, which class each pixel by its own bands.

For vegetation they are index thresholds, a random forest and an SVM. For clearing it is a fall in
NDVI.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ...analysis.accuracy.metrics import Confusion
from ...arrays import Array
from ...contract.card import Card
from ...contract.errors import CoppiceError
from ...contract.events import Progress
from ...contract.jobs import CATALOGUE, PICTURE, TrainJob
from ...contract.messages import Message
from ...inference.engines.engine import Engine
from ...models.model import Model
from ...training.clearing.examples import UNCHECKED_WEIGHT, PairExample
from ...training.clearing.stages import PairSession
from ...training.examples.example import Example, count_pixels
from ...training.examples.sites import TrainingImage
from ...training.prediction import confusion
from ...training.session import CLEARING_IOU, VEGETATION_IOU, TrainedNetwork, TrainingSession
from .pixel_graphs import (
    INDEX_BANDS,
    classifier_graph,
    evaluate_formula,
    features,
    normalised_difference,
    rvi,
    threshold_graph,
)

_DIFFERENCE = "ndvi-difference"
_CLASSIFIER_PIXELS = {"random-forest": 40_000, "svm": 2_000}  # each one slows an SVM's mapping
_THRESHOLD_PIXELS = 200_000
_DIFFERENCE_PIXELS = 2_000_000
_LEAST_SHARE = 0.05  # of a sample, for the rarer class
_TREES, _DEPTH, _FEWEST_IN_A_LEAF = 40, 10, 5
_WINDOW, _MOST_MARGIN = 256, 32

_USUAL_FALL = 0.2  # of NDVI, where there are no labels of clearing
_LEAST_FALL = 0.01
_SPARSEST = 0.02  # the share of the cleared ground whose NDVI before is too low for vegetation


def fit(session: TrainingSession[TrainJob], name: str) -> TrainedNetwork:
    """Fit a baseline to a sample of the labelled pixels, and score it on the held-out places."""
    start, seed = session.start.card, session.job.seed
    bands = _common_bands([*session.training, *session.validation], start.bands)
    if name not in _CLASSIFIER_PIXELS:
        if "nir" not in bands:
            raise CoppiceError("baseline_needs_nir", model=CATALOGUE[name].title)
        bands = INDEX_BANDS
    session.emit(Progress(0.1, Message("training_teacher")))
    count = _CLASSIFIER_PIXELS.get(name, _THRESHOLD_PIXELS)
    pixels, labels = _sample_pixels(session.training, start.bands, bands, count, seed)
    if name in _CLASSIFIER_PIXELS:
        graph = classifier_graph(fit_classifier(name, bands, pixels, labels, seed), bands)
        credits = [Message("card_data_pixels", {"count": len(labels)})]
    else:
        graph, credits = _fit_threshold(name, pixels, labels)

    card = baseline_card(start, bands)
    iou = _held_out_iou(session, Model(card, graph))
    reason = Message("kept_only", {"iou": iou})
    return TrainedNetwork(graph, credits, {VEGETATION_IOU: iou}, reason, card=card)


def unfitted_difference(start: Model, images: Sequence[TrainingImage]) -> Model:
    """The model for `fit_difference` to start from, by whose card red and NIR are read."""
    if not all("nir" in image.scene.roles for image in images):
        raise CoppiceError("baseline_needs_nir", model=CATALOGUE[_DIFFERENCE].title)
    return Model(baseline_card(start.card, INDEX_BANDS), threshold_graph("NDVI", 0, _USUAL_FALL))


def fit_difference(session: PairSession) -> TrainedNetwork:
    """Fit the NDVI of vegetation, and the fall in it that means clearing, to labels of clearing."""
    before, after, cleared, weights = _sample_pairs(cast("list[PairExample]", session.training))
    if not cleared.any():
        raise CoppiceError("too_little_clearing")
    least = float(np.quantile(before[cleared], _SPARSEST)) - _LEAST_FALL
    falls = np.where(before > least, before - after, 0)
    fall = max(best_threshold(falls, cleared, weights), _LEAST_FALL)

    before, after, cleared, weights = _sample_pairs(cast("list[PairExample]", session.validation))

    def iou(fall: float) -> float:
        found = (before > least) & (before - after > fall)
        return round(Confusion.of(found.repeat(weights), cleared.repeat(weights)).iou, 3)

    graph = threshold_graph("NDVI", least, fall)
    reason = Message("kept_clearing", {"iou": iou(fall), "before": iou(_USUAL_FALL)})
    return TrainedNetwork(graph, _rules("NDVI", least, fall), {CLEARING_IOU: iou(fall)}, reason)


def fit_classifier(name: str, bands: Sequence[str], pixels: Array, labels: Array, seed: int) -> Any:
    """scikit-learn's estimator, fitted to the features of [pixels, bands]."""
    if name == "random-forest":
        estimator = RandomForestClassifier(
            _TREES, max_depth=_DEPTH, min_samples_leaf=_FEWEST_IN_A_LEAF, random_state=seed
        )
    else:
        estimator = make_pipeline(StandardScaler(), SVC())
    return estimator.fit(evaluate_formula(features, bands, pixels), labels)


def best_threshold(values: Array, labels: Array, weights: Array | None = None) -> float:
    """The threshold over which the values match the labels with the highest IoU."""
    if weights is None:
        weights = np.ones(len(values))
    # Negated, so that the running totals go from the highest value down.
    levels, level_of = np.unique(-values, return_inverse=True)
    true_positives = np.bincount(level_of, weights * labels).cumsum()
    false_positives = np.bincount(level_of, weights * ~labels).cumsum()
    best = int(np.argmax(true_positives / (true_positives[-1] + false_positives)))
    following = np.append(levels, levels[-1] + 0.01)[best + 1]
    return -float(levels[best] + following) / 2


def baseline_card(start: Card, bands: Sequence[str]) -> Card:
    """A pixel needs no context, so only reflectance keeps a margin, for the cloud test."""
    return replace(
        start,
        bands=list(bands),
        optional_bands=[],
        window=_WINDOW,
        margin=0 if start.units == PICTURE else min(start.margin, _MOST_MARGIN),
        fixed_window=False,
        sees_trees=False,
    )


def _fit_threshold(
    name: str, pixels: Array, labels: Array
) -> tuple[onnx.ModelProto, list[Message]]:
    index, formula = ("RVI", rvi) if name == "rvi" else ("NDVI", normalised_difference)
    least = best_threshold(evaluate_formula(formula, INDEX_BANDS, pixels)[:, 0], labels)
    fall = _USUAL_FALL if name == _DIFFERENCE else 0
    return threshold_graph(index, least, fall), _rules(index, least, fall)


def _rules(index: str, least: float, fall: float) -> list[Message]:
    """The thresholds in words, for the card."""
    rules = [Message("card_data_vegetation_rule", {"index": index, "threshold": least})]
    if fall:
        rules.append(Message("card_data_clearing_rule", {"fall": fall}))
    return rules


def _held_out_iou(session: TrainingSession[TrainJob], model: Model) -> float:
    engine = Engine(model, "cpu")
    total = Confusion()
    for number, example in enumerate(session.validation):
        done = 0.5 + 0.4 * number / len(session.validation)
        session.report(Progress(done, Message("scoring_baseline")))
        image = _select_bands(example, session.start.card.bands, model.card.bands)
        total += confusion(engine.encode(image, features=False).vegetation, example.label)
    return round(total.iou, 3)


def _common_bands(examples: Sequence[Example], stored: Sequence[str]) -> list[str]:
    """The bands that every example has. `stored` names the channels of their images."""
    bands = [
        band
        for channel, band in enumerate(stored)
        if all(example.image[..., channel].any() for example in examples)
    ]
    if "nir" not in stored and all(example.nir is not None for example in examples):
        bands.append("nir")
    return bands


def _select_bands(example: Example, stored: Sequence[str], bands: Sequence[str]) -> Array:
    channels = dict(zip(stored, example.image.transpose(2, 0, 1), strict=True))
    available = {"nir": example.nir, **channels}
    return np.array([available[band] for band in bands], np.float32)


def _sample_pixels(
    examples: Sequence[Example], stored: Sequence[str], bands: Sequence[str], count: int, seed: int
) -> tuple[Array, Array]:
    """About `count` pixels, as [pixels, bands], and whether each is vegetation."""
    other, vegetation = count_pixels(examples, 0), count_pixels(examples, 1)
    if not other or not vegetation:
        raise CoppiceError("too_few_labels", other=other, vegetation=vegetation)
    totals = np.array([other, vegetation])
    rates = count * np.maximum(totals / totals.sum(), _LEAST_SHARE) / totals
    rng = np.random.default_rng(seed)
    pixels, labels = [], []
    for example in examples:
        label = example.label
        kept = rng.random(label.shape) < np.select([label == 0, label == 1], list(rates))
        pixels.append(_select_bands(example, stored, bands)[:, kept].T)
        labels.append(label[kept] == 1)
    return np.concatenate(pixels), np.concatenate(labels)


def _sample_pairs(examples: Sequence[PairExample]) -> tuple[Array, Array, Array, Array]:
    """Of an even sample: NDVI before and after, whether it was cleared, and how much it counts."""
    step = sum(example.label.size for example in examples) // _DIFFERENCE_PIXELS + 1
    tables = []
    for example in examples:
        table = np.dstack([example.image, example.label, example.checked])
        tables.append(table[~np.isnan(example.label)][::step].copy())
    rows = np.concatenate(tables)
    before, after = (
        evaluate_formula(normalised_difference, INDEX_BANDS, date)[:, 0]
        for date in np.split(rows[:, :-2], 2, 1)
    )
    label, checked = rows[:, -2], rows[:, -1]
    return before, after, label == 1, np.where(checked, round(1 / UNCHECKED_WEIGHT), 1)
