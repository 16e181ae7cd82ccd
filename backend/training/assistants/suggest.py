"""Where to label: the most typical tile of each kind of ground in the scene."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sklearn.cluster import KMeans
from sklearn.manifold import TSNE

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import SuggestJob
from ...contract.messages import Message
from ...imagery.grid import common_grid
from ...imagery.scenes import gather
from ...imagery.series import Series
from ...imagery.sources import open_image
from ...imagery.windows import box, spread
from ...inference.engines.engine import Engine
from ...inference.tiles import padded
from ...io.staging import staged_file
from ...models.catalogue import bundled_for, check_fit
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


def run_suggest(job: SuggestJob, emit: Emit) -> dict[str, Any]:
    scenes = gather([open_image(image, job.resolution) for image in job.images])
    model = bundled_for(scenes)
    check_fit(model.card, scenes)
    grid, engine = common_grid(scenes, model.card.resolution[0]), Engine(model)
    series = Series(scenes, grid, model.card.bands)
    # A small scene is cut finer, so that there is still a choice of tiles.
    fair_share = (grid.width * grid.height / (6 * job.count)) ** 0.5
    side = int(np.clip(fair_share, 16, model.card.window // 4))
    windows = spread(grid.width, grid.height, side, _MOST_TILES_A_SIDE)

    tiles, descriptions, thumbnails = [], [], []
    for number, window in enumerate(windows):
        emit(Progress(0.9 * number / len(windows), Message("reading_features")))
        dates, inside = series.read(padded(window)), np.s_[: window.height, : window.width]
        if min(pixels.clear[inside].mean() for pixels in dates) > 0.8:
            tiles.append(window)
            encodings = [engine.encode(pixels.as_input(model.card.bands)) for pixels in dates]
            maps = np.concatenate([e.features[0] for e in encodings if e.features is not None])
            cells = np.ceil(
                np.multiply(maps.shape[1:], (window.height, window.width)) / dates[0].present.shape
            )
            maps = maps[:, : int(cells[0]), : int(cells[1])]
            descriptions.append(np.concatenate([maps.mean((1, 2)), maps.std((1, 2))]))
            picture = dates[-1].as_picture(*scenes[-1].shown)[inside][..., ::-1]
            thumbnails.append(cv2.resize(picture, (_THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA))
    if len(tiles) < 4:
        raise CoppiceError("too_small_to_suggest")

    points = np.array(descriptions)
    points = (points - points.mean(0)) / (points.std(0) + 1e-6)
    count = min(job.count, len(np.unique(points, axis=0)))
    kmeans = KMeans(count, n_init=4, random_state=job.seed).fit(points)
    distances = np.where(
        kmeans.labels_[:, None] == np.arange(count), kmeans.transform(points), np.inf
    )
    shares = np.bincount(kmeans.labels_, minlength=count) / len(points)
    order = np.argsort(-shares, kind="stable")
    chosen = distances.argmin(0)[order]

    out = Path(job.out)
    columns = {"rank": np.arange(count) + 1, "cluster": order, "share": shares[order].round(3)}
    outlines = np.array([box(tiles[index]) for index in chosen])
    picture_path = out.with_suffix(".png")
    with (
        staged_file(out, overwrite=False) as table,
        staged_file(picture_path, overwrite=False) as png,
    ):
        write_table(table, "suggested", outlines, columns, grid)
        scatter = _scatter(points, thumbnails, kmeans.labels_, chosen.tolist(), job.seed)
        png.write_bytes(cv2.imencode(".png", scatter)[1].tobytes())
    return {"path": str(out), "picture": str(picture_path), "count": count}


def _scatter(
    points: Array, thumbnails: list[Array], clusters: Array, chosen: list[int], seed: int
) -> Array:
    """Each tile at its t-SNE position, framed by its cluster. Chosen ones are on top, numbered."""
    places = TSNE(
        perplexity=min(30, len(points) / 4), init="random", random_state=seed
    ).fit_transform(points)
    places = (places - places.min(0)) / (np.ptp(places, axis=0) + 1e-6) * (_CANVAS - 3 * _THUMBNAIL)
    canvas = np.full((_CANVAS, _CANVAS, 3), 255, np.uint8)
    for index in [*(i for i in range(len(points)) if i not in chosen), *chosen]:
        x, y = (places[index] + _THUMBNAIL).astype(int).tolist()
        canvas[y : y + _THUMBNAIL, x : x + _THUMBNAIL] = thumbnails[index]
        colour = _COLOURS[clusters[index] % len(_COLOURS)]
        cv2.rectangle(
            canvas, (x, y), (x + _THUMBNAIL, y + _THUMBNAIL), colour, 5 if index in chosen else 2
        )
        if index in chosen:
            cv2.rectangle(
                canvas, (x - 2, y - 24), (x + _THUMBNAIL + 2, y - 2), (0, 0, 0), cv2.FILLED
            )
            cv2.putText(
                canvas, str(chosen.index(index) + 1), (x + 6, y - 6), 0, 0.65, (255, 255, 255), 2
            )
    return canvas
