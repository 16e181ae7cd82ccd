"""Click to outline: SAM 2.1 turns a click or a box into a polygon."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
import rasterio.features
import shapely
import torch
import transformers
from affine import Affine
from torch import Tensor

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import Image, OutlineJob
from ...contract.messages import Message
from ...contract.results.training import OutlineResult
from ...imagery.frames import reproject
from ...imagery.grid import Grid, common_grid
from ...imagery.reader import Reader
from ...imagery.scenes import Scene
from ...imagery.sources import open_image
from ...imagery.windows import around, overlap
from ..hardware import mixed_precision
from ..networks.weights import SAM, load_whole

# Half of SAM's usual side. It is four times as fast, and a view has few more pixels than this.
_SIDE = 512


@dataclass(frozen=True)
class _EmbeddedView:
    scene: Scene
    grid: Grid  # the view, stretched to SAM's square
    present: Array
    embeddings: list[Tensor]


@torch.no_grad()
def run_outline(job: OutlineJob, emit: Emit) -> OutlineResult:
    """The model and the view's embeddings are cached, so later clicks in a view are fast."""
    emit(Progress(0, Message("loading_weights")))
    sam = _load_sam(job.weights)
    view = _embed_view(job.images[0], job.view, job.weights)
    grid, crs = view.grid, view.scene.sheets[0].frame.crs
    points = reproject(np.reshape(job.prompt, (-1, 2)), crs, grid.crs)
    pixels = torch.tensor(np.column_stack(~grid.transform @ points.T), dtype=torch.float32)
    mask = _segment(sam, view, pixels)

    traced = rasterio.features.shapes(mask.view(np.uint8), mask)
    polygons = [shapely.geometry.shape(geometry) for geometry, _ in traced]
    if not polygons:
        return OutlineResult(None)
    if len(pixels) == 1:
        click = shapely.Point(pixels[0].tolist())
        polygons = [polygon for polygon in polygons if polygon.intersects(click)] or polygons
    largest = max(polygons, key=lambda polygon: polygon.area)

    def to_image_crs(xy: Array) -> Array:
        return reproject(np.column_stack(grid.transform @ xy.T), grid.crs, crs)

    return OutlineResult(shapely.transform(largest.simplify(0.8), to_image_crs).wkt)


def _segment(sam: Any, view: _EmbeddedView, pixels: Tensor) -> Array:
    """SAM's best mask for a click, or for two corners of a box."""
    is_click = len(pixels) == 1
    if is_click:
        prompt = {
            "input_points": pixels[None, None],
            "input_labels": torch.ones(1, 1, 1, dtype=torch.int),
        }
    else:
        prompt = {"input_boxes": torch.cat([pixels.amin(0), pixels.amax(0)])[None, None]}
    output = sam(image_embeddings=view.embeddings, multimask_output=is_click, **prompt)
    best = output.iou_scores[0, 0].argmax()
    logits = cv2.resize(output.pred_masks[0, 0, best].numpy(), (_SIDE, _SIDE))
    return np.asarray((logits > 0) & view.present)


@functools.lru_cache(maxsize=1)
def _load_sam(weights: str | None) -> Any:
    folder = SAM.folder(weights)
    with SAM.loading():
        config: Any = transformers.Sam2Config.from_pretrained(folder)  # nosec B615 (a local folder)
        config.prompt_encoder_config.image_size = _SIDE
        config.vision_config.backbone_feature_sizes = [[_SIDE // step] * 2 for step in (4, 8, 16)]
        return load_whole(transformers.Sam2Model, folder, config=config)


@functools.lru_cache(maxsize=1)
def _embed_view(image: Image, bounds: tuple[float, ...], weights: str | None) -> _EmbeddedView:
    # With no georeference any pixel size will do, since nothing is measured.
    scene = Scene(tuple(open_image(image, resolution=1)))
    grid = common_grid([scene], 0)
    corners = shapely.get_coordinates(shapely.box(*bounds))
    corners = reproject(corners, scene.sheets[0].frame.crs, grid.crs)
    corners = np.column_stack(~grid.transform @ corners.T)
    window = overlap(around(*corners.min(0), *corners.max(0)), grid.window)
    if window is None:
        raise CoppiceError("view_off_image", name=scene.name)
    scale = Affine.scale(window.width / _SIDE, window.height / _SIDE)
    stretch = Affine.translation(window.col_off, window.row_off) @ scale
    grid = replace(grid, transform=grid.transform @ stretch, width=_SIDE, height=_SIDE)
    pixels = Reader(scene, grid, scene.shown[0]).read(grid.window)
    picture = torch.from_numpy(pixels.as_picture(*scene.shown)).permute(2, 0, 1)[None] / 255
    sam = _load_sam(weights)
    with mixed_precision(sam):
        embeddings = sam.get_image_embeddings((picture - 0.45) / 0.225)
    return _EmbeddedView(scene, grid, pixels.present, [level.float() for level in embeddings])
