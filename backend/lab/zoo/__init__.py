"""Fits one entry of the catalogue. Each family's module has `fit(session, name) -> Trained`."""

from __future__ import annotations

import importlib

from ...contract.errors import CoppiceError
from ...contract.jobs import CATALOGUE, PICTURE, TrainJob
from ...training.session import Session, Trained
from ...training.terms import show_terms


def fit(session: Session[TrainJob], name: str) -> Trained:
    """It never learns from the held-out places."""
    show_terms(session, name)
    entry = CATALOGUE[name]
    if entry.licence and session.start.card.units != PICTURE:  # as all pretrained weights expect
        raise CoppiceError("network_needs_picture", name=entry.title)
    trained: Trained = importlib.import_module(f".{entry.family}", __name__).fit(session, name)
    return trained
