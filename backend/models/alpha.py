"""The alpha that gives a wanted precision, recall or F-beta."""

from __future__ import annotations

import numpy as np

from ..arrays import Array
from ..contract.card import Card
from ..contract.errors import CoppiceError
from ..contract.jobs import LEAST_ALPHA, MOST_ALPHA, MapJob
from ..contract.messages import Message

_ALPHAS = np.geomspace(LEAST_ALPHA, MOST_ALPHA, 201)


def choose_alpha(job: MapJob, card: Card) -> tuple[float, list[Message]]:
    """With what to tell the user, if they asked for a score and not for an alpha."""
    aims = [aim for aim in (job.precision, job.recall, job.beta) if aim is not None]
    if not aims:
        return job.alpha, []
    if len(aims) > 1 or job.alpha != MapJob.alpha:
        raise CoppiceError("one_aim")
    precision, recall = _paper_curves(job.measured) if job.measured else _card_curves(card)
    if job.beta is not None:
        weight = job.beta**2
        best = np.argmax(precision * recall / (weight * precision + recall + 1e-9))
        enough = True
    else:
        scores, other = (precision, recall) if job.precision is not None else (recall, precision)
        enough = scores.max() >= aims[0]
        best = np.argmax(np.where(scores >= aims[0], other, -1) if enough else scores)
    alpha = float(f"{_ALPHAS[best]:.3g}")
    about = {"precision": round(float(precision[best]), 2), "recall": round(float(recall[best]), 2)}
    return alpha, [Message("chose_alpha" if enough else "aim_too_high", {"alpha": alpha, **about})]


def _card_curves(card: Card) -> tuple[Array, Array]:
    if not card.trade_off:
        raise CoppiceError("no_trade_off", model=card.name)
    alphas, *scores = np.array(card.trade_off).T
    precision, recall = (np.interp(np.log(_ALPHAS), np.log(alphas), values) for values in scores)
    return precision, recall


def _paper_curves(measured: tuple[float, ...]) -> tuple[Array, Array]:
    """Backman, Wood and Roff's rule: alpha moves the logits of both scores, in opposite ways."""
    if len(measured) != 2 or not all(0 < score < 1 for score in measured):
        raise CoppiceError("bad_measured")
    signed = np.where(_ALPHAS > 1, _ALPHAS - 1, 1 - 1 / _ALPHAS)
    odds = np.exp(np.sign(signed) * np.log2(np.sqrt(np.abs(signed) + 1)))
    precision, recall = measured
    return precision / (precision + (1 - precision) * odds), recall / (recall + (1 - recall) / odds)
