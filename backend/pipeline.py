"""The map job, from images to a folder of results."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from .change.periods import Calendar, plan_layers
from .change.predictor import EngineReport, Predictor
from .contract.card import Card
from .contract.errors import CoppiceError
from .contract.events import Emit, JobProgress, Notice
from .contract.jobs import CLOUD_TESTS, MapJob
from .contract.messages import Message
from .imagery.area import Area, read_area
from .imagery.clouds import Detector
from .imagery.grid import Grid, common_grid
from .imagery.scenes import Scene, gather
from .imagery.selection import MOST_SCENES, Candidate, choose_yearly, within_years
from .imagery.series import Series
from .imagery.sources import open_image
from .imagery.sweep import Sweep
from .inference.resume import local_files, tidying_tiles, tile_folder
from .inference.store import Store
from .inference.workers import Schedule, Workers, on_threads
from .io.staging import staged
from .models.alpha import choose_alpha
from .models.catalogue import choose
from .outputs.layers import LayerWriter
from .outputs.summary import (
    absolute,
    describe_choice,
    describe_job,
    notices_of,
    notices_of_choice,
    write_summary,
)
from .outputs.timeline import write_timeline

# Grid pixels in the area's bounding box, times dates: 400 whole Sentinel-2 tiles.
MOST_PIXELS = 50e9
_MOST_THREADS = 8  # by default; each holds a tile's worth of memory


def run_map(job: MapJob, emit: Emit) -> dict[str, Any]:
    meter = JobProgress(
        emit, opening=0.005, choosing=0.005, aligning=0.03, mapping=0.8, writing=0.16
    )
    if job.scheduler:  # whose workers have working folders of their own
        images = tuple(replace(i, source=absolute(i.source) or i.source) for i in job.images)
        job = replace(job, images=images, out=str(Path(job.out).absolute()))
    scenes, candidates = open_scenes(job, meter.of("opening"), meter.of("choosing"))
    meter.finish("choosing")
    model, reason = choose(job.model, scenes, job.classes)
    card, out = model.card, Path(job.out)
    alpha, on_alpha = choose_alpha(job, card)
    grid, area = ground(job, scenes, card)
    if (size := area.window.width * area.window.height * len(scenes)) > MOST_PIXELS:
        raise CoppiceError("too_large", size=round(size / 1e9), limit=round(MOST_PIXELS / 1e9))
    detector, calendar = _cloud_detector(job), Calendar.of(scenes, card, job.green_up_years)
    layers, labels, least = plan_layers(calendar), calendar.labels, _min_pixels(job, card, grid)
    sweep = Sweep.of(scenes, grid, card.window)
    notices: list[Message] = []

    def tell(*messages: Message) -> None:
        for message in messages:
            if message not in notices:
                notices.append(message)
                emit(Notice(message))

    with tidying_tiles(out), staged(out, job.overwrite, emit) as folder, sweep.cache():
        series = Series(scenes, grid, card.bands, detector, meter.of("aligning"))
        meter.finish("aligning")
        tell(reason, *on_alpha, *notices_of_choice(candidates, job), *notices_of(series, card))
        predictor = Predictor(series, model, job.device, calendar, layers, alpha)
        with _workers(job, predictor, meter.repeat) as workers:
            tiles = tile_folder(out, predictor, _names(workers.engines()))
            store = Store(tiles, predictor.tiling, predictor.planes, workers.predict)
            with closing(Schedule(store, area, sweep, workers, meter.of("mapping"))) as work:
                if done := sum(map(store.has, work.tiles)):
                    emit(Notice(Message("resumed", {"percent": 100 * done // len(work.tiles)})))
                survey = LayerWriter(folder, grid, area, work.blocks, least, work.in_order, labels)
                entries = survey.write(layers, store.read, meter.of("writing"))
            engines = workers.engines()
        tell(*(notice for engine in engines for notice in engine.notices))
        if not any(entry["assessed_hectares"] for entry in entries):
            tell(Message("nothing_assessed"))
        timeline = None
        if len(scenes) > 2:
            timeline = write_timeline(survey, entries, calendar, meter.of("writing"))
        meter.of("writing")(1)  # the last chance to cancel
        more = {
            "engine": "; ".join(_names(engines)),
            "alpha": alpha,
            "series": timeline,
            "choice": describe_choice(candidates) or None,
            "job": describe_job(job),
        }
        return write_summary(survey, entries, series, card, notices, more)


def _workers(
    job: MapJob, predictor: Predictor, on_wait: Callable[[], None]
) -> AbstractContextManager[Workers]:
    if not job.scheduler:
        return on_threads(
            predictor, job.threads or min(os.cpu_count() or 1, _MOST_THREADS), on_wait
        )
    try:
        from .inference.cluster import on_cluster
    except ImportError as error:
        raise CoppiceError("needs_cluster_extra") from error
    paths = [job.out, *map(str, local_files(predictor.series))]
    return on_cluster(job.scheduler, predictor, paths, on_wait)


def _names(engines: Sequence[EngineReport]) -> list[str]:
    return sorted({engine.name for engine in engines})


def open_scenes(
    job: MapJob, on_opening: Callable[[float], None], on_choosing: Callable[[float], None]
) -> tuple[list[Scene], list[Candidate]]:
    """The dates to map, and all that they were chosen from, if the job asks for one a year."""
    images = []
    for number, image in enumerate(job.images):
        on_opening(number / len(job.images))
        images.append(open_image(image, job.resolution))
    on_opening(1)
    if job.years is None:
        return gather(images), []
    scenes = within_years(gather(images, MOST_SCENES), job.years)
    model, _ = choose(job.model, scenes, job.classes)
    candidates = choose_yearly(scenes, *ground(job, scenes, model.card), on_choosing)
    if chosen := [candidate.scene for candidate in candidates if candidate.chosen]:
        return chosen, candidates
    raise CoppiceError("no_clear_scenes", years=job.years)


def ground(job: MapJob, scenes: Sequence[Scene], card: Card) -> tuple[Grid, Area]:
    grid = common_grid(scenes, card.resolution[0])
    return grid, read_area(job.area, grid, scenes[0].sheets[0].frame.crs)


def _cloud_detector(job: MapJob) -> Detector | None:
    if job.clouds == CLOUD_TESTS[0]:
        return None
    try:
        from .training.assistants.cloud_network import detect
    except ImportError as error:
        raise CoppiceError("needs_training_tier") from error
    return detect


def _min_pixels(job: MapJob, card: Card, grid: Grid) -> int:
    if job.min_area is None:
        return card.min_pixels
    # Five 10 m pixels still make 0.05 ha where the projection shrinks them slightly.
    pixels = job.min_area / grid.hectares(1)
    return max(math.ceil(pixels - min(0.005 * pixels, 0.5)), 1)
