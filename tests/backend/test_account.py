"""The account balances: in all and by stand, after a review, and inside a definition of forest."""

import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from result_support import finish, repainted, rows, save, save_review
from support import SAMPLE, command, mapped
from test_report import report, words
from test_report import rows as table_rows

from coppice.backend.arrays import OBSCURED, OUT_OF_LEAF, UNKNOWN
from coppice.backend.contract.jobs import Forest, Stands, StandsJob, TotalsJob
from coppice.backend.contract.results.summary import Result

FIRST, SECOND = (10, 10, 20, 20), (40, 10, 60, 20)
STAND_SIGNS = {"cleared": -1, "regrown": 1, "outside_forest": -1, "rejected": -1, "drawn": 1}
SIGNS = {"clearing": -1, "regrowth": 1, "outside_forest": -1, "rejected": -1, "drawn": 1}


@pytest.fixture(scope="module")
def four_dates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    mapped(folder, *sorted(SAMPLE.glob("*.tif")))
    return folder


def random_result(four_dates, folder, rng):
    """Blocks of ground that are felled, regrow and are hidden at random."""

    def blocks(chance):
        return (rng.random((10, 10)) < chance).repeat(10, 0).repeat(10, 1)

    def hidden():
        reason = rng.choice([OBSCURED, OUT_OF_LEAF, UNKNOWN])
        return np.roll(blocks(0.25), rng.integers(10, size=2), (0, 1)) * reason

    wooded, unseen = blocks(0.6), hidden()
    states, changes = [np.maximum(90 * wooded, unseen)], {"clearing": [], "regrowth": []}
    was_seen = unseen == 0
    for _ in range(3):
        unseen = hidden()
        flips = blocks(0.3) & was_seen & (unseen == 0)
        changes["clearing"].append(90 * (flips & wooded))
        changes["regrowth"].append(90 * (flips & ~wooded))
        wooded, was_seen = wooded ^ flips, was_seen | (unseen == 0)
        states.append(np.maximum(90 * wooded, unseen))
    return repainted(four_dates, folder, states, changes)


def review_at_random(result, rng):
    layers = [layer.patch_layer for layer in Result.read(result).summary.changes]
    corners = rng.uniform(-5, 90, (12, 2))
    shapes = [shapely.box(*at, *(at + rng.uniform(2, 40, 2))) for at in corners]
    verdicts = [(str(rng.choice(["accepted", "rejected"])), shape) for shape in shapes]
    save_review(result, *verdicts, layer=[str(name) for name in rng.choice(layers, len(shapes))])


def hectares(row, name):
    return float(row[f"{name}_ha"] or 0)


def net(row):
    return sum(sign * hectares(row, name) for name, sign in STAND_SIGNS.items())


@settings(max_examples=12)
@given(st.integers(0, 2**31), st.booleans(), st.booleans())
def test_every_stand_balances_and_they_add_up(
    four_dates, tmp_path_factory, seed, is_reviewed, has_forest
):
    folder, rng = tmp_path_factory.mktemp("account"), np.random.default_rng(seed)
    result = random_result(four_dates, folder / "result", rng)
    if is_reviewed:
        review_at_random(result, rng)
    forest = Forest()
    if has_forest:
        forest = Forest(save(folder / "forest.gpkg", [(3.5, 0, 100, 77.7)]), min_area=3)
    points = shapely.multipoints(rng.uniform(0, 100, (6, 2)))
    parcels = shapely.voronoi_polygons(points, extend_to=shapely.box(0, 0, 100, 100))
    stands = Stands(save(folder / "parcels.gpkg", list(shapely.get_parts(parcels))))
    table = rows(finish(StandsJob(result, stands, str(folder / "t.gpkg"), forest))["csv"])

    for row in table:
        assert hectares(row, "opening") + net(row) == pytest.approx(
            hectares(row, "closing"), abs=1e-5
        )
    for first in range(0, len(table), 3):
        span = table[first : first + 3]
        assert hectares(span[0], "span_opening") + sum(map(net, span)) == pytest.approx(
            hectares(span[0], "span_closing"), abs=2e-5
        )

    # The totals' opening and close were counted pixel by pixel, as the map was written.
    account = finish(TotalsJob(result, forest))["account"]
    for statement in (account["whole"], *account["periods"]):
        change = sum(sign * statement[name] for name, sign in SIGNS.items())
        assert statement["opening"] + change == pytest.approx(statement["closing"], abs=1e-5)
    for number, statement in enumerate(account["periods"]):
        for name in ("opening", "outside_forest", "rejected", "drawn", "closing"):
            summed = sum(hectares(row, name) for row in table[number::3])
            assert summed == pytest.approx(statement[name], abs=1e-4), name
    for name in ("opening", "closing"):
        summed = sum(hectares(row, f"span_{name}") for row in table[::3])
        assert summed == pytest.approx(account["whole"][name], abs=1e-4)


