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
from .imagery.sources import Query, open_image
from .io.datasets import absolute_path
from .io.dates import parse_years
from .models.alpha import choose_alpha
from .models.catalogue import choose
from .models.model import Model

# Grid pixels in the area's bounding box, times dates: 400 whole Sentinel-2 tiles.
MOST_PIXELS = 50e9


@dataclass(frozen=True)
class MapPlan:
    job: MapJob
    scenes: Sequence[Scene]  # the dates to map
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
    scenes = _open_scenes(job, progress)
    model, model_notice = choose(job.model, scenes, job.classes)
    card = model.card
    alpha, alpha_notices = choose_alpha(job, card)
    grid, area = _grid_and_area(job, scenes, card)
    _check_size(area, len(scenes))
    calendar = Calendar.of(scenes, card, job)
    return MapPlan(
        job=job,
        scenes=scenes,
        model=model,
        alpha=alpha,
        grid=grid,
        area=area,
        read_order=ReadOrder.of(scenes, grid, card.window),
        detector=_cloud_detector(job),
        calendar=calendar,
        layers=plan_layers(calendar),
        min_pixels=_min_pixels(job, card, grid),
        notices=[model_notice, *alpha_notices, *_period_notices(calendar)],
    )


def _with_absolute_paths(job: MapJob) -> MapJob:
    """For a cluster, whose workers have working folders of their own."""
    images = tuple(
        replace(image, source=absolute_path(image.source) or image.source) for image in job.images
    )
    return replace(job, images=images, out=str(Path(job.out).absolute()))


def _open_scenes(job: MapJob, progress: JobProgress) -> list[Scene]:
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
    scenes = gather(images)
    return scenes if job.years is None else _within_years(scenes, job.years)


def _within_years(scenes: Sequence[Scene], years: str) -> list[Scene]:
    span = parse_years(years)
    for scene in scenes:
        if not scene.date:
            raise CoppiceError("years_need_dates", name=scene.name)
    if inside := [scene for scene in scenes if int(str(scene.date)[:4]) in span]:
        return inside
    raise CoppiceError("no_scenes_in_years", years=years)


def _period_notices(calendar: Calendar) -> list[Message]:
    if calendar.is_date_by_date:
        return []
    counts = {"scenes": len(calendar.dates), "periods": len(calendar.ends) - 1}
    return [Message("reported_by_period", counts)]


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
