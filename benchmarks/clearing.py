"""Measure the clearing paper's features: `python benchmarks/clearing.py DATA_FOLDER [CASE ...]`.

slider  How far alpha moves precision and recall, beside moving the threshold.
extent  Woody extent from a clearing model alone, by each made-up "after" image. Needs torch.
"""

from __future__ import annotations

import argparse
import tempfile
import warnings
from pathlib import Path

import numpy as np
import rasterio
from bench import Bench
from satellite_cases import paint_rondonia, read

from coppice.backend.analysis.accuracy.metrics import Confusion
from coppice.backend.arrays import UNKNOWN, Array
from coppice.backend.contract.jobs import EXTENT_METHODS, Image, Labels, TrainClearingJob
from coppice.backend.contract.kinds import CLEARING
from coppice.backend.io.datasets import reading


def slider(data: Path, scratch: Path, minutes: float) -> None:
    """Scores the confidence at a threshold, in place of the mask."""
    bench = Bench(data / "test", scratch)
    images, labels = paint_rondonia(data, scratch)
    known = labels != UNKNOWN
    settings = [(a, 50) for a in (0.1, 0.3, 1, 3, 10)] + [(1, p) for p in (95, 90, 10, 5)]
    for bench.alpha, percent in settings:
        confidence = read(scratch / "out" / bench.map(*images)[CLEARING].confidence)[0][known]
        score = Confusion.of((confidence >= percent) & (confidence <= 100), labels[known] == 1)
        print(f"| {bench.alpha} | {percent}% | {score.precision:.3f} | {score.recall:.3f} |")


def extent(data: Path, scratch: Path, minutes: float) -> None:
    """Pairs are composed from Ohio's tiles. Those with ids under 22,000 lie apart, and score."""
    from coppice.backend.lab.recipes.files import read_image, read_label
    from coppice.backend.training.clearing import job as clearing
    from coppice.backend.training.clearing.extent import BORDER, SIDE, AfterImages
    from coppice.backend.training.prediction import confusion, encode

    paths = sorted((data / "train/ohio/images").iterdir())
    tiles = {int(p.stem): (read_image(p)[..., :3], read_label(p)) for p in paths}
    _compose_pairs([tile for number, tile in tiles.items() if number > 24_000], scratch)
    before, after, labels = (str(scratch / name) for name in ("before", "after", "labels"))
    job = TrainClearingJob(
        (Image(before),),
        (Image(after),),
        (Labels(labels),),
        str(scratch / "m.onnx"),
        0.6,
        minutes,
        "siamese",
    )
    with reading():
        session = clearing.prepare(job, lambda event: None)
    trained = clearing.train(session)
    print(trained.reason)

    inner = np.s_[BORDER : SIDE - BORDER, BORDER : SIDE - BORDER]
    truth = [
        (image[:SIDE, :SIDE] / 255, label[inner])
        for n, (image, label) in tiles.items()
        if n < 22_000
    ]
    afters = AfterImages(
        trained.network, session.examples, np.random.default_rng(0), round(20 * minutes)
    )
    for method in EXTENT_METHODS:
        each = (confusion(afters.extent(image, method)[inner], label) for image, label in truth)
        print(f"| {method} | {sum(each, Confusion()).f1:.3f} |", flush=True)
    each = (confusion(encode(trained.network, image)[0][inner], label) for image, label in truth)
    print(f"| The model's own head, taught by {job.extent} | {sum(each, Confusion()).f1:.3f} |")


def _compose_pairs(tiles: list[tuple[Array, Array]], folder: Path) -> None:
    """Blobs of another tile are pasted over the second date. Only their clearing is labelled."""
    from coppice.backend.training.synthesis import shapes

    rng = np.random.default_rng(0)
    for number, (image, trees) in enumerate(tiles):
        donor, its_trees = shapes.one_of(rng, tiles)
        pasted = shapes.blobs(rng, len(image), 60, 0.3)
        after = np.where(pasted[..., None], donor, image) * rng.uniform(0.85, 1.15, 3)
        cleared = pasted & (trees == 1) & (its_trees == 0)
        for name, values in {
            "before": image,
            "after": after.clip(1, 254),
            "labels": cleared[..., None],
        }.items():
            (folder / name).mkdir(exist_ok=True)
            height, width, count = values.shape
            with rasterio.open(
                folder / name / f"{number}.tif", "w", "GTiff", width, height, count, dtype="uint8"
            ) as file:
                file.write(values.transpose(2, 0, 1).astype(np.uint8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=["slider", "extent"])
    parser.add_argument("--minutes", type=float, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # that these tiles have no georeference
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            {"slider": slider, "extent": extent}[case](options.data, Path(scratch), options.minutes)


if __name__ == "__main__":
    main()
