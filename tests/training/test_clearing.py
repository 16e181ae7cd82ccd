"""From before and after pairs with clearing polygons to a model that maps."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import rasterio
import rasterio.features
import shapely

from coppice.backend.contract.errors import CancelledError
from coppice.backend.contract.events import Curve
from coppice.backend.contract.jobs import (
    EXTENT_METHODS,
    Image,
    Labels,
    LearnJob,
    MapJob,
    TrainClearingJob,
)
from coppice.backend.runner import run
from coppice.backend.training.clearing.examples import ClearingSampler
from coppice.backend.training.clearing.extent import BORDER, SIDE, AfterImages, random_window
from coppice.backend.training.clearing.job import prepare
from coppice.backend.training.networks.residual import ResidualSiamese


@pytest.fixture
def gaps(scene, other_date):
    """Model-labelled, by a fall in NDVI so steep that the bundled model finds far more."""
    with rasterio.open(other_date) as before, rasterio.open(scene) as after:
        (old_red, old_nir), (red, nir) = (
            file.read((3, 4)).astype(float) for file in (before, after)
        )
    return (old_nir - old_red) / (old_nir + old_red) - (nir - red) / (nir + red) > 0.25


@pytest.fixture
def job(gaps, scene, other_date, save_shapes, tmp_path):
    shapes = [shapely.geometry.shape(s) for s, _ in rasterio.features.shapes(gaps.view("u1"), gaps)]
    labels = save_shapes(shapes, permitted=[number % 2 for number in range(len(shapes))])
    images = (Image(other_date),), (Image(scene),)
    return TrainClearingJob(*images, (Labels(labels),), str(tmp_path / "m.onnx"), minutes=0.2)


@pytest.fixture
def masks(job, finish, tmp_path):
    def first_of_each_kind(model):
        summary = finish(
            MapJob(job.images + job.after, str(tmp_path / "out"), model, overwrite=True)
        )
        paths = {entry["kind"]: entry["path"] for entry in reversed(summary["layers"])}
        return {kind: rasterio.open(tmp_path / "out" / p).read(1) == 1 for kind, p in paths.items()}

    return first_of_each_kind


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


def test_fine_tuning_learns_the_users_clearing_and_keeps_its_vegetation(
    job, gaps, masks, finish, unhurried
):
    result = finish(job)
    old, new = masks("satellite"), masks(job.out)
    assert iou(new["clearing"], gaps) > iou(old["clearing"], gaps) + 0.1
    assert iou(new["vegetation"], old["vegetation"]) > 0.9
    assert [row[0] for row in result["card"]["trade_off"]] == [0.1, 0.2, 0.5, 1, 2, 5, 10]


def test_the_papers_network_gives_all_three_layers_and_can_be_trained_on(
    job, gaps, masks, finish, unhurried
):
    finish(replace(job, network="siamese", minutes=0.3))
    found = masks(job.out)
    assert iou(found["clearing"], gaps) > 0.4
    assert found["vegetation"].mean() > 0.5

    def cancel_soon(event):
        if isinstance(event, Curve):
            raise CancelledError

    assert finish(replace(job, start_from=job.out, overwrite=True), cancel_soon)["stopped"]
    assert iou(masks(job.out)["clearing"], gaps) > 0.3


def test_batches_are_balanced_and_weighted(job, gaps):
    (example,) = prepare(job, lambda event: None).examples
    assert iou(example.label == 1, gaps) > 0.95  # a yes or no about permits is not the class
    batch = ClearingSampler([example]).draw(np.random.default_rng(0), 64)
    assert batch.cleared[::2].flatten(1).any(1).all()
    assert sorted(set(batch.weights.flatten().tolist())) == pytest.approx([0, 0.1, 1])
    assert batch.images.isfinite().all()


def test_each_made_up_after_image_answers_for_the_inside_of_a_window(job):
    examples, rng = prepare(job, lambda event: None).examples, np.random.default_rng(0)
    afters, image = (
        AfterImages(ResidualSiamese(6).eval(), examples, rng, 2),
        random_window(rng, examples),
    )
    extents = {method: afters.extent(image, method) for method in EXTENT_METHODS}
    assert len({extent.tobytes() for extent in extents.values()}) == 9
    for method, extent in extents.items():
        assert np.isfinite(extent).sum() == (SIDE - 2 * BORDER * method.endswith("border")) ** 2


def test_refusals(job, save_shapes, tiles):
    one_speck = (Labels(save_shapes([shapely.box(5, 5, 7, 7)], "speck.gpkg")),)
    assert run(replace(job, labels=one_speck), lambda e: None).message.id == "too_little_clearing"
    swapped = replace(job, images=job.after, after=job.images)
    assert run(swapped, lambda event: None).message.id == "dates_swapped"
    trees = (Labels(save_shapes([shapely.box(5, 5, 50, 50)], "t.gpkg", teaches=["vegetation"])),)
    assert run(replace(job, labels=trees), lambda e: None).message.id == "labels_teach_other"
    paths = ["--before", tiles["images"], "--after", f"{tiles['later']}/0.tif", "--labels"]
    command = [sys.executable, "-m", "coppice.backend.cli", "train-clearing", "--out", job.out]
    done = subprocess.run([*command, *paths, tiles["labels"]], capture_output=True, text=True)
    assert (done.returncode, "--resolution" in done.stderr) == (2, True)


def test_learning_from_a_review_cuts_false_alarms_where_nobody_looked(
    job, gaps, masks, finish, save_shapes, tmp_path, unhurried
):
    old, result = masks("satellite")["clearing"], str(tmp_path / "out")
    learn = LearnJob(result, job.out, minutes=0.15)
    assert run(learn, lambda event: None).message.id == "no_verdicts"
    west, rows = np.arange(100) < 50, []
    for verdict, where in {"accepted": old & gaps & west, "rejected": old & ~gaps & west}.items():
        rows += [
            (shapely.geometry.shape(s), verdict)
            for s, _ in rasterio.features.shapes(where.view("u1"), where)
        ]
    shapes, verdicts = zip(*rows, strict=True)
    same = {
        "format": 1,
        "layer": "clearing_2018-07-01_2019-07-01",
        **dict.fromkeys(("cause", "note", "reviewer", "time"), ""),
    }
    fields = {name: [value] * len(rows) for name, value in same.items()}
    Path(save_shapes(shapes, "verdicts.gpkg", verdict=verdicts, **fields)).rename(
        Path(result, "review.gpkg")
    )

    finish(learn)
    new = masks(job.out)["clearing"]
    assert (new & ~gaps & ~west).sum() < 0.7 * (old & ~gaps & ~west).sum()
    assert (new & gaps & ~west).sum() > 0.8 * (old & gaps & ~west).sum()
