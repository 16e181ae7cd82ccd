"""One pixel through a series, with a stand-in model that sees exactly what it is told."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coppice.backend.change.history import Looks, follow
from coppice.backend.change.periods import Calendar

CLOUD = None
YEARS = [str(year) for year in range(2010, 2030)]


def story(covers, dates=YEARS, sees_trees=False, least_seen=0):
    """The cover on each date, and each change as its kind and its two dates."""
    dates = dates[: len(covers)]
    cover = [np.full((1, 1), value or 0, np.float32) for value in covers]
    clear = [np.full((1, 1), value is not CLOUD) for value in covers]

    def loss(old, new):
        return (fall := cover[old] - cover[new]) * (fall > least_seen)

    looks = Looks(clear, cover, loss)
    agreed, changes = follow(looks, Calendar(dates, dates, dates, sees_trees, 3))
    found = [(c.kind, c.since, c.date) for c in changes if c.chance[0, 0] >= 0.5]
    return [float(values[0, 0]) for values in agreed], found


@pytest.mark.parametrize(
    ("covers", "expected"),
    [
        ([1, CLOUD, CLOUD, 0], [("clearing", 0, 3)]),
        ([CLOUD, 1, 0, CLOUD, 0], [("clearing", 1, 2)]),
        ([1, 0.7, 0.55, 0.3], [("clearing", 0, 3)]),
        ([0, 0, 0.3, 0.4, 0.45, 0.7, 0.9, 1], [("regrowth", 1, 5)]),
        ([1, 0, 1, 1, 1, 1], [("clearing", 0, 1), ("green_up", 1, 2), ("regrowth", 1, 4)]),
        ([1, 0, 1, 0], [("clearing", 0, 1), ("green_up", 1, 2)]),
        ([0, 0.3, 0.4, 1, 0], [("regrowth", 0, 3), ("clearing", 3, 4)]),
    ],
    ids=["cloud", "clouds", "slow loss", "slow gain", "weeds then trees", "weeds die", "rotation"],
)
def test_yearly_series(covers, expected):
    assert story(covers)[1] == expected


def test_a_gap_regrows_though_no_later_dates_differ_enough_for_the_model():
    _, found = story([1, 0, 0.2, 0.3, 0.5, 0.6, 0.8, 0.9], least_seen=0.85)
    assert found == [("clearing", 0, 1), ("regrowth", 2, 6)]


def test_a_gap_that_is_gone_in_days_is_a_glitch_but_one_that_greens_in_two_months_is_real():
    assert story([1, 0, 1], ["2019-06-01", "2019-06-16", "2019-06-21"]) == ([1, 1, 1], [])
    _, found = story([1, 0, 1], ["2019-06-01", "2019-06-16", "2019-08-16"])
    assert found == [("clearing", 0, 1), ("green_up", 1, 2)]


def test_where_imagery_shows_trees_they_do_not_come_and_go_in_a_year():
    assert story([1, 0, CLOUD, 1], sees_trees=True)[1] == []
    assert story([0, 1, 0], sees_trees=True)[1] == []
    assert len(story([1, 0, 1], ["2000", "2005", "2020"], sees_trees=True)[1]) == 2


@given(
    st.lists(st.sampled_from([0, 0.1, 0.3, 0.6, 0.8, 1, CLOUD]), min_size=2, max_size=12),
    st.booleans(),
)
def test_the_layers_agree_and_no_loss_is_counted_twice(covers, sees_trees):
    cover, found = story(covers, sees_trees=sees_trees)
    for kind, since, date in found:
        standing, bare = (since, date) if kind == "clearing" else (date, since)
        assert cover[standing] >= 0.5 >= cover[bare]
        assert CLOUD not in (covers[since], covers[date])
    losses = [(since, date) for kind, since, date in found if kind == "clearing"]
    assert all(first[1] <= second[0] for first, second in pairwise(losses))
