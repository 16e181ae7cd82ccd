"""Maps the test sets and scores the maps.

Labelled ground that Coppice leaves unassessed counts as "no", so masking never helps a score.
"""

from __future__ import annotations

import csv
import gzip
import json
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import rasterio.features
import rasterio.warp
from affine import Affine

from coppice.backend.analysis.accuracy.metrics import Confusion
from coppice.backend.arrays import UNKNOWN, Array
from coppice.backend.contract.codec import Json, decode
from coppice.backend.contract.events import Done
from coppice.backend.contract.jobs import AUTO, Image, Job, MapJob
from coppice.backend.contract.kinds import CLEARING, REGROWTH, VEGETATION
from coppice.backend.contract.results.summary import Layer, Summary
from coppice.backend.runner import run

Layers = dict[str, Layer]  # by kind
_BANDS = ("blue", "green", "red", "nir", "swir1", "swir2")


class Refused(Exception):
    def __init__(self, job: Job, reason: str) -> None:
        super().__init__(f"{job}: {reason}")
        self.reason = reason


def finish(job: Job) -> Json:
    outcome = run(job, lambda event: None)
    if not isinstance(outcome, Done):
        raise Refused(job, str(outcome))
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

    def score(self, layer: Layer, labels: Array, like: Path | None = None) -> Confusion:
        with rasterio.open(self.scratch / "out" / layer.path) as result:
            mask = cv2.resize(
                result.read(1), labels.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
            )
            if like:
                with rasterio.open(like) as grid:
                    rasterio.warp.reproject(
                        rasterio.band(result, 1),
                        mask,
                        dst_transform=grid.transform,
                        dst_crs=grid.crs,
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

    def scene(self, image: str, label: str, resolution: float | None = None) -> float:
        return self.vegetation([(self.data / image, self.data / label)], resolution)

    def para(self) -> float:
        image = self.data / "para/sentinel2.tif"
        features = json.loads((self.data / "para/polygons.geojson").read_text())["features"]
        shapes = [(f["geometry"], int(f["properties"]["class"] == "forest")) for f in features]
        with rasterio.open(image) as scene:
            labels = rasterio.features.rasterize(
                shapes, scene.shape, UNKNOWN, transform=scene.transform, dtype="uint8"
            )
        return self.score(self.map(image)[VEGETATION], labels, image).iou

    def romania(self, date: str) -> Path:
        return self.data / f"romania/images/{date}.tif"

    def romanian_gaps(self, kind: str) -> float:
        standing, felled = str(self.romania("2018-07-01")), str(self.romania("2019-07-01"))
        images = Image(standing), Image(felled)
        if kind == REGROWTH:
            images = Image(felled, date="2018-07-01"), Image(standing, date="2024-07-01")
        labels = _read(self.data / "romania/clearing_2018-07-01_2019-07-01.tif")
        return self.score(self.map(*images)[kind], labels).f1

    def romanian_hectares(self, kind: str, *dates: str) -> float:
        return float(self.map(*map(self.romania, dates))[kind].hectares)

    def felled_whole(self) -> float:
        """The share of Romania's mapped forest that is cleared, when all becomes like its gaps."""
        gaps = _read(self.data / "romania/clearing_2018-07-01_2019-07-01.tif") == 1
        with rasterio.open(self.romania("2019-07-01")) as scene:
            place, bare = {"crs": scene.crs, "transform": scene.transform}, scene.read()[:4, gaps]
        after = self.write("2019-07-01", _scattered(bare), _BANDS[:4], place)
        layers = self.map(self.romania("2018-07-01"), after)
        return float(layers[CLEARING].hectares / layers[VEGETATION].hectares)

    def harvest(self) -> float:
        """The share mapped as cleared of Finland's fields that are green in June, and then bare."""
        months = [self.data / f"finland/images/month_{number}.tif" for number in ("09", "00")]
        ndvi = []
        for month in months:
            with rasterio.open(month) as scene:
                red, nir = scene.read((3, 4), out_dtype="float32")
            ndvi.append((nir - red) / (nir + red + 1))
        fields = (_read(self.data / "finland/forest.png") == 0) & (ndvi[0] > 0.7) & (ndvi[1] < 0.45)
        cleared = self.map(*months, resolution=10)[CLEARING]
        return self.score(cleared, np.where(fields, 1, UNKNOWN)).recall

    def rondonia(self) -> float:
        return self.rondonia_confusion().f1

    def rondonia_confusion(self) -> Confusion:
        """Each point as a 12 px square, in its first and last quarters."""
        with gzip.open(self.data / "rondonia_2022.csv.gz", "rt") as file:
            rows = list(csv.DictReader(file))
        order = np.random.default_rng(0).permutation(len(rows) // 4)[: 76 * 79]

        def paint(date: str, columns: Iterable[str]) -> Array:
            points = np.array([[float(r[c]) for c in columns] for r in rows if r["date"] == date])
            return points[order].T.reshape(-1, 76, 79).repeat(12, 1).repeat(12, 2)

        first, *_, last = sorted({row["date"] for row in rows})
        place = {"crs": "EPSG:32720", "transform": Affine(30, 0, 4e5, 0, -30, 89e5)}
        images = [self.write(d, paint(d, _BANDS).clip(1), _BANDS, place) for d in (first, last)]
        return self.score(self.map(*images)[CLEARING], paint(first, ["clearing"])[0])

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

    def shifted(self) -> float:
        with rasterio.open(self.romania("2019-07-06")) as scene:
            place = {"crs": scene.crs, "transform": scene.transform @ Affine.translation(2, 0)}
            moved = self.write("2019-07-06", scene.read(), scene.descriptions, place)
        return self.false_change([(self.romania("2019-07-01"), moved)])

    def zijinshan_change(self, *years: int) -> float:
        files = (sorted((self.data / f"zijinshan/{year}/images").iterdir()) for year in years)
        return self.false_change(zip(*files, strict=True), 0.75)

    def oak_savanna(self) -> float:
        files = (
            sorted(self.data.glob(f"oak_savanna/*_{season}.tif")) for season in ("green", "dry")
        )
        return self.false_change(zip(*files, strict=True))

    def write(self, name: str, values: Array, bands: Iterable[str], place: dict[str, Any]) -> Path:
        path = self.scratch / f"{name}.tif"
        count, height, width = values.shape
        with rasterio.open(
            path, "w", "GTiff", width, height, count, dtype="uint16", **place
        ) as file:
            file.write(values)
            file.descriptions = tuple(bands)
        return path


def _scattered(pixels: Array) -> Array:
    """100 pixels square of these [bands, pixels], at random and then smoothed as by a sensor."""
    drawn = pixels.T[np.random.default_rng(0).integers(pixels.shape[1], size=(100, 100))]
    return np.asarray(cv2.GaussianBlur(np.ascontiguousarray(drawn), (3, 3), 0.7).transpose(2, 0, 1))


def _read(path: Path) -> Array:
    with rasterio.open(path) as dataset:
        return np.asarray(dataset.read(1))
