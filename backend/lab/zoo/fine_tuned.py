"""A whole network, fine-tuned on the labels alone."""

from __future__ import annotations

from ...contract.jobs import TrainJob
from ...training.session import Session, Trained
from ...training.thorough import END, fine_tune


def fit(session: Session[TrainJob], name: str) -> Trained:
    return fine_tune(session, name, END)
