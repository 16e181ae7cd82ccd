"""One pixel through a series, with a stand-in model that sees exactly what it is told."""

import datetime
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coppice.backend.arrays import ASSESSED, OBSCURED, OUT_OF_LEAF
from coppice.backend.change.history import DATE_BITS, SUREST, Comparison, Look, follow
from coppice.backend.change.periods import Calendar, period_ends

CLOUD, BARE = None, "bare"  # bare crowns, or felled ground in winter
YEARS = [str(year) for year in range(2010, 2030)]


def every(days, count):
    first = datetime.date(2019, 1, 1)
    return [str(first + datetime.timedelta(days * number)) for number in range(count)]


def log_odds(chance):
    chance = np.clip(chance, 1e-3, 1 - 1e-3)
    return np.full((1, 1), np.clip(np.log(chance / (1 - chance)), -SUREST, SUREST), np.float32)


class Told:
    """Its chance of a change is the difference in cover."""

    shape = 1, 1

    def __init__(self, covers):
        self.covers, self.stretch, self.run = covers, 0, 0

    def look(self, date):
        cover = self.covers[date]
        self.is_bare, self.now = cover is BARE, 0 if cover in (CLOUD, BARE) else cover
        visibility = np.full((1, 1), OBSCURED if cover is CLOUD else ASSESSED, np.uint8)
        may_be_bare_wood = np.ones((1, 1), bool) if self.is_bare else None
        return Look(visibility, log_odds(self.now), may_be_bare_wood, not self.is_bare)

    def compare(self, wooded, is_open):
        change = log_odds((self.stretch - self.now) * (1 if wooded.any() else -1))
        is_gain = (change > 0) & ~wooded
        return Comparison(change, is_gain, *([wooded, wooded.copy()] if self.is_bare else []))

    def add_to_stretch(self, weight):
        self.stretch += weight.item() * (self.now - self.stretch)

    def keep_for_run(self, where):
        self.run = self.now if where.item() else self.run

    def begin_stretch_from_run(self, where):
        self.stretch = self.run if where.item() else self.stretch


def history_of(covers, dates=YEARS, sees_trees=False, period="date"):
    dates = dates[: len(covers)]
    clear = [float(cover is not CLOUD) for cover in covers]
    calendar = Calendar(dates, dates, dates, period_ends(dates, period), sees_trees, 3, clear)
    return follow(Told(covers), calendar)


def story(*arguments, **settings):
    """Whether it is wooded on each date, and each change as its kind and its two dates."""
    history = history_of(*arguments, **settings)
    found = [
        (kind, *divmod(history.dates[kind][period].item(), 2**DATE_BITS))
        for period in range(len(history.vegetation) - 1)
        for kind, confidence in history.changes.items()
        if confidence[period].item() >= 50
    ]
    return [int(percent >= 50) for percent in history.vegetation.ravel()], found


@pytest.mark.parametrize(
    ("covers", "expected"),
    [
        ([1, CLOUD, CLOUD, 0], [("clearing", 0, 3)]),
        ([CLOUD, 1, 0, CLOUD, 0], [("clearing", 1, 2)]),
        ([1, 0.7, 0.55, 0.3], [("clearing", 2, 3)]),
        ([0, 0, 0.3, 0.4, 0.45, 0.7, 0.9, 1], [("green_up", 4, 5), ("regrowth", 4, 7)]),
        ([1, 0, 1, 1, 1, 1], [("clearing", 0, 1), ("green_up", 1, 2), ("regrowth", 1, 4)]),
        ([1, 0, 1, 0], [("clearing", 0, 1), ("green_up", 1, 2)]),
        ([0, CLOUD, CLOUD, 1, 0], [("regrowth", 0, 3), ("clearing", 3, 4)]),
    ],
    ids=["cloud", "clouds", "slow loss", "slow gain", "weeds then trees", "weeds die", "rotation"],
)
def test_yearly_series(covers, expected):
    assert story(covers)[1] == expected


