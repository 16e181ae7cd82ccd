"""A model file's hits and misses on labelled ground, place by place."""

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

# MERGED Worse light and focus, after section 3.2.5 of Hu and Zhang.

CONDITIONS = (
    *(("brightness", 0.7), ("brightness", 1.3)),
    *(("contrast", 0.7), ("contrast", 1.1), ("contrast", 1.3)),
    *(("blur", 3), ("blur", 7)),  # the side of a Gaussian kernel
    *(("shadow", 0.75), ("shadow", 0.5)),  # the light that is left
)


def altered(image: Array, kind: str, level: float) -> Array:
    """`image` is [rows, columns, bands]. Where it has no data, it still has none."""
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


# MERGED A model file's hits and misses on labelled ground, place by place.

Alter = Callable[[Array], Array]
_MOST_THREADS = 4  # a large network takes a gigabyte in each
_LARGE_IMAGE = 16_000_000  # pixels
_SAMPLE_SIDE, _SAMPLE_COUNT = 256, 4
_POLL_SECONDS = 0.3


@dataclass(frozen=True)
class Piece:
    image: Array  # [rows, columns, bands], with 0 for no data
    label: Array  # 1, 0, or NaN for unknown
    place: Array  # the number of each pixel's place, which is the same on every date


@dataclass(frozen=True)
class Trial:
    """Ground on which every model is scored."""

    pieces: Sequence[Piece]
    bands: Sequence[str]
    scenes: Sequence[Scene]
    resolution: float  # of the pieces
    run_at: float | None  # what a model is given, unless its card says coarser; None never alters

    @property
    def hectares(self) -> float:
        pixels = sum(int(np.count_nonzero(~np.isnan(piece.label))) for piece in self.pieces)
        return pixels * self.resolution**2 / 10_000


class Scorer:
    """Runs a model on the engine that would map a large image like `usual`."""

    def __init__(self, model: Model, device: str, usual: Trial) -> None:
        card = self._card = model.card
        check_fit(card, usual.scenes)
        side = card.window if card.fixed_window else _SAMPLE_SIDE
        images = [_as_input(p.image, usual.bands, card) for p in usual.pieces[:_SAMPLE_COUNT]]
        sample = [_cut(image, Window(0, 0, side, side)) for image in images]
        self.engine = choose_engine(model, device, _LARGE_IMAGE, lambda: sample)

    def counts(self, trial: Trial, tick: Callable[[float], None], alter: Alter = np.copy) -> Array:
        """[places, 4], in the order of Confusion's fields."""
        card, stop = self._card, threading.Event()
        check_fit(card, trial.scenes)
        scale = trial.resolution / max(trial.run_at, card.resolution[0]) if trial.run_at else 1
        places = 1 + max(int(piece.place.max()) for piece in trial.pieces)
        total = np.zeros((places, 4), np.int64)

        def count(piece: Piece) -> Array:
            image = _as_input(alter(piece.image.astype(np.float32)), trial.bands, card)
            chance = self._chance(image, ~np.isnan(piece.label), scale, stop)
            return tally(chance >= 0.5, piece.label, piece.place, places)

        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS))
        try:
            waiting = {pool.submit(count, piece) for piece in trial.pieces}
            while waiting:
                finished, waiting = wait(waiting, _POLL_SECONDS)
                total += sum(future.result() for future in finished)
                tick(1 - len(waiting) / len(trial.pieces))
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
        return np.asarray(total[total.any(1)])

    def _chance(self, image: Array, wanted: Array, scale: float, stop: threading.Event) -> Array:
        if abs(scale - 1) > 0.02:
            size = [max(round(side * scale), 1) for side in wanted.shape[::-1]]
            how = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
            image = np.stack([cv2.resize(band, size, interpolation=how) for band in image])
            chance = self._chance(image, np.ones(size[::-1], bool), 1, stop)
            return cv2.resize(chance, wanted.shape[::-1])
        extent = Window(0, 0, *wanted.shape[::-1])
        tiling, chance = Tiling.of(extent, self._card), np.zeros(wanted.shape, np.float32)
        for tile in tiling.tiles(extent):
            if wanted[tile.toslices()].any() and not stop.is_set():
                context = tiling.context(tile)
                found = self.engine.encode(_cut(image, context), features=False).vegetation
                chance[tile.toslices()] = found[within(tile, context)]
        if not np.isfinite(chance[wanted]).all():
            raise CoppiceError("model_corrupt", name=self._card.name, detail="NaN")
        return chance


def tally(predicted: Array, label: Array, place: Array, places: int) -> Array:
    known = ~np.isnan(label)
    kind = 2 * ~predicted[known] + (label[known] < 0.5)
    return np.bincount(4 * place[known] + kind, minlength=4 * places).reshape(-1, 4)


def pooled(counts: Array) -> Confusion:
    return Confusion(*counts.sum(0).tolist())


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
