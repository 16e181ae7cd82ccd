"""Where to label: the most typical tile of each kind of ground in the scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from rasterio.windows import Window
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import SuggestJob
from ...contract.messages import Message
from ...contract.results.training import SuggestResult
from ...imagery.grid import Grid, common_grid
from ...imagery.scenes import Scene, gather
from ...imagery.series import Series
from ...imagery.sources import open_image
from ...imagery.windows import box, spread
from ...inference.engines.engine import Engine
from ...inference.tiles import padded
from ...io.staging import staged_file
from ...models.catalogue import bundled_for, check_fit
from ...models.model import Model
from ...outputs.geopackage import write_table

_MOST_TILES_A_SIDE = 24
_THUMBNAIL, _CANVAS = 40, 900
# Okabe and Ito's palette for colour blindness, as blue, green, red.
_COLOURS = [
    (0, 159, 230),
    (233, 180, 86),
    (115, 158, 0),
    (66, 228, 240),
    (178, 114, 0),
    (0, 94, 213),
    (167, 121, 204),
]


@dataclass(frozen=True)
class _Candidate:
    window: Window
    descriptor: Array  # the mean and spread of each of the model's features, on every date
    thumbnail: Array


def run_suggest(job: SuggestJob, emit: Emit) -> SuggestResult:
    """Cluster clear tiles by their features, and rank each cluster's centre by its size."""
    scenes = gather([open_image(image, job.resolution) for image in job.images])
    model = bundled_for(scenes)
    check_fit(model.card, scenes)
    grid = common_grid(scenes, model.card.resolution[0])
    candidates = _candidates(scenes, grid, model, job.count, emit)
    if len(candidates) < 4:
        raise CoppiceError("too_small_to_suggest")

    points = np.array([candidate.descriptor for candidate in candidates])
    points = (points - points.mean(0)) / (points.std(0) + 1e-6)
    count = min(job.count, len(np.unique(points, axis=0)))
    kmeans = KMeans(count, n_init=4, random_state=job.seed).fit(points)
    is_member = kmeans.labels_[:, None] == np.arange(count)
    distances = np.where(is_member, kmeans.transform(points), np.inf)
    shares = np.bincount(kmeans.labels_, minlength=count) / len(points)
    order = np.argsort(-shares, kind="stable")
    chosen = distances.argmin(0)[order].tolist()

    out = Path(job.out)
    picture = out.with_suffix(".png")
    columns = {"rank": np.arange(count) + 1, "cluster": order, "share": shares[order].round(3)}
    outlines = np.array([box(candidates[index].window) for index in chosen])
    thumbnails = [candidate.thumbnail for candidate in candidates]
    with staged_file(out, overwrite=False) as table, staged_file(picture, overwrite=False) as png:
        write_table(table, "suggested", outlines, columns, grid)
        plot = _tsne_plot(points, thumbnails, kmeans.labels_, chosen, job.seed)
        png.write_bytes(cv2.imencode(".png", plot)[1].tobytes())
    return SuggestResult(str(out), str(picture), count)


def _candidates(
    scenes: Sequence[Scene], grid: Grid, model: Model, wanted: int, emit: Emit
) -> list[_Candidate]:
    """Tiles spread over the grid that are mostly clear on every date."""
    bands = model.card.bands
    engine = Engine(model)
    series = Series(scenes, grid, bands, levelled=model.card.levelled)
    # A small scene is cut finer, so that there are still six tiles for each that is wanted.
    side = (grid.width * grid.height / (6 * wanted)) ** 0.5
    side = int(np.clip(side, 16, model.card.window // 4))
    windows = spread(grid.width, grid.height, side, _MOST_TILES_A_SIDE)

    candidates = []
    for number, window in enumerate(windows):
        emit(Progress(0.9 * number / len(windows), Message("reading_features")))
        dates = series.read(padded(window))
        inside = np.s_[: window.height, : window.width]
        if min(pixels.clear[inside].mean() for pixels in dates) <= 0.8:
            continue
        encodings = [engine.encode(pixels.as_input(bands)) for pixels in dates]
        features = np.concatenate([e.features[0] for e in encodings if e.features is not None])
        # The features are coarser than the pixels, and cover the padding too.
        cells = np.multiply(features.shape[1:], (window.height, window.width))
        rows, columns = np.ceil(cells / dates[0].present.shape).astype(int)
        features = features[:, :rows, :columns]
        descriptor = np.concatenate([features.mean((1, 2)), features.std((1, 2))])
        picture = dates[-1].as_picture(*scenes[-1].shown)[inside][..., ::-1]
        thumbnail = cv2.resize(picture, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
        candidates.append(_Candidate(window, descriptor, thumbnail))
    return candidates


def _tsne_plot(
    points: Array, thumbnails: list[Array], clusters: Array, chosen: list[int], seed: int
) -> Array:
    """Each tile at its t-SNE position, framed by its cluster. Chosen ones are on top, numbered."""
    tsne = TSNE(perplexity=min(30, len(points) / 4), init="random", random_state=seed)
    positions = tsne.fit_transform(points)
    positions = (positions - positions.min(0)) / (np.ptp(positions, axis=0) + 1e-6)
    corners = (positions * (_CANVAS - 3 * _THUMBNAIL) + _THUMBNAIL).astype(int)

    canvas = np.full((_CANVAS, _CANVAS, 3), 255, np.uint8)
    others = [index for index in range(len(points)) if index not in chosen]
    for index in others + chosen:
        left, top = corners[index].tolist()
        right, bottom = left + _THUMBNAIL, top + _THUMBNAIL
        canvas[top:bottom, left:right] = thumbnails[index]
        colour = _COLOURS[clusters[index] % len(_COLOURS)]
        cv2.rectangle(canvas, (left, top), (right, bottom), colour, 5 if index in chosen else 2)
        if index in chosen:
            rank = str(chosen.index(index) + 1)
            cv2.rectangle(canvas, (left - 2, top - 24), (right + 2, top - 2), (0, 0, 0), cv2.FILLED)
            cv2.putText(canvas, rank, (left + 6, top - 6), 0, 0.65, (255, 255, 255), 2)
    return canvas
