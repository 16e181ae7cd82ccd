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
from ...imagery.frames import reproject
from ...imagery.grid import Grid, common_grid
from ...imagery.reader import Reader
from ...imagery.scenes import Scene
from ...imagery.sources import open_image
from ...imagery.windows import around, overlap
from ..hardware import mixed_precision
from ..networks.pretrained import load_whole
from ..networks.weights import SAM

# Half of SAM's usual side. It is four times as fast, and a view has few more pixels than this.
_SIDE = 512


@dataclass(frozen=True)
class _View:
    scene: Scene
    grid: Grid  # the view, stretched to SAM's square
    present: Array
    embeddings: list[Tensor]


@torch.no_grad()
def run_outline(job: OutlineJob, emit: Emit) -> dict[str, Any]:
    emit(Progress(0, Message("loading_weights")))
    sam, view = _sam(job.weights), _view(job.images[0], job.view, job.weights)
    crs = view.scene.sheets[0].frame.crs
    points = reproject(np.reshape(job.prompt, (-1, 2)), crs, view.grid.crs)
    pixels = torch.tensor(np.column_stack(~view.grid.transform @ points.T), dtype=torch.float32)
    if len(pixels) == 1:
        prompt = {
            "input_points": pixels[None, None],
            "input_labels": torch.ones(1, 1, 1, dtype=torch.int),
        }
    else:
        prompt = {"input_boxes": torch.cat([pixels.amin(0), pixels.amax(0)])[None, None]}
    answer = sam(image_embeddings=view.embeddings, multimask_output=len(pixels) == 1, **prompt)
    logits = answer.pred_masks[0, 0, answer.iou_scores[0, 0].argmax()].numpy()
    mask = (cv2.resize(logits, (_SIDE, _SIDE)) > 0) & view.present

    pieces = [
        shapely.geometry.shape(s) for s, _ in rasterio.features.shapes(mask.view(np.uint8), mask)
    ]
    if not pieces:
        return {"wkt": None}
    clicked = [
        piece
        for piece in pieces
        if len(pixels) == 1 and piece.intersects(shapely.Point(pixels[0].tolist()))
    ]
    outline = shapely.transform(
        max(clicked or pieces, key=lambda piece: piece.area).simplify(0.8),
        lambda xy: reproject(np.column_stack(view.grid.transform @ xy.T), view.grid.crs, crs),
    )
    return {"wkt": outline.wkt}


@functools.lru_cache(maxsize=1)
def _sam(weights: str | None) -> Any:
    folder = SAM.folder(weights)
    with SAM.loading():
        config: Any = transformers.Sam2Config.from_pretrained(folder)  # nosec B615 (a local folder)
        config.prompt_encoder_config.image_size = _SIDE
        config.vision_config.backbone_feature_sizes = [[_SIDE // step] * 2 for step in (4, 8, 16)]
        return load_whole(transformers.Sam2Model, folder, config=config)


@functools.lru_cache(maxsize=1)
def _view(image: Image, bounds: tuple[float, ...], weights: str | None) -> _View:
    # With no georeference any pixel size will do, since nothing is measured.
    scene = Scene(tuple(open_image(image, resolution=1)))
    grid = common_grid([scene], 0)
    corners = shapely.get_coordinates(shapely.box(*bounds))
    corners = np.column_stack(
        ~grid.transform @ reproject(corners, scene.sheets[0].frame.crs, grid.crs).T
    )
    window = overlap(around(*corners.min(0), *corners.max(0)), grid.window)
    if window is None:
        raise CoppiceError("view_off_image", name=scene.name)
    stretch = Affine.translation(window.col_off, window.row_off) @ Affine.scale(
        window.width / _SIDE, window.height / _SIDE
    )
    grid = replace(grid, transform=grid.transform @ stretch, width=_SIDE, height=_SIDE)
    pixels = Reader(scene, grid, scene.shown[0]).read(grid.window)
    picture = torch.from_numpy(pixels.as_picture(*scene.shown)).permute(2, 0, 1)[None] / 255
    sam = _sam(weights)
    with mixed_precision(sam):
        embeddings = sam.get_image_embeddings((picture - 0.45) / 0.225)
    return _View(scene, grid, pixels.present, [level.float() for level in embeddings])