def test_green_up_is_not_vegetation_until_it_has_lasted():
    assert story([1, 0, 1, 1, 1, 1])[0] == [1, 0, 0, 0, 1, 1]


def test_a_gap_that_is_gone_in_days_is_a_glitch_but_one_that_greens_in_two_months_is_real():
    assert story([1, 0, 1], ["2019-06-01", "2019-06-16", "2019-06-21"]) == ([1, 1, 1], [])
    _, found = story([1, 0, 1], ["2019-06-01", "2019-06-16", "2019-08-16"])
    assert found == [("clearing", 0, 1), ("green_up", 1, 2)]


def test_where_imagery_shows_trees_they_do_not_come_and_go_in_a_year():
    assert story([1, 0, CLOUD, 1], sees_trees=True)[1] == []
    assert story([0, 1, 0], sees_trees=True)[1] == []
    assert len(story([1, 0, 1], ["2000", "2005", "2020"], sees_trees=True)[1]) == 2


def test_more_scenes_make_a_lone_false_look_count_for_less():
    covers = [0 if date % 9 == 4 else 1 for date in range(60)]
    assert story(covers, every(35, 60), period="year")[1] == []


def test_a_felling_is_dated_by_its_own_scenes_within_its_year():
    covers = [1] * 40 + [CLOUD] * 3 + [0] * 30
    wooded, found = story(covers, every(15, 73), period="year")
    assert (wooded, found) == ([1, 1, 0, 0], [("clearing", 39, 43)])


def test_a_gap_that_greens_in_the_same_year_keeps_the_dates_of_its_felling():
    _, found = story([1] * 6 + [0] * 6 + [1] * 6, every(15, 18), period="year")
    assert found == [("clearing", 5, 6), ("green_up", 11, 12)]


def test_a_felling_on_the_last_of_many_scenes_is_found():
    assert story([1] * 30 + [0], every(15, 31), period="year")[1] == [("clearing", 29, 30)]


def test_a_crop_that_passes_for_a_wood_on_the_first_date_was_never_one():
    wooded, found = story([0.8] + [0] * 20, every(15, 21), period="year")
    assert (wooded, found) == ([0, 0], [])


@pytest.mark.parametrize(
    ("covers", "hidden", "expected"),
    [
        ([1, BARE], [1], []),
        ([BARE, 1], [0], []),
        ([1, BARE, 1], [1], []),
        ([1, BARE, 0], [1], [("clearing", 0, 2)]),
        ([0, BARE], [], []),
        ([0, CLOUD, CLOUD, BARE], [3], []),
    ],
)
def test_a_wood_out_of_leaf_is_not_assessed_and_never_change(covers, hidden, expected):
    visibility = history_of(covers).vegetation_visibility.ravel()
    assert list(np.flatnonzero(visibility == OUT_OF_LEAF)) == hidden
    assert story(covers)[1] == expected


@given(
    st.lists(st.sampled_from([0, 0.1, 0.3, 0.6, 0.8, 1, CLOUD, BARE]), min_size=2, max_size=20),
    st.booleans(),
    st.sampled_from([20, 200, 900]),
    st.sampled_from(["date", "year"]),
)
def test_the_account_balances_and_no_loss_is_counted_twice(covers, sees_trees, days, period):
    settings = covers, every(days, 20), sees_trees, period
    history = history_of(*settings)
    wooded, found = story(*settings)
    lost, gained = (
        (history.changes[k] >= 50).ravel().astype(int) for k in ("clearing", "regrowth")
    )
    np.testing.assert_array_equal(np.diff(wooded), gained - lost)
    assert (history.change_visibility.ravel()[lost + gained > 0] == ASSESSED).all()
    assert not {covers[date] for _, *dates in found for date in dates} & {CLOUD}
    losses = [(since, date) for kind, since, date in found if kind == "clearing"]
    assert all(first[1] <= second[0] for first, second in pairwise(losses))