def test_the_review_and_the_forest_have_lines_of_their_own(three_gaps, tmp_path):
    save_review(three_gaps, ("rejected", FIRST), ("accepted", (0, 30, 10, 33)))
    forest = save(tmp_path / "forest.gpkg", [(0, 0, 100, 52)])
    stands = Stands(save(tmp_path / "s.gpkg", [(0, 0, 30, 100)]))
    found = report(three_gaps, forest=Forest(forest), stands=stands, sheets=True)
    assert table_rows(found["Account of vegetation"]) == [
        ["Opening vegetation", "72.00"],  # without the 8 ha under cloud
        ["Cleared", "-2.50"],
        ["Regrown", "0.00"],
        ["Cleared outside the forest", "-0.30"],
        ["Mapped, but rejected in review", "-1.00"],
        ["Drawn in review, but not mapped", "0.30"],
        ["Closing vegetation", "68.50"],
    ]
    figures = ["27.00", "0.50", "0.00", "0.30", "1.00", "0.30", "25.50"]
    assert table_rows(found["Stands"]) == [["1", "", "30.00", *figures, "3.00"]]
    assert table_rows(found["Stand no. 1"])[0][1:] == [*figures, "3.00"]
    assert "10.00 ha cloud, shadow or snow" in words(found["Findings"])
    assert "may be: cloud, shadow or snow." in words(found["Stand no. 1"])

    printed = command("totals", three_gaps, "--forest", forest).stdout.splitlines()[-1]
    assert printed.split()[3:10] == ["72.00", "-2.50", "0.00", "-0.30", "-1.00", "0.30", "68.50"]
    assert printed.endswith("(10.00 ha not assessed: cloud, shadow or snow)")


def test_each_reason_for_not_assessing_is_given(pair_result, tmp_path):
    before, after = np.full((2, 100, 100), 90)
    after[:10], after[10:30], after[30:60] = OBSCURED, OUT_OF_LEAF, UNKNOWN
    result = repainted(pair_result, tmp_path / "result", [before, after], {})
    found = report(result)
    assert table_rows(found["Not assessed"])[0][1:] == ["40.00", "10.00", "20.00", "30.00", "60.00"]
    stands = save(tmp_path / "s.gpkg", [(0, 0, 9, 99), (0, 70, 9, 99), (200, 0, 209, 9)])
    table = rows(finish(StandsJob(result, Stands(stands), str(tmp_path / "t.gpkg")))["csv"])
    reasons = [row["not_assessed_reason"] for row in table]
    assert reasons == ["obscured or out_of_leaf or no_data", "", "no_data"]


def test_a_result_from_before_the_account_has_none(released, tmp_path):
    result = released / "result"
    assert "account" not in json.loads(command("totals", result, "--json").stdout)
    stands = Stands(str(SAMPLE / "stands.geojson"))
    table = rows(finish(StandsJob(str(result), stands, str(tmp_path / "t.gpkg")))["csv"])
    assert list(table[0]) == list(rows(released / "stands.csv")[0])
    assert "Account of vegetation" not in report(result, stands=stands, sheets=True)
