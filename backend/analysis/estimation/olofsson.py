"""Olofsson et al.'s (2014) estimators, for a sample that is stratified by the map's classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array

Z95 = 1.96


@dataclass(frozen=True)
class Interval:
    value: Array  # NaN where the sample says nothing
    ci95: Array  # the half-width

    @classmethod
    def from_variance(cls, value: Array, variance: Array) -> Interval:
        return cls(value, Z95 * np.sqrt(variance))


@dataclass(frozen=True)
class Estimates:
    """Each class's area, user's accuracy and producer's accuracy, and the map's overall one."""

    hectares: Interval
    users: Interval
    producers: Interval
    overall: Interval


def estimates(mapped: Array, counts: Array) -> Estimates:
    """`mapped` is each class's hectares, and `counts` the points by [map class, true class]."""
    points = counts.sum(axis=1, keepdims=True)
    shares = counts / np.maximum(points, 1)
    share_variances = shares * (1 - shares) / np.maximum(points - 1, 1)

    # The error matrix, in hectares.
    cells = mapped[:, None] * shares
    variances = mapped[:, None] ** 2 * share_variances
    hectares = cells.sum(axis=0)
    hectares_variance = variances.sum(axis=0)
    correct_variance = variances.diagonal()
    omitted_variance = hectares_variance - correct_variance

    users = np.where(mapped > 0, shares.diagonal(), np.nan)
    users_variance = np.where(mapped > 0, share_variances.diagonal(), np.nan)

    true_area = np.where(hectares > 0, hectares, np.nan)
    producers = cells.diagonal() / true_area
    producers_variance = (
        (1 - producers) ** 2 * correct_variance + producers**2 * omitted_variance
    ) / true_area**2

    total = mapped.sum()
    return Estimates(
        hectares=Interval.from_variance(hectares, hectares_variance),
        users=Interval.from_variance(users, users_variance),
        producers=Interval.from_variance(producers, producers_variance),
        overall=Interval.from_variance(cells.trace() / total, correct_variance.sum() / total**2),
    )


def unseen_hectares(mapped: Array, counts: Array) -> Array:
    """What could lie, at 95% confidence, in each cell of the error matrix that has no point.

    Such a cell adds nothing to the variance, so the interval takes no account of it.
    """
    points = np.maximum(counts.sum(axis=1), 1)
    largest_share = 1 - 0.05 ** (1 / points)
    return np.where(counts == 0, (mapped * largest_share)[:, None], 0)
