"""Maps the aerial test sets and scores the maps.

Labelled ground that Coppice leaves unassessed counts as "no", so masking never helps a score.
"""

from __future__ import annotations

from collections.abc import Container, Iterable
from pathlib import Path

import cv2
import numpy as np
import rasterio

from coppice.backend.analysis.accuracy.metrics import Confusion
from coppice.backend.arrays import UNKNOWN, Array
from coppice.backend.contract.codec import Json, decode
from coppice.backend.contract.events import Done, Failed
from coppice.backend.contract.jobs import AUTO, Image, Job, MapJob
from coppice.backend.contract.kinds import CLEARING, VEGETATION
from coppice.backend.contract.results.summary import Layer, Summary
from coppice.backend.runner import run

Layers = dict[str, Layer]  # by kind


class Refused(Exception):
    def __init__(self, job: Job, reason: str) -> None:
        super().__init__(f"{job}: {reason}")
        self.reason = reason


def finish(job: Job) -> Json:
    outcome = run(job, lambda event: None)
    if not isinstance(outcome, Done):
        raise Refused(job, str(outcome.message) if isinstance(outcome, Failed) else "cancelled")
    return outcome.result


class Bench:
    """One method for each test case, which returns its score."""

    def __init__(self, data: Path, scratch: Path, model: str = AUTO) -> None:
        self.data, self.scratch, self.model = data, scratch, model
        self.alpha, self.device = 1.0, AUTO

    def map(self, *images: Path | Image, resolution: float | None = None) -> Layers:
        """The first layer of each kind."""
        given = tuple(i if isinstance(i, Image) else Image(str(i)) for i in images)
        job = MapJob(
            given,
            str(self.scratch / "out"),
            model=self.model,
            resolution=resolution,
            alpha=self.alpha,
            device=self.device,
            overwrite=True,
        )
        summary = decode(Summary, finish(job))
        return {layer.kind: layer for layer in reversed(summary.layers)}

    def score(self, layer: Layer, labels: Array) -> Confusion:
        with rasterio.open(self.scratch / "out" / layer.path) as result:
            mask = cv2.resize(
                result.read(1), labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
            )
        known = labels != UNKNOWN
        return Confusion.of(mask[known] == 1, labels[known] == 1)

    def vegetation(self, pairs: Iterable[tuple[Path, Path]], resolution: float | None) -> float:
        pooled = Confusion()
        for image, label in pairs:
            layers = self.map(image, resolution=resolution)
            pooled += self.score(layers[VEGETATION], _read(label))
        return pooled.iou

    def folder(self, name: str, resolution: float, without: Container[str] = ()) -> float:
        images = sorted(p for p in (self.data / name / "images").iterdir() if p.stem not in without)
        pairs = [(image, self.data / name / "labels" / f"{image.stem}.png") for image in images]
        return self.vegetation(pairs, resolution)

    def riverside(self) -> float:
        """The share of the felled block's earlier trees that is mapped as cleared."""
        layers = self.map(*(self.data / f"riverside/riverside_{year}.tif" for year in (2016, 2020)))
        trees, cleared = (
            _read(self.scratch / "out" / layers[kind].path)[:100, 30:165] == 1
            for kind in (VEGETATION, CLEARING)
        )
        return float(cleared.sum() / trees.sum())

    def false_change(
        self, pairs: Iterable[Iterable[Path]], resolution: float | None = None
    ) -> float:
        changed = whole = 0.0
        for pair in pairs:
            layers = self.map(*pair, resolution=resolution)
            cover = layers.pop(VEGETATION)
            whole += cover.assessed_hectares + cover.not_assessed_hectares
            changed += sum(layer.hectares for layer in layers.values())
        return 100 * changed / whole

    def zijinshan_change(self, *years: int) -> float:
        files = (sorted((self.data / f"zijinshan/{year}/images").iterdir()) for year in years)
        return self.false_change(zip(*files, strict=True), 0.75)

    def oak_savanna(self) -> float:
        files = (
            sorted(self.data.glob(f"oak_savanna/*_{season}.tif")) for season in ("green", "dry")
        )
        return self.false_change(zip(*files, strict=True))


def _read(path: Path) -> Array:
    with rasterio.open(path) as dataset:
        return np.asarray(dataset.read(1))
