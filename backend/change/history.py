"""One history for each pixel: standing, cleared, green again, regrown.

A pixel's looks fall into stretches, in each of which it is wooded or open. Every look is compared
with the mean of its stretch. Looks that differ make a run, whose evidence adds up, as in a CUSUM
test; looks that agree drain it. A run that gathers enough ends the stretch, and is a change. The
first stretch is wooded or open by all of its looks together, and each later one by the change that
began it. So the layers, which are all read from here, can't contradict each other.

The dates pass through once, so time is linear in their number and memory does not grow with it.
All evidence is in log-odds.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..arrays import ASSESSED, OUT_OF_LEAF, UNKNOWN, Array
from ..contract.kinds import CHANGES, CLEARING, GREEN_UP, REGROWTH
from .periods import Calendar

THRESHOLD = 50  # percent
DATE_BITS = 12
SUREST = 4.0  # the most that one look counts for, however sure the model is
_PLAIN = 1.1  # a chance of three in four
_ONE_GOOD_LOOK = 3.0
# The model's odds allow for how rare change is. That must count once in a run, not with every look.
_RARITY = 1.0
_LONGEST_MEMORY = 8  # looks, in the mean of a stretch
_UNSEEN, _OPEN, _STANDING, _GREEN = range(4)
_NEVER = -1


@dataclass(frozen=True)
class Look:
    """What one date shows."""

    visibility: Array  # ASSESSED, or why not
    cover: Array  # that it is wooded
    may_be_bare_wood: Array | None = None  # None where the date has no wood out of leaf
    is_settled: bool = True  # whether the season lets it confirm a change
    is_typical: bool = True  # whether it is like the other dates, so that its cover can be pooled


@dataclass(frozen=True)
class Comparison:
    change: Array  # that wooded ground is now open, or open ground wooded
    is_gain: Array  # where it is the second, and more likely than not
    dormant: Array | None = None  # woods whose kind is out of leaf
    seasonal: Array | None = None  # those of them that may as well be bare as felled


class Evidence(Protocol):
    """Holds, for each pixel, how its stretch looks and how its run does."""

    shape: tuple[int, int]

    def look(self, date: int) -> Look: ...

    def compare(self, wooded: Array, is_open: Array) -> Comparison:
        """The latest look against the stretch, at these pixels. Some may be tried as both."""

    def add_to_stretch(self, weight: Array) -> None: ...

    def keep_for_run(self, where: Array) -> None: ...

    def begin_stretch_from_run(self, where: Array) -> None: ...


@dataclass(frozen=True)
class History:
    """The first axis is the period, or for `vegetation` and its visibility the reporting date."""

    vegetation: Array  # percent
    changes: dict[str, Array]  # percent, by kind
    vegetation_visibility: Array
    change_visibility: Array
    dates: dict[str, Array]  # by kind: the last date unchanged and the first changed, as one number


def follow(evidence: Evidence, calendar: Calendar) -> History:
    tracker = _Tracker(evidence, calendar)
    for date in range(len(calendar.years)):
        tracker.advance(date)
    return tracker.finish()


def percent(log_odds: Array) -> Array:
    """Rounded down, so that 50 and over means more likely than not."""
    return np.asarray(100 / (1 + np.exp(-log_odds))).astype(np.uint8)


class _Tracker:
    def __init__(self, evidence: Evidence, calendar: Calendar) -> None:
        self._evidence, self._calendar = evidence, calendar
        shape, periods = evidence.shape, len(calendar.ends) - 1

        # The stretch.
        self._state = np.full(shape, _UNSEEN, np.uint8)
        self._is_first = np.ones(shape, bool)
        self._is_guess = np.zeros(shape, bool)  # taken for open while woods were bare
        self._cover_sum, self._looks = np.zeros((2, *shape), np.float32)
        self._last_unchanged, self._last_open = np.full((2, *shape), _NEVER, np.int16)
        # The run.
        self._score, self._peak = np.zeros((2, *shape), np.float32)
        self._run_start, self._run_end = np.zeros((2, *shape), np.int16)
        self._run_is_settled = np.zeros(shape, bool)

        self._opening = np.zeros(shape, np.float32)
        self._best_visibility = np.full(shape, UNKNOWN, np.uint8)
        self._history = History(
            vegetation=np.empty((periods + 1, *shape), np.uint8),
            changes={kind: np.zeros((periods, *shape), np.uint8) for kind in CHANGES},
            vegetation_visibility=np.full((periods + 1, *shape), UNKNOWN, np.uint8),
            change_visibility=np.full((periods, *shape), UNKNOWN, np.uint8),
            dates={kind: np.zeros((periods, *shape), np.int32) for kind in CHANGES},
        )

    def advance(self, date: int) -> None:
        look = self._evidence.look(date)
        clear = look.visibility == ASSESSED
        visibility = look.visibility
        if clear.any():
            self._end_ripe_runs(date, clear)
            hidden_by_season = self._weigh(date, look, clear)
            visibility = np.where(hidden_by_season, np.uint8(OUT_OF_LEAF), visibility)
        self._note_visibility(date, visibility)

    def finish(self) -> History:
        """The last run has had no chance to gather more, so one good look will do."""
        last = len(self._calendar.years) - 1
        enough = min(self._calendar.enough_evidence[last], _ONE_GOOD_LOOK)
        self._end_runs((self._score > enough + _RARITY) & (self._peak > 0))
        np.copyto(self._opening, self._mean_cover(), where=self._is_first)

        history = self._history
        history.vegetation[0] = percent(self._opening)
        for period, before in enumerate(history.vegetation[:-1]):
            lost, gained = history.changes[CLEARING][period], history.changes[REGROWTH][period]
            after = history.vegetation[period + 1]
            after[:] = before
            np.copyto(after, gained, where=gained >= THRESHOLD)
            np.copyto(after, 99 - lost, where=lost >= THRESHOLD)
        if not self._calendar.is_date_by_date:  # the first date stands for the start of its period
            history.vegetation_visibility[0] = history.vegetation_visibility[:2].min(0)
        return history

    def _weigh(self, date: int, look: Look, clear: Array) -> Array:
        """Takes in one date. Returns where the season hides the answer."""
        is_new = clear & (self._state == _UNSEEN)
        is_open = clear & (self._state == _OPEN)
        wooded = clear & (self._state >= _STANDING)
        hidden = np.zeros_like(clear)
        years = self._calendar.years
        if look.may_be_bare_wood is not None:
            # Open ground stays open, unless trees have had the time to grow on it.
            may_have_grown = (
                years[date] - years[self._last_unchanged] >= self._calendar.green_up_years
            )
            hidden = (is_new | (is_open & may_have_grown)) & look.may_be_bare_wood
            is_new &= ~hidden
            is_open &= may_have_grown & ~hidden
        elif self._is_guess.any():
            since = years[date] - years[self._last_unchanged]
            second_thoughts = is_open & self._is_guess & ~(since >= self._calendar.green_up_years)
            self._is_guess &= ~clear
            is_new |= second_thoughts
            is_open &= ~second_thoughts

        weight = np.zeros(clear.shape, np.float32)
        if wooded.any() or is_open.any():
            # One look can take a small gap for a wood, and the next may show that it has closed.
            doubtful = wooded & self._is_first & (self._looks == 1) & (self._score == 0)
            doubtful &= (self._cover_sum < _ONE_GOOD_LOOK) & (look.may_be_bare_wood is None)
            comparison = self._evidence.compare(wooded, is_open | doubtful)
            if (was_open := doubtful & comparison.is_gain & (look.cover > self._cover_sum)).any():
                self._state[was_open] = _OPEN
                self._cover_sum[was_open] = -comparison.change[was_open]
                wooded, is_open = wooded & ~was_open, is_open | was_open
            comparison.change[comparison.is_gain & wooded] = -SUREST
            if comparison.seasonal is not None:
                hidden |= comparison.seasonal
                wooded &= ~comparison.seasonal
            weight = self._take_comparison(date, look, comparison, wooded, is_open)
        if is_new.any():
            self._begin(date, look, is_new)
            weight[is_new] = 1
        if date < len(self._calendar.years) - 1:
            self._evidence.add_to_stretch(weight)
        return hidden

    def _begin(self, date: int, look: Look, where: Array) -> None:
        is_wooded = look.cover >= 0
        np.copyto(self._state, is_wooded.view(np.uint8) + np.uint8(_OPEN), where=where)
        np.copyto(self._cover_sum, look.cover, where=where)
        np.copyto(self._looks, 1, where=where)
        np.copyto(self._last_unchanged, date, where=where)
        if look.may_be_bare_wood is not None:
            self._is_guess |= where & ~is_wooded

    def _take_comparison(
        self, date: int, look: Look, comparison: Comparison, wooded: Array, is_open: Array
    ) -> Array:
        """Returns the weight that this look gets in each pixel's stretch."""
        compared = wooded | is_open
        # What is lost must have been there, and what is gained must be there now.
        there = np.where(wooded, self._mean_cover(), look.cover)
        change = np.where(there > 0, comparison.change, np.minimum(comparison.change, there))
        self._extend_runs(date, change, compared, look.is_settled)
        self._note_near_misses(date, np.minimum(change, there), wooded, is_open)

        # Ground that is growing over keeps its old look, so that slow change adds up.
        is_unchanged = compared & (self._peak == 0) & (wooded | (look.cover < 0))
        np.copyto(self._last_unchanged, date, where=is_unchanged)
        agrees = compared & (self._score == 0)
        if comparison.dormant is not None:
            agrees &= ~comparison.dormant
        self._mature(date, agrees & (self._state == _GREEN))
        agrees &= look.is_typical
        self._cover_sum += look.cover * agrees
        self._looks += agrees
        self._reconsider(agrees & self._is_first)

        is_plain = agrees & (change < -_PLAIN) & (wooded | (look.cover < -_PLAIN))
        memory = 1 if self._calendar.sees_trees else _LONGEST_MEMORY  # no two cameras are alike
        return np.asarray(is_plain / self._looks.clip(1, memory), np.float32)

    def _extend_runs(self, date: int, change: Array, compared: Array, is_settled: bool) -> None:
        """Doubtful looks add to the score, but a run is dated from its first likely one."""
        support = change + _RARITY
        # A sure look one way takes back a sure look the other.
        support[support < 0] *= (SUREST + _RARITY) / (SUREST - _RARITY)
        self._score += support * compared
        is_running = self._score > 0.01
        self._score *= is_running
        self._peak *= is_running
        self._run_is_settled &= is_running

        differs = compared & (change > 0)
        np.copyto(self._run_start, date, where=differs & (self._peak == 0))
        np.copyto(self._run_end, date, where=differs)
        if is_settled:
            self._run_is_settled |= differs
        else:  # a whole winter is one look, which the next summer may take back
            one_look = SUREST + _RARITY - 0.5
            np.minimum(self._score, one_look, out=self._score, where=~self._run_is_settled)
        is_plainest = differs & (change > self._peak)
        np.copyto(self._peak, change, where=is_plainest)
        if date < len(self._calendar.years) - 1:
            self._evidence.keep_for_run(is_plainest)

    def _reconsider(self, where: Array) -> None:
        """The first stretch is wooded or open by all its looks so far."""
        state = (self._cover_sum >= 0).view(np.uint8) + np.uint8(_OPEN)
        np.copyto(self._state, state, where=where)

    def _mature(self, date: int, green: Array) -> None:
        """Green-up that has lasted is regrowth."""
        if not green.any():
            return
        years = self._calendar.years
        has_lasted = years[date] - years[self._last_open] >= self._calendar.green_up_years
        cover = self._mean_cover()
        grown = np.nonzero(green & has_lasted & (cover > 0))
        self._state[grown] = _STANDING
        now = np.full(len(grown[0]), date)
        self._record(REGROWTH, grown, cover[grown], self._last_open[grown], now)

    def _end_ripe_runs(self, date: int, clear: Array) -> None:
        """A run is safe from this look once the ground has had time to grow over since it began."""
        enough = self._calendar.enough_evidence[date] + _RARITY
        ripe = clear & self._run_is_settled & (self._score > enough)
        if ripe.any():
            years = self._calendar.years
            too_soon = years[date] - years[self._run_start] < self._calendar.growing_years
            self._end_runs(ripe & ~too_soon)

    def _end_runs(self, where: Array) -> None:
        if not where.any():
            return
        calendar, at = self._calendar, np.nonzero(where)
        state, is_first = self._state[at], self._is_first[at]
        since, start, peak = self._last_unchanged[at], self._run_start[at], self._peak[at]
        cover_sum = self._cover_sum[at]

        # A first stretch that was never sure is itself the glitch.
        is_gain = state == _OPEN
        most_needed = np.where(is_gain, SUREST + 0.5, _ONE_GOOD_LOOK)
        needed = np.minimum(calendar.enough_evidence[start], most_needed)
        is_change = ~is_first | (np.abs(cover_sum) >= needed)
        may_be_weeds = is_gain & is_change & calendar.too_soon_for_trees(since, start)
        sureness = np.minimum(peak, np.abs(cover_sum) / self._looks[at])
        for kind, chosen in (
            (CLEARING, is_change & (state == _STANDING)),
            (REGROWTH, is_change & is_gain & ~may_be_weeds),
            (GREEN_UP, may_be_weeds),
        ):
            pixels = at[0][chosen], at[1][chosen]
            self._record(kind, pixels, sureness[chosen], since[chosen], start[chosen])

        self._opening[at] = np.where(is_first, cover_sum / self._looks[at], self._opening[at])
        self._is_first[at] = ~is_change
        self._is_guess[at] = False
        self._state[at] = np.select([may_be_weeds, is_gain], [_GREEN, _STANDING], _OPEN)
        self._cover_sum[at], self._looks[at] = np.where(is_gain, peak, -peak), 1
        self._last_open[at], self._last_unchanged[at] = since, self._run_end[at]
        self._score[at] = self._peak[at] = self._run_is_settled[at] = 0
        self._evidence.begin_stretch_from_run(where)

    def _record(
        self, kind: str, pixels: tuple[Array, ...], sureness: Array, since: Array, date: Array
    ) -> None:
        history = self._history
        at = self._calendar.period_of[date], *pixels
        history.changes[kind][at] = percent(sureness)
        history.dates[kind][at] = since.astype(np.int32) << DATE_BITS | date
        if kind != GREEN_UP:  # a loss and a gain in one period come to nothing
            lost, gained = history.changes[CLEARING], history.changes[REGROWTH]
            both = (lost[at] >= THRESHOLD) & (gained[at] >= THRESHOLD)
            at = tuple(index[both] for index in at)
            lost[at] = gained[at] = 0

    def _note_near_misses(self, date: int, change: Array, wooded: Array, is_open: Array) -> None:
        """The confidence layers also say how near a pixel came to being called changed."""
        at = np.nonzero((change > -SUREST) & (wooded | is_open))
        chance, is_loss = np.minimum(percent(change[at]), THRESHOLD - 1), wooded[at]
        may_be_weeds = self._calendar.too_soon_for_trees(self._last_unchanged[at], date)
        kinds = {
            CLEARING: is_loss,
            REGROWTH: ~is_loss & ~may_be_weeds,
            GREEN_UP: ~is_loss & may_be_weeds,
        }
        for kind, chosen in kinds.items():
            layer = self._history.changes[kind][self._calendar.period_of[date]]
            layer[at] = np.maximum(layer[at], chance * chosen)

    def _note_visibility(self, date: int, visibility: Array) -> None:
        """Lower codes are better. A change needs this look, and an earlier one."""
        history, period = self._history, self._calendar.period_of[date]
        closing = history.vegetation_visibility[period + 1 if date else 0]
        np.minimum(closing, visibility, out=closing)
        if date:
            both = np.maximum(visibility, self._best_visibility)
            np.minimum(
                history.change_visibility[period], both, out=history.change_visibility[period]
            )
        np.minimum(self._best_visibility, visibility, out=self._best_visibility)

    def _mean_cover(self) -> Array:
        return np.asarray(self._cover_sum / np.maximum(self._looks, 1))
