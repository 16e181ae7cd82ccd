"""The shapes that the result's SVG and the dock both paint."""

import pytest

from coppice.backend.contract.kinds import CHANGES, CLEARING, REGROWTH
from coppice.backend.contract.results.summary import Year
from coppice.backend.contract.year_chart import PlotArea, YearPlot

FRAME = PlotArea(left=0, top=0, right=300, bottom=80)


def test_bars_stand_on_the_axis_to_the_scale_of_its_ticks():
    plot = YearPlot([Year("2019", 7, 1, 0)])
    assert plot.gridlines(FRAME) == [(0, 80), (2, 60), (4, 40), (6, 20), (8, 0)]
    (group,) = plot.groups(FRAME, most_labels=5)
    bars = [(bar.kind, bar.top, bar.height) for bar in group.bars]
    assert bars == [(CLEARING, 10, 70), (REGROWTH, 70, 10)]


def test_green_up_has_bars_only_if_there_is_some():
    assert YearPlot([Year("2019", 0, 0, 0)]).kinds == [CLEARING, REGROWTH]
    assert YearPlot([Year("2019", 0, 0, 0), Year("2020", 0, 0, 1)]).kinds == list(CHANGES)


@pytest.mark.parametrize("most_labels", [1, 4.5, 14])
def test_many_years_are_labelled_as_far_as_there_is_room(most_labels):
    plot = YearPlot([Year(str(year), 1, 0, 0) for year in range(1990, 2020)])
    labels = [group.label for group in plot.groups(FRAME, most_labels) if group.label]
    assert labels[0] == "1990" and len(labels) < most_labels + 1
