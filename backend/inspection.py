"""The jobs that look at imagery without mapping it.

Inspect says what each image holds, and which model would map them. Features shows what a model
sees in one tile.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.windows import Window

from .arrays import Array
from .contract.card import Card
from .contract.errors import CoppiceError
from .contract.events import Emit, Progress
from .contract.jobs import AUTO, FeaturesJob, InspectJob
from .contract.messages import Message, redact
from .contract.results.inspection import (
    FeatureMaps,
    InspectedImage,
    Inspection,
    MapGrid,
    ModelClasses,
)
from .imagery.frames import reproject
from .imagery.grid import Grid, common_grid
from .imagery.scenes import Scene, Sheet, gather
from .imagery.series import Series
from .imagery.sources import open_image
from .inference.engines.engine import Engine
from .inference.tiles import Tiling
from .io.datasets import file_name
from .io.staging import staged_file
from .models.catalogue import bundled, choose, named_for_card

_COMPONENTS = 3  # shown as red, green and blue
_MOST_FEATURE_MAPS = 64


def run_inspect(job: InspectJob, emit: Emit) -> Inspection:
    """A problem is part of the result, so that the user sees it beside all that is known."""
    described, opened = [], []
    for number, image in enumerate(job.images):
        emit(Progress(number / len(job.images), Message("opening")))
        name = redact(image.name or file_name(image.source))
        try:
            sheets = open_image(image, job.resolution)
        except CoppiceError as error:
            described.append(InspectedImage(name, problem=error.message))
        else:
            described.append(_describe_image(name, sheets))
            opened.append(sheets)

    result = Inspection(tuple(described), tuple(model.card for model in bundled().values()))
    try:
        if job.model != AUTO:
            model = named_for_card(job.model, job.classes)
            classes = ModelClasses(model.classes, model.chosen) if model.classes else None
            result = replace(result, model=model.card, classes=classes)
        if opened:
            scenes = gather(opened)
            model, reason = choose(job.model, scenes, job.classes)
            grid = _describe_grid(scenes, model.card)
            result = replace(result, model=model.card, reason=reason, grid=grid)
    except CoppiceError as error:
        return replace(result, problem=error.message)
    return result


def run_features(job: FeaturesJob, emit: Emit) -> FeatureMaps:
    """Writes the model's feature maps for the tile at `job.centre`, as a raster to look at."""
    emit(Progress(0, Message("reading_features")))
    scene = gather([open_image(job.images[0], job.resolution)])[0]
    if job.model != AUTO:
        asked_for = named_for_card(job.model)
        if asked_for.classes:  # a Deepness model, which gives out only its classes
            raise CoppiceError("no_features", name=asked_for.card.name)
    model, _ = choose(job.model, [scene])
    card = model.card
    grid = common_grid([scene], card.resolution[0])
    tiling = Tiling.of(grid.window, card)
    tile = _tile_at(job.centre, scene, grid, tiling)

    context = tiling.context(tile)
    (pixels,) = Series([scene], grid, card.bands, levelled=card.levelled).read(context)
    features = Engine(model).encode(pixels.as_input(card.bands)).features
    if features is None or features.shape[1] < _COMPONENTS:
        raise CoppiceError("no_features", name=card.name)

    stride = context.width // features.shape[3]  # pixels to one cell of a feature map
    margin = card.margin // stride
    height, width = math.ceil(tile.height / stride), math.ceil(tile.width / stride)
    bands, names = _display_bands(features[0, :, margin : margin + height, margin : margin + width])
    to_grid = Affine.translation(tile.col_off, tile.row_off) @ Affine.scale(stride)
    place = {"crs": grid.crs, "transform": grid.transform @ to_grid}
    size = {"width": width, "height": height, "count": len(bands)}
    with (
        staged_file(Path(job.out), overwrite=False) as draft,
        rasterio.open(
            draft, "w", "GTiff", dtype="uint8", photometric="rgb", **size, **place
        ) as file,
    ):
        file.write(bands)
        file.descriptions = names
    return FeatureMaps(job.out)


def _describe_image(name: str, sheets: Sequence[Sheet]) -> InspectedImage:
    dates = {sheet.date for sheet in sheets}
    date = dates.pop() if len(dates) == 1 else None
    return InspectedImage(name, date, sheets[0].band_list, sheets[0].frame.resolution)


def _describe_grid(scenes: Sequence[Scene], card: Card) -> MapGrid | None:
    try:
        grid = common_grid(scenes, card.resolution[0])
    except CoppiceError:  # not a problem yet: the map may leave out the scenes that don't overlap
        return None
    west, south = grid.transform @ (0, grid.height)
    east, north = grid.transform @ (grid.width, 0)
    return MapGrid(
        crs=grid.crs.to_wkt() if grid.crs else None,
        bounds=(west, south, east, north),
        step=grid.transform.a,
        resolution=grid.resolution,
        dates=len(scenes),
    )


def _tile_at(centre: Sequence[float] | None, scene: Scene, grid: Grid, tiling: Tiling) -> Window:
    """`centre` is in the scene's own coordinates. None is the middle of the grid."""
    column, row = grid.width / 2, grid.height / 2
    if centre:
        (point,) = reproject(np.array([centre]), scene.sheets[0].frame.crs, grid.crs)
        column, row = ~grid.transform @ point
    tiles = tiling.tiles(Window(math.floor(column), math.floor(row), 1, 1))
    if not tiles:
        raise CoppiceError("view_off_image", name=scene.name)
    return tiles[0]


def _display_bands(features: Array) -> tuple[Array, list[str]]:
    """The principal components, then the maps that vary most, in 8 bits and with their names."""
    maps = features.reshape(len(features), -1)
    centred = maps - maps.mean(1, keepdims=True)
    _, axes = np.linalg.eigh(centred @ centred.T)  # from the least variance to the most
    components = axes[:, ::-1][:, :_COMPONENTS].T @ centred
    most_varied = np.sort(np.argsort(-maps.std(1))[:_MOST_FEATURE_MAPS])

    bands = np.vstack([components, maps[most_varied]])
    low, high = np.quantile(bands, (0.02, 0.98), axis=1, keepdims=True)
    stretched = np.clip((bands - low) / (high - low + 1e-9), 0, 1)
    names = [f"component {number + 1}" for number in range(_COMPONENTS)]
    names += [f"feature {number}" for number in most_varied]
    return (255 * stretched).astype(np.uint8).reshape(-1, *features.shape[1:]), names
