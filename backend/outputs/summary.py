"""`summary.json`: the hectares, and all that was assumed in reaching them."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..change.periods import MOST_DATE_BY_DATE, Calendar
from ..change.seasons import Season
from ..contract.card import Card
from ..contract.codec import encode
from ..contract.jobs import AUTO, Image, MapJob
from ..contract.messages import Message, redact
from ..contract.results.summary import (
    FORMAT,
    SUMMARY,
    Accounts,
    Layer,
    MappedImage,
    SceneChoice,
    SeriesFiles,
    StoredNotice,
    Summary,
)
from ..imagery.registration import correction
from ..imagery.series import Date, Series
from ..io.datasets import absolute_path
from ..models.catalogue import bundled, is_too_coarse
from .layers import PATCHES

_MOST_NAMED = 3


def summarise(
    job: MapJob,
    series: Series,
    card: Card,
    layers: Sequence[Layer],
    *,
    timeline: SeriesFiles | None,
    account: Accounts | None,
    seasons: Sequence[Season],
    min_pixels: int,
    alpha: float,
    engines: Sequence[str],
    notices: Sequence[Message],
) -> Summary:
    """The record of a finished map, rounded as it is stored."""
    grid = series.grid
    images = tuple(map(_mapped_image, series.dates, seasons))
    is_by_period = job.years or len(images) > sum(not layer.is_change for layer in layers)
    return Summary(
        format=FORMAT,
        layers=tuple(layers),
        patches=PATCHES,
        area_hectares=round(layers[0].assessed_hectares + layers[0].not_assessed_hectares, 8),
        min_area_hectares=round(grid.hectares(min_pixels), 8),
        resolution=round(grid.resolution, 4),
        pixel_area=grid.pixel_area,
        images=images,
        model=card,
        engine="; ".join(engines),
        alpha=alpha,
        series=timeline,
        choice=tuple(map(_scene_choice, images)) if is_by_period else None,
        job=_repeatable(job),
        notices=tuple(map(StoredNotice.of, notices)),
        account=account,
    )


def write_summary(summary: Summary, folder: Path) -> None:
    text = json.dumps(encode(summary), indent=2)
    (folder / SUMMARY).write_text(text + "\n", "utf-8")


def imagery_notices(series: Series, card: Card) -> list[Message]:
    """What was assumed or corrected in reading the imagery."""
    resolution = series.grid.resolution
    notices = [notice for date in series.dates for notice in _date_notices(date, resolution)]
    if len(series.dates) > MOST_DATE_BY_DATE:
        notices = _folded(notices)
    scenes = [date.reader.scene for date in series.dates]
    if len(scenes) > 1 and not all(scene.date for scene in scenes):
        notices.append(Message("undated", {"names": ", ".join(scene.name for scene in scenes)}))
    if is_too_coarse(card, resolution):
        sizes = {"resolution": round(resolution, 1), "coarsest": card.resolution[1]}
        notices.append(Message("too_coarse", {"model": card.name, **sizes}))
    return notices


def _folded(notices: Sequence[Message]) -> list[Message]:
    """A long series gives the first notice of each kind, and counts the rest."""
    by_id: dict[str, list[Message]] = {}
    for notice in notices:
        by_id.setdefault(notice.id, []).append(notice)
    folded = []
    for first, *rest in by_id.values():
        folded.append(first)
        if rest:
            names = ", ".join(str(notice.args.get("name")) for notice in rest[:_MOST_NAMED])
            more = "…" if len(rest) > _MOST_NAMED else ""
            folded.append(Message("likewise", {"count": len(rest), "names": names + more}))
    return folded


def result_notices(layers: Sequence[Layer], calendar: Calendar) -> list[Message]:
    """Why ground was not assessed, where the map alone would not say."""
    notices = []
    if bare := [layer for layer in layers if layer.out_of_leaf_hectares and not layer.is_change]:
        dates = ", ".join(layer.dates[0] for layer in bare)
        hectares = max(layer.out_of_leaf_hectares for layer in bare)
        notices.append(
            Message(
                "out_of_leaf" if calendar.is_date_by_date else "out_of_leaf_period",
                {"dates": dates, "hectares": hectares},
            )
        )
    if not any(layer.assessed_hectares for layer in layers):
        notices.append(Message("nothing_assessed"))
    return notices


def _date_notices(date: Date, resolution: float) -> list[Message]:
    scene = date.reader.scene
    notices = list(scene.sheets[0].notices)
    if len(scene.sheets) > 1:
        notices.append(Message("mosaicked", {"name": scene.name, "count": len(scene.sheets)}))
    if date.shift and any(correction(date.shift)):
        pixels = math.hypot(*date.shift)
        distance = {"pixels": round(pixels, 1), "metres": round(pixels * resolution, 1)}
        notices.append(Message("aligned", {"name": scene.name, **distance}))
    return notices


def _mapped_image(date: Date, season: Season) -> MappedImage:
    scene = date.reader.scene
    return MappedImage(
        name=scene.name,
        date=scene.date,
        bands=scene.sheets[0].band_list,
        shift_pixels=tuple(round(value, 2) for value in date.shift) if date.shift else None,
        haze=round(date.haze, 4),
        sources=tuple(redact(sheet.source) for sheet in scene.sheets),
        clear=round(date.clear, 3),
        matched=date.is_matched,
        out_of_leaf=season.has_bare_woods,
    )


def _scene_choice(image: MappedImage) -> SceneChoice:
    return SceneChoice(image.name, image.date, image.clear or 0.0, bool(image.clear))


def _repeatable(job: MapJob) -> MapJob:
    """Enough to repeat the run from any folder, short of the passwords."""
    is_bundled = job.model in (AUTO, *bundled())
    return replace(
        job,
        images=tuple(map(_stored_image, job.images)),
        model=job.model if is_bundled else _stored_source(job.model),
        area=job.area and _stored_source(job.area),
        out=_stored_source(job.out),
    )


def _stored_image(image: Image) -> Image:
    name = image.name and redact(image.name)
    return replace(image, source=_stored_source(image.source), name=name)


def _stored_source(source: str) -> str:
    return absolute_path(source) or redact(source)
