"""The arithmetic of a comparison, on worked cases."""

import numpy as np
import onnx
import onnx.parser
import pytest

from coppice.backend.contract.results.comparison import ComparedModel
from coppice.backend.lab.comparison.cost import count_flops, count_parameters
from coppice.backend.lab.comparison.ranking import rank, verdict
from coppice.backend.lab.comparison.scoring import CONDITIONS, count_by_block, degraded, pooled


def test_pixels_are_counted_by_place():
    predicted = np.array([1, 1, 0, 0, 1, 1], bool)
    label, place = np.array([1, 0, 1, 0, 1, np.nan]), np.array([0, 0, 0, 1, 1, 1])
    assert count_by_block(predicted, label, place, 2).tolist() == [[1, 1, 1, 0], [1, 0, 0, 1]]


def test_operations_and_parameters_are_counted_from_the_graph():
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        g (float[1, 3, H, W] image) => (float[1, 4, H, 5] vegetation) {
            hidden = Conv <pads = [1, 1, 1, 1]> (image, kernel)
            vegetation = MatMul (hidden, matrix)
        }""")
    for name, shape in {"kernel": (4, 3, 3, 3), "matrix": (8, 5)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(shape, "f4"), name))
    stage = model.SerializeToString()
    assert count_parameters(stage) == 108 + 40
    assert count_flops(stage, np.ones((3, 6, 8), "f4")) == 2 * (4 * 48 * 27 + 4 * 6 * 5 * 8)


def ranked(**hits):
    counts = {name: np.array([[h, 0, 100 - h, 50] for h in each]) for name, each in hits.items()}
    rows = [
        ComparedModel(name, name, True, scores={"iou": pooled(each).iou}, cost={"seconds": -number})
        for number, (name, each) in enumerate(counts.items())
    ]
    return rank([ComparedModel("broken", "broken", True), *rows], counts, 0)


def test_a_steady_lead_wins_and_an_unsteady_one_ties():
    best = np.array([30, 90, 50, 70, 40, 80, 60, 85])
    rows = ranked(best=best, steady=best - 1, unsteady=best + [-12, 8] * 4)
    assert [(row.name, row.tied) for row in rows] == [
        *(("best", True), ("steady", False), ("unsteady", True), ("broken", False))
    ]
    assert verdict(rows).args["fastest"] == "unsteady"
    assert rows[0].interval == pytest.approx(
        [0.49, 0.77], abs=0.02
    )  # 0.63 and 1.96 errors of 0.073
    assert verdict(ranked(best=best, steady=best - 1)).id == "compare_winner"
    assert verdict(ranked(best=best[:3], steady=best[:3] - 9)).id == "compare_unsure"


@pytest.mark.parametrize(("kind", "level"), CONDITIONS)
def test_each_condition_alters_the_ground_but_not_its_gaps(kind, level):
    image = np.random.default_rng(0).uniform(0.1, 0.9, (64, 64, 3)).astype("f4")
    image[:9] = 0
    changed = degraded(image, kind, level)
    assert np.array_equal(changed == 0, image == 0) and changed.max() <= 1
    assert np.abs(changed - image).mean() > 0.01
