"""The inspect job: what each image holds, and which model would map them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from affine import Affine
from rasterio.windows import Window

from .contract.card import Card
from .contract.errors import CoppiceError
from .contract.events import Emit, Progress
from .contract.jobs import AUTO, FeaturesJob, InspectJob
from .contract.messages import Message, redact
from .imagery.frames import reproject
from .imagery.grid import common_grid
from .imagery.scenes import Scene, gather
from .imagery.selection import MOST_SCENES
from .imagery.series import Series
from .imagery.sources import open_image
from .inference.engines.engine import Engine
from .inference.tiles import Tiling
from .io.datasets import file_name
from .io.staging import staged_file
from .models.catalogue import bundled, choose, glance_at

# MERGED The features job: what a model sees in one tile, as a raster to look at.

_MOST_MAPS = 64


def run_features(job: FeaturesJob, emit: Emit) -> dict[str, Any]:
    emit(Progress(0, Message("reading_features")))
    scenes = gather([open_image(job.images[0], job.resolution)])[:1]
    if job.model != AUTO and (theirs := glance_at(job.model)).classes:
        raise CoppiceError("no_features", name=theirs.card.name)
    model, _ = choose(job.model, scenes)
    grid = common_grid(scenes, model.card.resolution[0])
    column, row = grid.width / 2, grid.height / 2
    if job.centre:
        centre = reproject(np.array([job.centre]), scenes[0].sheets[0].frame.crs, grid.crs)[0]
        column, row = ~grid.transform @ centre
    tiling = Tiling.of(grid.window, model.card)
    tiles = tiling.tiles(Window(int(column // 1), int(row // 1), 1, 1))
    if not tiles:
        raise CoppiceError("view_off_image", name=scenes[0].name)

    context = tiling.context(tiles[0])
    (pixels,) = Series(scenes, grid, model.card.bands).read(context)
    features = Engine(model).encode(pixels.as_input(model.card.bands)).features
    if features is None or features.shape[1] < 3:
        raise CoppiceError("no_features", name=model.card.name)
    cell = context.width // features.shape[3]
    left = top = model.card.margin // cell
    height, width = -(-tiles[0].height // cell), -(-tiles[0].width // cell)
    maps = features[0, :, top : top + height, left : left + width].reshape(features.shape[1], -1)

    centred = maps - maps.mean(1, keepdims=True)
    components = np.linalg.eigh(centred @ centred.T)[1][:, :-4:-1].T @ centred
    liveliest = np.sort(np.argsort(-maps.std(1))[:_MOST_MAPS])
    bands = np.vstack([components, maps[liveliest]])
    low, high = np.quantile(bands, (0.02, 0.98), axis=1, keepdims=True)
    scaled = (255 * np.clip((bands - low) / (high - low + 1e-9), 0, 1)).astype(np.uint8)

    corner = Affine.translation(tiles[0].col_off, tiles[0].row_off) @ Affine.scale(cell)
    place = {"crs": grid.crs, "transform": grid.transform @ corner, "photometric": "rgb"}
    with (
        staged_file(Path(job.out), overwrite=False) as draft,
        rasterio.open(
            draft, "w", "GTiff", width, height, len(scaled), dtype="uint8", **place
        ) as file,
    ):
        file.write(scaled.reshape(-1, height, width))
        file.descriptions = [f"component {n}" for n in (1, 2, 3)] + [
            f"feature {n}" for n in liveliest
        ]
    return {"path": job.out}


# MERGED The inspect job: what each image holds, and which model would map them.


def run_inspect(job: InspectJob, emit: Emit) -> dict[str, Any]:
    entries: list[dict[str, Any]] = []
    images = []
    for image in job.images:
        emit(Progress(len(entries) / len(job.images), Message("opening")))
        entry: dict[str, Any] = dict.fromkeys(("date", "bands", "resolution", "problem"))
        try:
            images.append(sheets := open_image(image, job.resolution))
            dates = {sheet.date for sheet in sheets}
            entry["date"] = dates.pop() if len(dates) == 1 else None
            entry.update(bands=sheets[0].band_list, resolution=sheets[0].frame.resolution)
        except CoppiceError as error:
            entry["problem"] = asdict(error.message)
        entries.append({"name": redact(image.name or file_name(image.source)), **entry})

    result: dict[str, Any] = dict.fromkeys(("model", "classes", "reason", "grid", "problem"))
    try:
        if job.model != AUTO:
            model = glance_at(job.model, job.classes)
            result["model"] = asdict(model.card)
            if model.classes:
                result["classes"] = {"names": model.classes, "chosen": model.chosen}
        if images:
            scenes = gather(images, MOST_SCENES)
            model, reason = choose(job.model, scenes, job.classes)
            result.update(model=asdict(model.card), reason=asdict(reason))
            with suppress(CoppiceError):  # the map may leave out the scenes that don't overlap
                result["grid"] = _describe_grid(scenes, model.card)
    except CoppiceError as error:
        result["problem"] = asdict(error.message)
    return {"images": entries, "models": [asdict(m.card) for m in bundled().values()], **result}


def _describe_grid(scenes: Sequence[Scene], card: Card) -> dict[str, Any]:
    grid = common_grid(scenes, card.resolution[0])
    return {
        "crs": grid.crs.to_wkt() if grid.crs else None,
        "bounds": [*grid.transform @ (0, grid.height), *grid.transform @ (grid.width, 0)],
        "step": grid.transform.a,
        "resolution": grid.resolution,
        "dates": len(scenes),
    }
