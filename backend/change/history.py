"""What became of each pixel of a tile, followed from date to date.

A date is compared with the last one on which the place was plainly standing or plainly open. That
bridges cloud, and finds change that is too slow to show between one date and the next.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..contract.kinds import CLEARING, GREEN_UP, REGROWTH
from .periods import Calendar

_PLAIN = 0.75  # a chance of cover that leaves little doubt, as does one under 1 minus this
_UNCHANGED = 0.2
_NEVER = -1


@dataclass(frozen=True)
class Looks:
    """What the model sees in a tile."""

    clear: Sequence[Array]  # for each date
    cover: Sequence[Array]
    loss: Callable[[int, int], Array]  # the chance that what stands on one date is gone on another


@dataclass(frozen=True)
class Change:
    """One kind of change up to one date, for the pixels that were compared with `since`."""

    kind: str
    since: int
    date: int
    chance: Array  # 0 for all other pixels

    @property
    def standing_and_bare(self) -> tuple[int, int]:
        return (self.since, self.date) if self.kind == CLEARING else (self.date, self.since)


def follow(looks: Looks, calendar: Calendar) -> tuple[list[Array], list[Change]]:
    """Each date's cover, and the changes. What is lost was vegetation before, and is not after."""
    history = _History(looks, calendar)
    changes = [change for date in range(len(looks.clear)) for change in history.advance(date)]
    cover = history.cover
    for change in changes:
        bare = change.standing_and_bare[1]
        cover[bare] = np.minimum(cover[bare], 1 - change.chance)
    for change in changes:
        np.minimum(change.chance, cover[change.standing_and_bare[0]], out=change.chance)
    return cover, changes


class _History:
    def __init__(self, looks: Looks, calendar: Calendar) -> None:
        self._looks, self._calendar = looks, calendar
        self.cover = list(looks.cover)
        # Each pixel's last clear date, and its last plain one, which is either standing or open.
        self._seen, self._stood, self._opened = np.full((3, *self.cover[0].shape), _NEVER, np.int16)
        self._greened = np.zeros(self._seen.shape, bool)  # green again, with no trees confirmed
        self._felled = np.zeros(self._seen.shape, bool)  # seen to be cleared, and not yet regrown

    def advance(self, date: int) -> list[Change]:
        clear = self._looks.clear[date]
        stood = opened = self._seen
        if date > 1:
            stood = np.where(self._stood > _NEVER, self._stood, self._seen)
            opened = np.where(self._opened > _NEVER, self._opened, stood)
        changes = [*self._losses(stood, date), *self._gains(opened, date)]
        for change in changes if date < len(self.cover) - 1 else ():
            glitch = self._undone(change)
            if glitch.any():
                change.chance[glitch], clear = 0, clear & ~glitch
                self.cover[date] = np.where(glitch, self.cover[change.since], self.cover[date])

        already_green = self._greened
        if date < len(self.cover) - 1:
            if len(self.cover) > 2:  # a pair has only its first date to go back to
                self._remember(date, clear, changes, opened)
            self._seen = np.where(clear, np.int16(date), self._seen)
        for change in changes if already_green.any() else ():
            if change.kind != REGROWTH:  # weeds that come and go are counted once
                change.chance[already_green] = 0
        return changes

    def _losses(self, references: Array, date: int) -> Iterator[Change]:
        for since, where in self._groups(references, date, self.cover[date] < _PLAIN):
            yield Change(CLEARING, since, date, self._looks.loss(since, date) * where)

    def _gains(self, references: Array, date: int) -> Iterator[Change]:
        for since, where in self._groups(references, date, self.cover[date] >= 0.5):
            kind = GREEN_UP if self._calendar.too_soon_for_trees(since, date) else REGROWTH
            chance = self._looks.loss(date, since)
            if self._felled.any():  # a gap may close too gradually for two dates to differ much
                closed = self._felled & (self.cover[date] > _PLAIN)
                chance = np.maximum(chance, self.cover[date] * closed)
            yield Change(kind, since, date, chance * where)

    def _groups(self, references: Array, date: int, likely: Array) -> Iterator[tuple[int, Array]]:
        """A comparison costs a whole tile, so an older date gets one only if it may show change."""
        for since in range(date):
            where = (references == since) & self._looks.clear[date]
            if (where if since == date - 1 else where & likely).any():
                yield since, where

    def _is_found(self, change: Change) -> Array:
        return np.asarray((change.chance >= 0.5) & (self.cover[change.standing_and_bare[0]] >= 0.5))

    def _undone(self, change: Change) -> Array:
        """Where the next clear date takes the change back, and nothing could have grown so fast."""
        waiting = self._is_found(change)
        undone, is_loss = np.zeros_like(waiting), change.kind == CLEARING
        for later in range(change.date + 1, len(self.cover)):
            growing = (change.date, later) if is_loss else (change.since, change.date)
            if not waiting.any() or not self._calendar.too_soon_to_grow(*growing):
                break
            if (here := waiting & self._looks.clear[later]).any():
                dates = (change.since, later) if is_loss else (later, change.since)
                as_before = (self.cover[later] >= 0.5) == is_loss
                undone |= here & as_before & (self._looks.loss(*dates) < _UNCHANGED)
                waiting &= ~here
        return undone

    def _remember(self, date: int, clear: Array, changes: Sequence[Change], opened: Array) -> None:
        found = {kind: np.zeros_like(clear) for kind in (CLEARING, REGROWTH, GREEN_UP)}
        gaining = np.zeros_like(clear)
        for change in changes:
            found[change.kind] |= self._is_found(change)
            if change.kind != CLEARING:
                gaining |= change.chance >= _UNCHANGED
        cover = self.cover[date]
        # Bare crowns can look open, so only a loss ends a stand.
        is_open = clear & (found[CLEARING] | ((cover < 1 - _PLAIN) & (self._stood == _NEVER)))
        stands = clear & ~is_open & (found[REGROWTH] | ((cover > _PLAIN) & ~gaining))
        greens = clear & ~is_open & found[GREEN_UP]
        self._stood[is_open | greens], self._stood[stands] = _NEVER, date
        self._opened[greens] = opened[greens]
        self._opened[stands], self._opened[is_open] = _NEVER, date
        self._felled = (self._felled | found[CLEARING]) & ~stands
        self._greened = (self._greened | greens) & ~(is_open | stands)
