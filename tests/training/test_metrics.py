"""Scores against scikit-learn's, and published labels on their way into training."""

import cv2
import numpy as np
import pytest
from sklearn import metrics

from coppice.backend.analysis.accuracy import pixels
from coppice.backend.analysis.accuracy.metrics import Confusion
from coppice.backend.contract.jobs import Image, Labels
from coppice.backend.imagery.grid import common_grid
from coppice.backend.io.datasets import reading
from coppice.backend.training.examples.collect import label_reader, open_labels
from coppice.backend.training.examples.sites import open_images


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.1, 0.02), (0, 0.3), (0.3, 0), (0, 0), (1, 1)])
def test_ratios(shares):
    guess, truth = np.random.default_rng(0).random((2, 500)) < np.array(shares)[:, None]
    confusion = Confusion.of(guess[:99], truth[:99]) + Confusion.of(guess[99:], truth[99:])
    pairs = [
        (confusion.precision, metrics.precision_score, {}),
        (confusion.recall, metrics.recall_score, {}),
        (confusion.f1, metrics.f1_score, {}),
        (confusion.f_beta(0.25), metrics.fbeta_score, {"beta": 0.25}),
        (confusion.f_beta(4), metrics.fbeta_score, {"beta": 4}),
        (confusion.iou, metrics.jaccard_score, {}),
        (confusion.miou, metrics.jaccard_score, {"average": "macro"}),
    ]
    for ours, theirs, options in pairs:
        assert ours == pytest.approx(theirs(truth, guess, zero_division=0, **options))
    assert confusion.accuracy == pytest.approx(metrics.accuracy_score(truth, guess))


@pytest.mark.parametrize(
    ("count", "decimals", "error"), [(900, 1, 0), (900, 6, 0), (90_000, 6, 1e-4)]
)
def test_the_curve(count, decimals, error):
    random = np.random.default_rng(1)
    truth = random.random(count) < 0.3
    scores = (random.normal(size=count) + truth).round(decimals).astype("float32")
    histogram = pixels.ScoreHistogram()
    for part in np.array_split(np.arange(count), 5):
        histogram.add(scores[part], truth[part])
    ours = histogram.curve(1)

    precision, recall, thresholds = metrics.precision_recall_curve(truth, scores)
    for point in ours.points:
        at = np.searchsorted(thresholds, np.float32(point.threshold))
        assert (point.precision, point.recall) == pytest.approx((precision[at], recall[at]))
    assert 50 < len(ours.points) <= 256
    average = metrics.average_precision_score(truth, scores)
    assert ours.average_precision == pytest.approx(average, abs=error + 1e-7)
    best = metrics.f1_score(truth, scores >= ours.best_threshold)
    assert ours.best_f_beta == pytest.approx(best)


COLOURS = [(0, 255, 0), (0, 255, 255), (0, 0, 0), (0, 255, 252)]  # blue first, as OpenCV has them


@pytest.mark.parametrize(
    ("image", "label", "classes"),
    [
        ("top_potsdam_2_10_RGB.tif", "top_potsdam_2_10_label.tif", COLOURS),
        ("top_potsdam_2_10_IRRG.tif", "top_potsdam_2_10_label_noBoundary.tif", COLOURS),
        ("top_mosaic_09cm_area1.tif", "top_mosaic_09cm_area1.tif", COLOURS),
        ("top_mosaic_09cm_area1.tif", "top_mosaic_09cm_area1_noBoundary.tif", COLOURS),
        ("12.png", "12.png", [6, 7, 0, 1]),
    ],
)
def test_published_labels_pair_and_read_by_themselves(image, label, classes, tmp_path):
    images, labels = tmp_path / "Urban/images_png", tmp_path / "Urban/masks_png"
    images.mkdir(parents=True)
    labels.mkdir()
    cv2.imwrite(
        str(images / image), np.random.default_rng(0).integers(9, 200, (64, 64, 3), "uint8")
    )
    cv2.imwrite(str(labels / label), np.array([classes], "uint8").repeat(64, 0).repeat(16, 1))
    with reading():
        given = (Image(str(images)),), (Labels(str(labels)),)
        (member,) = open_images(*given, (), 0.3, lambda: None)
        grid = common_grid([member.scene], 0.3)
        read = label_reader(member.labels, open_labels(member.labels), member.sheet, grid)
        np.testing.assert_equal(read(grid.window)[9, 8::16], [1, 0, np.nan, 0])
