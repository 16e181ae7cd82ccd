"""The map job, from images to a folder of results."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from .errors import CoppiceError
from .events import Emit, Notice, Progress
from .imagery.area import read_area
from .imagery.clouds import Detector
from .imagery.datasets import cache_whole_rows
from .imagery.grid import common_grid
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
from .messages import Message, redact
from .models.card import Card
from .models.catalogue import choose, is_too_coarse
from .survey.destination import SUMMARY, staged
from .survey.outputs import PATCHES, Survey

SUMMARY_FORMAT = 1
# Grid pixels in the area's bounding box, times dates: 400 whole Sentinel-2 tiles.
MOST_PIXELS = 50e9


def run_map(job: MapJob, emit: Emit) -> dict[str, Any]:
    def stage(message_id: str, start: float, end: float) -> Callable[[float], None]:
        return lambda done: emit(Progress(start + done * (end - start), Message(message_id)))

    _check_settings(job)
    images = []
    for image in job.images:
        stage("opening", 0, 0.01)(len(images) / len(job.images))
        images.append(open_image(image, job.resolution))
    scenes = gather(images)
    model, reason = choose(job.model, scenes)
    card = model.card
    grid = common_grid(scenes, card.resolution[0])
    area = read_area(job.area, grid)
    if (size := area.window.width * area.window.height * len(scenes)) > MOST_PIXELS:
        raise CoppiceError("too_large", size=round(size / 1e9), limit=round(MOST_PIXELS / 1e9))
    # A patch of exactly the minimum on the map is not lost to the projection's slight scale error.
    wanted_pixels = card.min_pixels if job.min_area is None else job.min_area / grid.hectares(1)
    min_pixels = max(math.ceil(wanted_pixels * 0.995 if job.min_area else wanted_pixels), 1)
    threads = job.threads or min(os.cpu_count() or 1, 8)
    engine = Engine(model, job.device)
    layers = plan_layers(scenes, card, job.green_up_years)
    files = {band.path for scene in scenes for band in scene.sheets[0].bands.values()}

    with (
        staged(Path(job.out), job.overwrite, emit) as folder,
        cache_whole_rows(
            files, card.window * grid.resolution / min(scene.resolution for scene in scenes)
        ),
    ):
        series = Series(
            scenes, grid, card.bands, _cloud_detector(job), stage("aligning", 0.01, 0.03)
        )
        notices = [reason, *_notices(scenes, card, grid.resolution), *series.notices]
        for notice in notices:
            emit(Notice(notice))
        predictor = Predictor(series, engine, card, layers, stage("aligning", 0.03, 0.04))

        (folder / "tiles").mkdir()
        store = Store(folder / "tiles", predictor.tiling, predictor)
        tiles = list(filter(area.touches, predictor.tiling.tiles(area.window)))
        with closing(in_order(store.fill, tiles, threads)) as filled:
            for number, _ in enumerate(filled, 1):
                stage("mapping", 0.04, 0.7)(number / len(tiles))

        blocks = [overlap(tile, area.window) for tile in tiles]
        survey = Survey(folder, grid, area, blocks, min_pixels, threads)
        entries = []
        for index, layer in enumerate(layers):
            start, end = (0.7 + 0.3 * done / len(layers) for done in (index, index + 1))
            entries.append(
                survey.write(layer, partial(store.read, index), stage("writing", start, end))
            )

        summary = {
            "format": SUMMARY_FORMAT,
            "layers": entries,
            "patches": PATCHES,
            "area_hectares": round(
                entries[0]["assessed_hectares"] + entries[0]["not_assessed_hectares"], 8
            ),
            "min_area_hectares": round(grid.hectares(min_pixels), 8),
            "resolution": round(grid.resolution, 4),
            "images": [_describe(scene, shift) for scene, shift in zip(scenes, series.shifts)],
            "model": asdict(card),
            "engine": engine.name,
            "notices": [{**asdict(notice), "text": str(notice)} for notice in notices],
        }
        (folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
        stage("writing", 1, 1)(1)
    return summary


def _check_settings(job: MapJob) -> None:
    if not job.images:
        raise CoppiceError("no_images")
    for name, least in (
        ("resolution", 1e-4),
        ("min_area", 0),
        ("green_up_years", 0),
        ("threads", 1),
    ):
        value = getattr(job, name)
        if value is not None and not least <= value < 1e6:
            raise CoppiceError(
                "bad_setting", name=name.replace("_", " "), value=str(value), least=least
            )


def _cloud_detector(job: MapJob) -> Detector | None:
    if job.clouds == CLOUD_TESTS[0]:
        return None
    try:
        from .training.cloud_network import detect
    except ImportError as error:
        raise CoppiceError("needs_training_tier") from error
    return detect


def _notices(scenes: Sequence[Scene], card: Card, resolution: float) -> list[Message]:
    notices = [notice for scene in scenes for notice in scene.sheets[0].notices]
    for scene in scenes:
        if len(scene.sheets) > 1:
            notices.append(Message("mosaicked", {"name": scene.name, "count": len(scene.sheets)}))
    if len(scenes) > 1 and not all(scene.date for scene in scenes):
        notices.append(Message("undated", {"names": ", ".join(scene.name for scene in scenes)}))
    if is_too_coarse(card, resolution):
        about = {
            "model": card.name,
            "resolution": round(resolution, 1),
            "coarsest": card.resolution[1],
        }
        notices.append(Message("too_coarse", about))
    return notices


def _describe(scene: Scene, shift: tuple[float, float] | None) -> dict[str, Any]:
    return {
        "name": scene.name,
        "date": scene.date,
        "bands": scene.sheets[0].band_list,
        "shift_pixels": shift and [round(value, 2) for value in shift],
        "sources": [redact(sheet.source) for sheet in scene.sheets],
    }
