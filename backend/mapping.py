"""The map job, from images to a folder of results."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import rasterio

from .errors import CoppiceError
from .events import Emit, Notice, Progress
from .imagery.area import read_area
from .imagery.clouds import Detector
from .imagery.datasets import cache_whole_rows
from .imagery.grid import Grid, common_grid
from .imagery.scenes import Scene, gather
from .imagery.series import Series
from .imagery.sources import open_image
from .imagery.windows import overlap
from .inference.engine import Engine
from .inference.executor import in_order
from .inference.layers import plan_layers
from .inference.predictor import Predictor
from .inference.store import Store
from .jobs import CLOUD_TESTS, MapJob
from .messages import Message
from .models.card import Card
from .models.catalogue import choose
from .survey.destination import staged
from .survey.outputs import Survey
from .survey.summary import notices_of, write_summary

# Grid pixels in the area's bounding box, times dates: 400 whole Sentinel-2 tiles.
MOST_PIXELS = 50e9
_MOST_THREADS = 8  # by default; each holds a tile's worth of memory


def run_map(job: MapJob, emit: Emit) -> dict[str, Any]:
    def stage(message_id: str, start: float, end: float) -> Callable[[float], None]:
        return lambda done: emit(Progress(start + done * (end - start), Message(message_id)))

    images = []
    for number, image in enumerate(job.images):
        stage("opening", 0, 0.01)(number / len(job.images))
        images.append(open_image(image, job.resolution))
    scenes = gather(images)
    model, reason = choose(job.model, scenes)
    card = model.card
    grid = common_grid(scenes, card.resolution[0])
    area = read_area(job.area, grid, scenes[0].sheets[0].frame.crs)
    if (size := area.window.width * area.window.height * len(scenes)) > MOST_PIXELS:
        raise CoppiceError("too_large", size=round(size / 1e9), limit=round(MOST_PIXELS / 1e9))
    engine, detector = Engine(model, job.device), _cloud_detector(job)
    layers = plan_layers(scenes, card, job.green_up_years)
    threads = job.threads or min(os.cpu_count() or 1, _MOST_THREADS)

    with staged(Path(job.out), job.overwrite, emit) as folder, _cache(scenes, card, grid):
        series = Series(scenes, grid, card.bands, detector, stage("aligning", 0.01, 0.03))
        notices = [reason, *notices_of(series, card)]
        for notice in notices:
            emit(Notice(notice))
        predictor = Predictor(series, engine, card, layers, stage("aligning", 0.03, 0.04))

        store = Store(folder / "tiles", predictor.tiling, predictor)
        tiles = list(filter(area.touches, predictor.tiling.tiles(area.window)))
        with closing(in_order(store.fill, tiles, threads)) as filled:
            for number, _ in enumerate(filled, 1):
                stage("mapping", 0.04, 0.7)(number / len(tiles))

        blocks = [overlap(tile, area.window) for tile in tiles]
        survey = Survey(folder, grid, area, blocks, _min_pixels(job, card, grid), threads)
        entries = []
        for index, layer in enumerate(layers):
            start, end = (0.7 + 0.3 * done / len(layers) for done in (index, index + 1))
            on_progress = stage("writing", start, end)
            entries.append(survey.write(layer, partial(store.read, index), on_progress))
        if not any(entry["assessed_hectares"] for entry in entries):
            notices.append(Message("nothing_assessed"))
            emit(Notice(notices[-1]))
        on_progress(1)  # the last chance to cancel
        return write_summary(survey, entries, series, card, engine.name, notices)


def _cloud_detector(job: MapJob) -> Detector | None:
    if job.clouds == CLOUD_TESTS[0]:
        return None
    try:
        from .training.assistants.cloud_network import detect
    except ImportError as error:
        raise CoppiceError("needs_training_tier") from error
    return detect


def _cache(scenes: Sequence[Scene], card: Card, grid: Grid) -> rasterio.Env:
    paths = {band.path for scene in scenes for band in scene.sheets[0].bands.values()}
    finest = min(scene.resolution for scene in scenes)
    return cache_whole_rows(paths, card.window * grid.resolution / finest)


def _min_pixels(job: MapJob, card: Card, grid: Grid) -> int:
    if job.min_area is None:
        return card.min_pixels
    # Five 10 m pixels still make 0.05 ha where the projection shrinks them slightly.
    pixels = job.min_area / grid.hectares(1)
    return max(math.ceil(pixels - min(0.005 * pixels, 0.5)), 1)
