"""A model file's confusion counts on labelled tiles, block by block."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

import cv2
import numpy as np
from rasterio.windows import Window

from ...analysis.accuracy.metrics import Confusion
from ...arrays import Array
from ...contract.card import Card
from ...contract.errors import CoppiceError
from ...imagery.scenes import Scene
from ...imagery.windows import overlap, within
from ...inference.engines.engine import choose_engine
from ...inference.tiles import Tiling
from ...models.catalogue import check_fit
from ...models.model import Model

Degradation = Callable[[Array], Array]
_MOST_THREADS = 4  # a large network takes a gigabyte in each
_LARGE_IMAGE = 16_000_000  # pixels
_SAMPLE_SIDE, _SAMPLE_COUNT = 256, 4
_POLL_SECONDS = 0.3

# Worse light and focus, after section 3.2.5 of Hu and Zhang.
CONDITIONS = (
    *(("brightness", 0.7), ("brightness", 1.3)),
    *(("contrast", 0.7), ("contrast", 1.1), ("contrast", 1.3)),
    *(("blur", 3), ("blur", 7)),  # the side of a Gaussian kernel
    *(("shadow", 0.75), ("shadow", 0.5)),  # the light that is left
)


@dataclass(frozen=True)
class EvaluationTile:
    image: Array  # [rows, columns, bands], with 0 for no data
    label: Array  # 1, 0, or NaN for unknown
    block: Array  # the number of each pixel's block of ground, which is the same on every date


@dataclass(frozen=True)
class EvaluationSet:
    """Labelled tiles on which every model is scored."""

    tiles: Sequence[EvaluationTile]
    bands: Sequence[str]
    scenes: Sequence[Scene]
    resolution: float  # of the tiles
    run_at: float | None  # what a model is given, unless its card says coarser; None never alters

    @property
    def hectares(self) -> float:
        pixels = sum(int(np.count_nonzero(~np.isnan(tile.label))) for tile in self.tiles)
        return pixels * self.resolution**2 / 10_000


class Scorer:
    """Runs a model on the engine that would map a large image like `usual`."""

    def __init__(self, model: Model, device: str, usual: EvaluationSet) -> None:
        card = self._card = model.card
        check_fit(card, usual.scenes)
        side = card.window if card.fixed_window else _SAMPLE_SIDE
        images = [_as_input(p.image, usual.bands, card) for p in usual.tiles[:_SAMPLE_COUNT]]
        sample = [_cut(image, Window(0, 0, side, side)) for image in images]
        self.engine = choose_engine(model, device, _LARGE_IMAGE, lambda: sample)

    def counts(
        self,
        data: EvaluationSet,
        on_progress: Callable[[float], None],
        degrade: Degradation = np.copy,
    ) -> Array:
        """[blocks, 4], in the order of Confusion's fields."""
        card = self._card
        stop = threading.Event()
        check_fit(card, data.scenes)
        scale = 1.0
        if data.run_at:
            scale = data.resolution / max(data.run_at, card.resolution[0])
        blocks = 1 + max(int(tile.block.max()) for tile in data.tiles)
        total = np.zeros((blocks, 4), np.int64)

        def count(tile: EvaluationTile) -> Array:
            image = _as_input(degrade(tile.image.astype(np.float32)), data.bands, card)
            probability = self._predict(image, ~np.isnan(tile.label), scale, stop)
            return count_by_block(probability >= 0.5, tile.label, tile.block, blocks)

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            waiting = {pool.submit(count, tile) for tile in data.tiles}
            while waiting:
                finished, waiting = wait(waiting, _POLL_SECONDS)
                total += sum(future.result() for future in finished)
                on_progress(1 - len(waiting) / len(data.tiles))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        return np.asarray(total[total.any(1)])

    def _predict(self, image: Array, wanted: Array, scale: float, stop: threading.Event) -> Array:
        """The model's map where it is `wanted`, from the image resized by `scale`."""
        if abs(scale - 1) > 0.02:
            size = [max(round(side * scale), 1) for side in wanted.shape[::-1]]
            method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
            image = np.stack([cv2.resize(band, size, interpolation=method) for band in image])
            probability = self._predict(image, np.ones(size[::-1], bool), 1, stop)
            return cv2.resize(probability, wanted.shape[::-1])
        extent = Window(0, 0, *wanted.shape[::-1])
        tiling = Tiling.of(extent, self._card)
        probability = np.zeros(wanted.shape, np.float32)
        for tile in tiling.tiles(extent):
            if wanted[tile.toslices()].any() and not stop.is_set():
                context = tiling.context(tile)
                found = self.engine.encode(_cut(image, context), features=False).vegetation
                probability[tile.toslices()] = found[within(tile, context)]
        if not np.isfinite(probability[wanted]).all():
            raise CoppiceError("model_corrupt", name=self._card.name, detail="NaN")
        return probability


def count_by_block(predicted: Array, label: Array, block: Array, blocks: int) -> Array:
    """[blocks, 4], in the order of Confusion's fields."""
    known = ~np.isnan(label)
    outcome = 2 * ~predicted[known] + (label[known] < 0.5)
    return np.bincount(4 * block[known] + outcome, minlength=4 * blocks).reshape(-1, 4)


def pooled(counts: Array) -> Confusion:
    """The counts of all the blocks together."""
    return Confusion(*counts.sum(0).tolist())


def degraded(image: Array, kind: str, level: float) -> Array:
    """[rows, columns, bands] under one of the CONDITIONS, with no data left at 0."""
    present = (image > 0).astype(np.float32)
    if kind == "brightness":
        changed = image * level
    elif kind == "contrast":
        mean = image.sum((0, 1)) / present.sum((0, 1)).clip(1)
        changed = mean + (image - mean) * level
    elif kind == "blur":
        values, weights = (cv2.GaussianBlur(a, (int(level),) * 2, 0) for a in (image, present))
        changed = (values / weights.clip(1e-6)).reshape(image.shape)
    else:
        changed = image * (1 - (1 - level) * _shadows(*image.shape[:2]))[..., None]
    return np.asarray(changed.clip(1e-4, 1) * present, np.float32)


def _shadows(height: int, width: int) -> Array:
    """Slanting bands with soft edges, over half of the ground."""
    rows, columns = np.ogrid[:height, :width]
    return np.asarray((0.5 + 4 * np.sin((rows + 2 * columns) / 50)).clip(0, 1))


def _as_input(image: Array, bands: Sequence[str], card: Card) -> Array:
    planes = dict(zip(bands, image.transpose(2, 0, 1), strict=True))
    return np.stack([planes.get(band, np.zeros_like(image[..., 0])) for band in card.bands])


def _cut(image: Array, window: Window) -> Array:
    """With no data beyond the image's edge."""
    extent = Window(0, 0, image.shape[2], image.shape[1])
    seen = overlap(window, extent)
    part = np.zeros((len(image), window.height, window.width), np.float32)
    part[:, *within(seen, window)] = image[:, *within(seen, extent)]
    return part
