"""The first step of the map job: all that is settled, or refused, before anything is written."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from .change.periods import Calendar, LayerPlan, plan_layers
from .contract.card import Card
from .contract.errors import CoppiceError
from .contract.events import JobProgress
from .contract.jobs import CLOUD_TESTS, MapJob
from .contract.messages import Message
from .imagery.area import Area, read_area
from .imagery.clouds import Detector
from .imagery.grid import Grid, common_grid
from .imagery.read_order import ReadOrder
from .imagery.scenes import Scene, gather
from .imagery.selection import (
    MOST_SCENES,
    Candidate,
    choose_yearly,
    missing_years,
    parse_years,
    within_years,
)
from .imagery.sources import Query, open_image
from .io.datasets import absolute_path
from .models.alpha import choose_alpha
from .models.catalogue import choose
from .models.model import Model

# Grid pixels in the area's bounding box, times dates: 400 whole Sentinel-2 tiles.
MOST_PIXELS = 50e9


@dataclass(frozen=True)
class MapPlan:
    job: MapJob
    scenes: Sequence[Scene]  # the dates to map
    candidates: Sequence[Candidate]  # what they were chosen from, if the job asks for one a year
    model: Model
    alpha: float
    grid: Grid
    area: Area
    read_order: ReadOrder
    detector: Detector | None  # of cloud, beside the built-in test
    calendar: Calendar
    layers: Sequence[LayerPlan]
    min_pixels: int  # of a patch
    notices: Sequence[Message]  # what was chosen for the user, and why


def plan_map(job: MapJob, progress: JobProgress) -> MapPlan:
    """Opens the images, and chooses whatever the job leaves open."""
    if job.scheduler:
        job = _with_absolute_paths(job)
    scenes, candidates = _open_scenes(job, progress)
    progress.finish("choosing")
    model, model_notice = choose(job.model, scenes, job.classes)
    card = model.card
    alpha, alpha_notices = choose_alpha(job, card)
    grid, area = _grid_and_area(job, scenes, card)
    _check_size(area, len(scenes))
    calendar = Calendar.of(scenes, card, job.green_up_years)
    return MapPlan(
        job=job,
        scenes=scenes,
        candidates=candidates,
        model=model,
        alpha=alpha,
        grid=grid,
        area=area,
        read_order=ReadOrder.of(scenes, grid, card.window),
        detector=_cloud_detector(job),
        calendar=calendar,
        layers=plan_layers(calendar),
        min_pixels=_min_pixels(job, card, grid),
        notices=[model_notice, *alpha_notices, *_choice_notices(candidates)],
    )


def _with_absolute_paths(job: MapJob) -> MapJob:
    """For a cluster, whose workers have working folders of their own."""
    images = tuple(
        replace(image, source=absolute_path(image.source) or image.source) for image in job.images
    )
    return replace(job, images=images, out=str(Path(job.out).absolute()))


def _open_scenes(job: MapJob, progress: JobProgress) -> tuple[list[Scene], list[Candidate]]:
    """The dates to map, and all that they were chosen from, if the job asks for one a year."""
    query = Query(job.area)
    if job.years is not None:
        years = parse_years(job.years)
        query = Query(job.area, start=f"{years[0]:04}-01-01", end=f"{years[-1]:04}-12-31")

    on_opening = progress.of("opening")
    images = []
    for number, image in enumerate(job.images):
        on_opening(number / len(job.images))
        images.append(open_image(image, job.resolution, query))
    on_opening(1)
    if job.years is None:
        return gather(images), []

    scenes = within_years(gather(images, MOST_SCENES), job.years)
    model, _ = choose(job.model, scenes, job.classes)
    grid, area = _grid_and_area(job, scenes, model.card)
    candidates = choose_yearly(scenes, grid, area, progress.of("choosing"))
    chosen = [candidate.scene for candidate in candidates if candidate.chosen]
    if not chosen:
        raise CoppiceError("no_clear_scenes", years=job.years)
    return chosen, candidates


def _choice_notices(candidates: Sequence[Candidate]) -> list[Message]:
    if not candidates:
        return []
    dates = ", ".join(str(candidate.scene.date) for candidate in candidates if candidate.chosen)
    notices = [Message("chose_dates", {"count": len(candidates), "dates": dates})]
    if missing := missing_years(candidates):
        notices.append(Message("years_left_out", {"years": ", ".join(map(str, missing))}))
    return notices


def _grid_and_area(job: MapJob, scenes: Sequence[Scene], card: Card) -> tuple[Grid, Area]:
    grid = common_grid(scenes, card.resolution[0])
    imagery_crs = scenes[0].sheets[0].frame.crs
    return grid, read_area(job.area, grid, imagery_crs)


def _check_size(area: Area, dates: int) -> None:
    pixels = area.window.width * area.window.height * dates
    if pixels > MOST_PIXELS:
        raise CoppiceError("too_large", size=round(pixels / 1e9), limit=round(MOST_PIXELS / 1e9))


def _cloud_detector(job: MapJob) -> Detector | None:
    """OmniCloudMask needs torch, so imagery is handed it as a plain function."""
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
    pixels = job.min_area / grid.hectares(1)
    # Five 10 m pixels still make 0.05 ha where the projection shrinks them slightly.
    tolerance = min(0.005 * pixels, 0.5)
    return max(math.ceil(pixels - tolerance), 1)
