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
    """The job's alpha, or that which meets its target score, with what to tell the user of it."""
    targets = [target for target in (job.precision, job.recall, job.beta) if target is not None]
    if not targets:
        return job.alpha, []
    if len(targets) > 1 or job.alpha != MapJob.alpha:
        raise CoppiceError("one_aim")
    precision, recall = _paper_curves(job.measured) if job.measured else _card_curves(card)
    if job.beta is not None:
        weight = job.beta**2
        best = np.argmax(precision * recall / (weight * precision + recall + 1e-9))
        is_met = True
    else:
        scores, other = (precision, recall) if job.precision is not None else (recall, precision)
        is_met = scores.max() >= targets[0]
        # Of the alphas that meet the target, the best for the other score. Or else the nearest.
        best = np.argmax(np.where(scores >= targets[0], other, -1) if is_met else scores)
    alpha = float(f"{_ALPHAS[best]:.3g}")
    about = {"precision": round(float(precision[best]), 2), "recall": round(float(recall[best]), 2)}
    return alpha, [Message("chose_alpha" if is_met else "aim_too_high", {"alpha": alpha, **about})]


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
