"""The masks of each period, after the minimum area, such that the account still balances.

The history's layers agree pixel for pixel, but sieving each on its own would undo that. So only
the first vegetation and the changes are sieved. All later vegetation is the last, less its
clearing, plus its regrowth. A change that is too small to keep therefore leaves the ground as it
was. The ground's state waits on disk from one period to the next.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rasterio.windows import Window

from ..arrays import OUT_OF_LEAF, Array
from ..change.history import THRESHOLD
from ..change.periods import LayerPlan
from ..contract.kinds import CLEARING, GREEN_UP, KINDS, REGROWTH
from ..contract.results.summary import Account, Accounts, Layer
from ..imagery.grid import Grid
from .sieve import sieve_in_place

ReadPlane = Callable[[int, Window], Array]


@dataclass(frozen=True)
class PeriodPlanes:
    """Where the store keeps a period's layers."""

    number: int
    is_last: bool
    opening: int  # the vegetation
    closing: int | None  # None where there is only one date
    changes: Mapping[str, int]  # by kind

    @property
    def written(self) -> list[int]:
        """The opening is the last period's closing, and was written with that."""
        first = [] if self.number else [self.opening]
        return first if self.closing is None else [*first, self.closing, *self.changes.values()]


@dataclass(frozen=True)
class Masked:
    """One layer in one window."""

    mask: Array
    confidence: Array  # or the reason why a pixel is not assessed


@dataclass
class Balances:
    """Pixels whose change was assessed, and those of them wooded at the opening and the close."""

    period: Array = field(default_factory=lambda: np.zeros(3, np.int64))
    so_far: Array = field(default_factory=lambda: np.zeros(3, np.int64))  # from the first date

    def add(self, other: Balances) -> None:
        self.period += other.period
        self.so_far += other.so_far


class _State(NamedTuple):
    """What one period hands on to the next."""

    wooded: Array  # when it was last seen
    was_seen: Array
    was_compared: Array
    wooded_at_first: Array


@dataclass(frozen=True)
class Accountant:
    """Takes each window's periods in order. It is pickled for a cluster."""

    read: ReadPlane
    min_pixels: int
    scratch: Path

    def settle(
        self, planes: PeriodPlanes, window: Window, inside: Array
    ) -> tuple[dict[int, Masked], Balances]:
        """The period's layers, by their plane."""
        layers: dict[int, Masked] = {}
        if planes.number == 0:
            first = layers[planes.opening] = self._sieved(planes.opening, window, inside)
            seen = is_assessed(first.confidence)
            state = _State(first.mask, seen, np.zeros_like(seen), first.mask)
        else:
            packed = np.load(self._file(window, planes.number))
            state = _State(*np.unpackbits(packed, -1, count=window.width).view(bool))
        if planes.closing is None:
            return layers, Balances()

        changes = {kind: self._sieved(at, window, inside) for kind, at in planes.changes.items()}
        lost, gained = changes[CLEARING].mask, changes[REGROWTH].mask
        confidence = self.read(planes.closing, window)
        is_seen = inside & is_assessed(confidence)
        opening, at_first = state.wooded, state.wooded_at_first
        if (is_new := is_seen & ~state.was_seen).any():
            found = self._sieved(planes.closing, window, is_new).mask
            stood = is_new & ((found & ~gained) | lost)
            opening, at_first = opening | stood, at_first | stood
        lost &= opening
        gained &= ~opening
        closing = (opening & ~lost) | gained
        if GREEN_UP in changes:
            changes[GREEN_UP].mask[opening & ~lost] = False

        confidence[closing & (confidence < THRESHOLD)] = THRESHOLD
        layers[planes.closing] = Masked(closing & is_seen, confidence)
        layers |= {planes.changes[kind]: masked for kind, masked in changes.items()}
        is_compared = inside & is_assessed(changes[CLEARING].confidence)
        state = _State(
            closing, state.was_seen | is_seen, state.was_compared | is_compared, at_first
        )
        if not planes.is_last:
            np.save(self._file(window, planes.number + 1), np.packbits(state, -1))
        period = _count(is_compared, opening, closing)
        return layers, Balances(period, _count(state.was_compared, at_first, closing))

    def _file(self, window: Window, period: int) -> Path:
        return self.scratch / f"{window.row_off}_{window.col_off}_{period}.npy"

    def _sieved(self, plane: int, window: Window, inside: Array) -> Masked:
        confidence = self.read(plane, window)
        mask = _is_mapped(confidence)
        sieve_in_place(mask, partial(self._read_mask, plane), window, inside, self.min_pixels)
        return Masked(mask, confidence)

    def _read_mask(self, plane: int, window: Window) -> Array:
        return _is_mapped(self.read(plane, window))


def planes_by_period(layers: Sequence[LayerPlan]) -> list[PeriodPlanes]:
    """One date makes one period, with no change."""
    states = [plane for plane, layer in enumerate(layers) if not KINDS[layer.kind].is_change]
    if len(states) == 1:
        return [PeriodPlanes(0, True, states[0], None, {})]
    periods = []
    for number, (opening, closing) in enumerate(pairwise(states)):
        changes = {
            layer.kind: plane
            for plane, layer in enumerate(layers)
            if KINDS[layer.kind].is_change and layer.number == number
        }
        periods.append(PeriodPlanes(number, closing == states[-1], opening, closing, changes))
    return periods


def sum_up(layers: Sequence[Layer], balances: Sequence[Balances], grid: Grid) -> Accounts | None:
    """From each period's balances. One date has no account."""
    lost = [layer for layer in layers if layer.kind == CLEARING]
    gained = [layer for layer in layers if layer.kind == REGROWTH]
    if not lost:
        return None
    area = lost[0].assessed_hectares + lost[0].not_assessed_hectares

    def account(first: int, last: int, pixels: Array) -> Account:
        assessed, opening, closing = (round(grid.hectares(int(count)), 8) for count in pixels)
        return Account(
            dates=(lost[first].dates[0], lost[last].dates[-1]),
            opening=opening,
            clearing=round(sum(layer.hectares for layer in lost[first : last + 1]), 8),
            regrowth=round(sum(layer.hectares for layer in gained[first : last + 1]), 8),
            closing=closing,
            assessed=assessed,
            not_assessed=round(max(area - assessed, 0), 8),
        )

    periods = [account(number, number, own.period) for number, own in enumerate(balances)]
    return Accounts(account(0, len(balances) - 1, balances[-1].so_far), tuple(periods))


def is_assessed(confidence: Array) -> Array:
    return np.asarray(confidence < OUT_OF_LEAF)


def _is_mapped(confidence: Array) -> Array:
    return np.asarray((confidence >= THRESHOLD) & is_assessed(confidence))


def _count(assessed: Array, opening: Array, closing: Array) -> Array:
    return np.array([np.count_nonzero(assessed & mask) for mask in (assessed, opening, closing)])
