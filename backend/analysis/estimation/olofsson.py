"""The estimators for a sample that is stratified by the map's classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array

Z95 = 1.96


@dataclass(frozen=True)
class Interval:
    value: Array  # NaN where the sample says nothing
    ci95: Array  # the half-width


@dataclass(frozen=True)
class Estimates:
    hectares: Interval
    users: Interval
    producers: Interval
    overall: Interval


def estimates(mapped: Array, counts: Array) -> Estimates:
    """`mapped` is each class's hectares, and `counts` the points by [map class, true class]."""
    points = counts.sum(1, keepdims=True)
    shares = counts / np.maximum(points, 1)
    share_variances = shares * (1 - shares) / np.maximum(points - 1, 1)
    cells, variances = mapped[:, None] * shares, mapped[:, None] ** 2 * share_variances
    hectares, right = cells.sum(0), variances.diagonal()

    users = np.where(mapped > 0, shares.diagonal(), np.nan)
    found = np.where(hectares > 0, hectares, np.nan)
    producers = cells.diagonal() / found
    missed = variances.sum(0) - right
    return Estimates(
        _interval(hectares, variances.sum(0)),
        _interval(users, np.where(mapped > 0, share_variances.diagonal(), np.nan)),
        _interval(producers, ((1 - producers) ** 2 * right + producers**2 * missed) / found**2),
        _interval(cells.trace() / mapped.sum(), right.sum() / mapped.sum() ** 2),
    )


def unseen_hectares(mapped: Array, counts: Array) -> Array:
    """[map class, true class]: what could lie, at 95% confidence, where no point found any.

    Such a cell adds nothing to the variance, so the interval takes no account of it.
    """
    share = 1 - 0.05 ** (1 / np.maximum(counts.sum(1), 1))
    return np.where(counts == 0, (mapped * share)[:, None], 0)


def _interval(value: Array, variance: Array) -> Interval:
    return Interval(value, Z95 * np.sqrt(variance))
