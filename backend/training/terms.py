"""What must hold, and what the user must be told, before a model's weights are fetched."""

from __future__ import annotations

from importlib.util import find_spec

from ..contract.errors import CoppiceError
from ..contract.events import Notice
from ..contract.jobs import CATALOGUE, TrainJob
from ..contract.messages import Message
from .session import Session

_MODULE_OF_EXTRA = {"yolo": "ultralytics", "grounding": "accelerate"}


def check_terms(name: str, accept_licence: bool) -> None:
    if name not in CATALOGUE:
        raise CoppiceError("not_in_catalogue", name=name, choices=", ".join(CATALOGUE))
    entry = CATALOGUE[name]
    if entry.restricted and not accept_licence:
        raise CoppiceError(
            "licence_not_accepted", name=entry.title, licence=entry.licence, page=entry.page
        )
    if entry.extra and not find_spec(module := _MODULE_OF_EXTRA[entry.extra]):
        raise CoppiceError("extra_missing", name=entry.title, extra=entry.extra, module=module)


def show_terms(session: Session[TrainJob], name: str) -> None:
    check_terms(name, session.job.accept_licence)
    if (entry := CATALOGUE[name]).licence:
        about = {"name": entry.title, "publisher": entry.publisher, "page": entry.page}
        session.say(Notice(Message("licence", {**about, "licence": entry.licence})))
