"""The slider, and the scores that stand in for it."""

import json

import pytest
from qgis.PyQt.QtCore import Qt

from coppice.backend.contract.jobs import LEAST_ALPHA, MOST_ALPHA, MapJob


def summary_after(tab, finish):
    tab.run_button.click()
    finish()
    assert tab.totals.isVisible(), tab.runner.status.text()
    return json.loads((tab.totals.folder / "summary.json").read_text(encoding="utf-8"))


def test_the_keyboard_reaches_both_ends_and_the_middle(tab, qtbot, pair, finish):
    tab.form.images.tick_only(pair)
    balance, cleared = tab.form.balance, []
    for key, alpha in ((Qt.Key.Key_Home, LEAST_ALPHA), (Qt.Key.Key_End, MOST_ALPHA)):
        qtbot.keyClick(balance.slider, key)
        summary = summary_after(tab, finish)
        assert summary["alpha"] == alpha
        cleared += [layer["hectares"] for layer in summary["layers"] if layer["kind"] == "clearing"]
    assert cleared[0] < cleared[1]
    assert not tab.totals.chart.isVisible() and not tab.totals.scenes.isVisible()

    assert not balance.middle.isChecked()
    qtbot.keyClick(balance.middle, Qt.Key.Key_Space)
    assert balance.middle.isChecked()
    assert tab.form.parameters()["ALPHA"] == MapJob.alpha
    qtbot.keyClick(balance.slider, Qt.Key.Key_Left)
    assert tab.form.parameters()["ALPHA"] == pytest.approx(LEAST_ALPHA**0.2, abs=1e-3)


def test_a_score_stands_in_for_the_slider(tab, pair):
    tab.form.images.tick_only(pair)
    tab.form.balance.slider.setValue(3)
    target = tab.form.target
    target.choice.setCurrentIndex(target.choice.findData("RECALL"))
    target.value.setValue(0.8)
    assert not tab.form.balance.slider.isEnabled()
    assert tab.form.parameters()["RECALL"] == 0.8
    assert "ALPHA" not in tab.form.parameters()
    target.choice.setCurrentIndex(0)
    assert tab.form.balance.slider.isEnabled()
    assert "RECALL" not in tab.form.parameters()


def test_ones_own_scores_choose_alpha(run_map, pair):
    run = run_map(IMAGES=pair, PRECISION=0.8, MEASURED_PRECISION=0.7, MEASURED_RECALL=0.9)
    assert run.summary["job"]["measured"] == [0.7, 0.9]
    assert run.outputs["ALPHA_USED"] == run.summary["alpha"] < 1


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"PRECISION": 0.9, "BETA": 2}, "only one"),
        ({"RECALL": 0.9, "MEASURED_RECALL": 0.8}, "a precision and a recall"),
    ],
)
def test_refusals(run_map, pair, parameters, words):
    assert words in run_map(IMAGES=pair, **parameters).error
