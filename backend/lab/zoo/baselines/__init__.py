"""Models that judge each pixel by its own bands: index thresholds, a random forest and an SVM."""

from __future__ import annotations

from ....analysis.accuracy.metrics import Confusion
from ....contract.errors import CoppiceError
from ....contract.events import Progress
from ....contract.jobs import CATALOGUE, TrainJob
from ....contract.messages import Message
from ....inference.engines.engine import Engine
from ....training.prediction import confusion
from ....training.session import VALIDATION, Session, Trained
from . import classifiers, thresholds
from .pixels import INDEX_BANDS, bands_in, card_fields, image_of, model_of, sample

_MOST_PIXELS = {"random-forest": 40_000, "svm": 2_000}  # an SVM maps the slower for each one
_MOST_FOR_A_THRESHOLD = 200_000


def fit(session: Session[TrainJob], name: str) -> Trained:
    start, seed = session.start.card, session.job.seed
    bands = bands_in([*session.training, *session.validation], start.bands)
    if name not in _MOST_PIXELS:
        if "nir" not in bands:
            raise CoppiceError("baseline_needs_nir", model=CATALOGUE[name].title)
        bands = INDEX_BANDS
    session.emit(Progress(0.1, Message("training_teacher")))
    most = _MOST_PIXELS.get(name, _MOST_FOR_A_THRESHOLD)
    pixels, labels = sample(session.training, start.bands, bands, most, seed)
    if name in _MOST_PIXELS:
        graph = classifiers.graph_of(classifiers.fitted(name, bands, pixels, labels, seed), bands)
        credits = [f"{len(labels)} of the labelled pixels"]
    else:
        graph, credits = thresholds.fitted(name, pixels, labels)

    card = card_fields(start, bands)
    engine, total = Engine(model_of(start, card, graph), "cpu"), Confusion()
    for number, example in enumerate(session.validation):
        done = 0.5 + 0.4 * number / len(session.validation)
        session.say(Progress(done, Message("scoring_baseline")))
        image = image_of(example, start.bands, bands)
        total += confusion(engine.encode(image, features=False).vegetation, example.label)
    iou = round(total.iou, 3)
    return Trained(graph, credits, {VALIDATION: iou}, Message("kept_only", {"iou": iou}), card=card)
