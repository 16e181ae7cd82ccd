"""`summary.json`: the hectares, and all that was assumed in reaching them."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ..contract.card import Card
from ..contract.jobs import AUTO, MapJob
from ..contract.messages import Message, redact
from ..imagery.registration import correction
from ..imagery.selection import Candidate, missing_years
from ..imagery.series import Date, Series
from ..io.staging import SUMMARY
from ..models.catalogue import bundled, is_too_coarse
from .layers import PATCHES, LayerWriter

FORMAT = 1


def notices_of(series: Series, card: Card) -> list[Message]:
    notices: list[Message] = []
    for date in series.dates:
        scene = date.reader.scene
        notices += scene.sheets[0].notices
        if len(scene.sheets) > 1:
            notices.append(Message("mosaicked", {"name": scene.name, "count": len(scene.sheets)}))
        if date.shift and any(correction(date.shift)):
            pixels = math.hypot(*date.shift)
            shift = {
                "pixels": round(pixels, 1),
                "metres": round(pixels * series.grid.resolution, 1),
            }
            notices.append(Message("aligned", {"name": scene.name, **shift}))
    scenes = [date.reader.scene for date in series.dates]
    if len(scenes) > 1 and not all(scene.date for scene in scenes):
        notices.append(Message("undated", {"names": ", ".join(scene.name for scene in scenes)}))
    if is_too_coarse(card, series.grid.resolution):
        sizes = {"resolution": round(series.grid.resolution, 1), "coarsest": card.resolution[1]}
        notices.append(Message("too_coarse", {"model": card.name, **sizes}))
    return notices


def notices_of_choice(candidates: Sequence[Candidate], job: MapJob) -> list[Message]:
    if job.years is None:
        return []
    dates = ", ".join(str(candidate.scene.date) for candidate in candidates if candidate.chosen)
    notices = [Message("chose_dates", {"count": len(candidates), "dates": dates})]
    if missing := missing_years(candidates):
        notices.append(Message("years_left_out", {"years": ", ".join(map(str, missing))}))
    return notices


def write_summary(
    survey: LayerWriter,
    layers: Sequence[dict[str, Any]],
    series: Series,
    card: Card,
    notices: Sequence[Message],
    more: dict[str, Any],
) -> dict[str, Any]:
    summary = {
        "format": FORMAT,
        "layers": layers,
        "patches": PATCHES,
        "area_hectares": round(
            layers[0]["assessed_hectares"] + layers[0]["not_assessed_hectares"], 8
        ),
        "min_area_hectares": round(survey.grid.hectares(survey.min_pixels), 8),
        "resolution": round(survey.grid.resolution, 4),
        "pixel_area": survey.grid.pixel_area,
        "images": [_describe(date) for date in series.dates],
        "model": asdict(card),
        **more,
        "notices": [{**asdict(notice), "text": str(notice)} for notice in notices],
    }
    (survey.folder / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", "utf-8")
    return summary


def describe_choice(candidates: Sequence[Candidate]) -> list[dict[str, Any]]:
    return [
        {"name": c.scene.name, "date": c.scene.date, "clear": round(c.clear, 3), "chosen": c.chosen}
        for c in candidates
    ]


def describe_job(job: MapJob) -> dict[str, Any]:
    """Enough to repeat the run from any folder, short of the passwords."""

    def shown(source: str) -> str:
        return absolute(source) or redact(source)

    images = tuple(
        replace(i, source=shown(i.source), name=i.name and redact(i.name)) for i in job.images
    )
    model = job.model if job.model in (AUTO, *bundled()) else shown(job.model)
    area = job.area and shown(job.area)
    settings = asdict(replace(job, images=images, model=model, area=area, out=shown(job.out)))
    del settings["language"], settings["decimal_mark"]  # a result is the same in every language
    return settings


def absolute(source: str) -> str | None:
    """None for what is not a file or a folder."""
    return str(Path(source).absolute()) if os.path.exists(source) else None  # noqa: PTH110 (Path's raises on a long URL)


def _describe(date: Date) -> dict[str, Any]:
    scene = date.reader.scene
    return {
        "name": scene.name,
        "date": scene.date,
        "bands": scene.sheets[0].band_list,
        "shift_pixels": date.shift and [round(value, 2) for value in date.shift],
        "haze": round(date.haze, 4),
        "sources": [redact(sheet.source) for sheet in scene.sheets],
    }
