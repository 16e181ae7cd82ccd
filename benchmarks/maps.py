"""What any method makes of some satellite images, and Coppice's own map job as one such method."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pyogrio
import rasterio
import rasterio.features
import rasterio.warp
import shapely
from affine import Affine
from bench import finish
from rasterio.crs import CRS
from speed import timed_map

from coppice.backend.arrays import UNKNOWN, Array
from coppice.backend.contract.events import JobProgress
from coppice.backend.contract.jobs import AUTO, Image, MapJob
from coppice.backend.contract.kinds import CLEARING, KINDS, VEGETATION
from coppice.backend.contract.results.summary import Summary
from coppice.backend.planning import MapPlan, plan_map


@dataclass(frozen=True)
class Request:
    images: tuple[Image, ...]
    resolution: float | None = None
    monitor_from: str | None = None  # for a method that must first learn from a quiet history
    is_timed: bool = False

    def job(self, out: Path, model: str = AUTO, device: str = AUTO) -> MapJob:
        return MapJob(self.images, str(out), model, self.resolution, device=device, overwrite=True)

    def plan(self, model: str = AUTO) -> MapPlan:
        return plan_map(self.job(Path(), model), JobProgress(lambda event: None, opening=1))


@dataclass(frozen=True)
class Maps:
    """Masks are 1, 0, or UNKNOWN where not assessed."""

    request: Request
    crs: CRS | None
    transform: Affine
    pixel_hectares: float
    dates: Sequence[str]  # those reported: the first, and the last of each period
    masks: dict[str, list[Array]]  # by kind, one for each of those dates or periods
    cloud: Sequence[float]  # the share of each of those dates that was taken for it
    cpu_seconds: float
    # For each cleared pixel, the dates on which it last stood and was first seen cleared.
    last_standing: Array
    first_cleared: Array

    def ever(self, kind: str) -> Array:
        """One mask of all the periods."""
        masks = np.array(self.masks[kind])
        return np.where((masks == UNKNOWN).all(0), UNKNOWN, (masks == 1).any(0)).astype(np.uint8)

    def cleared_between(self, first: str, last: str) -> Array:
        """Less the clearing that is dated wholly before `first` or after `last`."""
        cleared = self.ever(CLEARING)
        cleared[(cleared == 1) & ((self.first_cleared <= first) | (self.last_standing >= last))] = 0
        return cleared

    def hectares(self, mask: Array) -> float:
        return float((mask == 1).sum() * self.pixel_hectares)

    def on_grid_of(self, path: Path, mask: Array) -> Array:
        with rasterio.open(path) as like:
            if not like.crs:
                return cv2.resize(mask, like.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            moved = np.full(like.shape, UNKNOWN, np.uint8)
            source = {"src_crs": self.crs, "src_transform": self.transform}
            target = {"dst_crs": like.crs, "dst_transform": like.transform}
            rasterio.warp.reproject(mask, moved, **source, **target, init_dest_nodata=False)
        return moved


class NotApplicable(Exception):
    """The method has no answer to this kind of case."""


Method = Callable[[Request], Maps]


@dataclass(frozen=True)
class Coppice:
    """The real map job, with default settings."""

    scratch: Path
    model: str = AUTO
    device: str = AUTO

    @property
    def out(self) -> Path:
        return self.scratch / "out"

    def __call__(self, request: Request) -> Maps:
        seconds = self._run(request)
        summary = Summary.read(self.out)
        masks: dict[str, list[Array]] = {}
        for layer in summary.layers:
            with rasterio.open(self.out / layer.path) as file:
                masks.setdefault(layer.kind, []).append(file.read(1))
                crs, transform, shape = file.crs, file.transform, file.shape
        covers = summary.of_kind(VEGETATION)
        return Maps(
            request,
            crs,
            transform,
            summary.pixel_area / 10_000,
            [layer.dates[0] for layer in covers],
            masks,
            [layer.obscured_hectares / summary.area_hectares for layer in covers],
            seconds,
            *self._patch_dates(summary, shape, transform),
        )

    def _run(self, request: Request) -> float:
        """Its CPU time. A timed run is the whole command, so that starting up counts."""
        if request.is_timed:
            images = (image.source for image in request.images)
            options = "--model", self.model, "--device", self.device
            return timed_map(self.out, *images, *options).cpu_seconds
        start = time.process_time()
        finish(request.job(self.out, self.model, self.device))
        return time.process_time() - start

    def _patch_dates(self, summary: Summary, shape: tuple[int, int], transform: Affine) -> Array:
        dates = np.zeros((2, *shape), "U10")
        for layer in summary.of_kind(CLEARING):
            if len(summary.images) == 2:
                dates[0], dates[1] = layer.dates
            elif layer.patches:
                meta, _, outlines, columns = pyogrio.raw.read(
                    self.out / summary.patches, layer=layer.patch_layer
                )
                numbered = zip(shapely.from_wkb(outlines), range(layer.patches), strict=True)
                patch = rasterio.features.rasterize(
                    numbered, shape, -1, transform=transform, dtype="int32"
                )
                is_first = (patch >= 0) & (dates[0] == "")
                for plane, name in zip(dates, KINDS[CLEARING].date_fields, strict=True):
                    plane[is_first] = columns[list(meta["fields"]).index(name)][patch[is_first]]
        return dates
