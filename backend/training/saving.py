"""The frame of every training job: check the output, train, fill in the card, and save."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from ..contract.card import Card, CardText
from ..contract.errors import CoppiceError
from ..contract.events import Notice, Progress
from ..contract.jobs import TrainJob
from ..contract.messages import Message, redact
from ..contract.results.training import TrainResult
from ..io.staging import staged_file
from ..models.model import Model
from .export import export
from .hardware import choose_device
from .session import READING_END, SCORE_NAMES, TRAINING_END, Job, TrainedNetwork, TrainingSession


def train_and_save(
    job: Job,
    prepare: Callable[[], TrainingSession[Job]],
    train: Callable[[TrainingSession[Job]], TrainedNetwork],
    description: Message,
) -> TrainResult:
    """A bad output path or device is refused before `prepare` reads any imagery."""
    out = Path(job.out)
    if out.is_file() and not job.overwrite:
        raise CoppiceError("model_exists", path=job.out)
    choose_device(job.device)
    with staged_file(out, job.overwrite) as draft:
        session = prepare()
        session.emit(Progress(READING_END, Message("loading_weights")))
        trained = train(session)
        session.report(Progress(TRAINING_END, Message("saving_model")))
        if session.hurried:
            session.report(Notice(Message("hurried")))
        model = to_model(session, trained, description)
        model.save(draft)
    return TrainResult(str(out), model.card, trained.reason, session.stopped)


def to_model(session: TrainingSession[Job], trained: TrainedNetwork, description: Message) -> Model:
    """The network as an ONNX graph, with a card on how it was trained."""
    card = _card(session, trained, description)
    if isinstance(trained.network, onnx.ModelProto):
        return Model(card, trained.network)
    return export(trained.network, card)


def _card(session: TrainingSession[Job], trained: TrainedNetwork, description: Message) -> Card:
    has_labels = any(example.is_labelled for example in session.examples)
    untested = "card_untested_other_places" if has_labels else "card_untested_no_labels"
    # A message redacts its own arguments, but plain text may have come from another card.
    credits: list[CardText] = [
        redact(line) if isinstance(line, str) else line for line in trained.credits
    ]
    card = replace(
        trained.card or session.start.card,
        name=Path(session.job.out).stem,
        scores=trained.scores if has_labels else {},
        trade_off=trained.trade_off,
    )
    card = card.with_text(
        description=description,
        training_data=[*_describe_examples(session), *credits],
        licence=trained.licence or Message("card_licence_authors"),
        untested=trained.untested or Message(untested),
    )
    return card.with_messages(SCORE_NAMES)


def _describe_examples(session: TrainingSession[Job]) -> list[CardText]:
    job = session.job
    names = ", ".join(image.name or Path(image.source).name for image in job.images)
    labelled = [example for example in session.examples if example.is_labelled]
    unlabelled_count = len(session.examples) - len(labelled)
    if not labelled:
        return [Message("card_data_no_labels", {"count": unlabelled_count, "images": names})]

    pixels = sum(int((~np.isnan(example.label)).sum()) for example in labelled)
    hectares = pixels * session.resolution**2 / 10_000
    about = {"hectares": hectares, "count": len(labelled), "images": names}
    lines: list[CardText] = [Message("card_data_labels", about)]
    if unlabelled_count and _uses_unlabelled(job):
        lines.append(Message("card_data_unlabelled", {"count": unlabelled_count}))
    return lines


def _uses_unlabelled(job: Job) -> bool:
    if isinstance(job, TrainJob):
        return job.method != "quick" and not job.network
    return True
