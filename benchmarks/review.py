"""Measure the review and what follows it: `python benchmarks/review.py DATA_FOLDER [CASE ...]`.

learn   False alarms on the half of a pair that was not reviewed. Needs torch.
stands  10,000 stands and permits over a result of some 50,000 patches.
"""

from __future__ import annotations

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import rasterio.features
import shapely
from bench import finish
from exactextract import exact_extract

from coppice.backend.arrays import Array
from coppice.backend.contract import jobs, review
from coppice.backend.contract.codec import decode
from coppice.backend.contract.kinds import CLEARING
from coppice.backend.contract.results.summary import Layer, Summary
from coppice.backend.contract.results.training import TrainResult

_PAIR = "2018-07-01", "2019-04-07"  # bare crowns in April give false alarms


def learn(data: Path, scratch: Path) -> None:
    """The reference stands in for a reviewer, on the patches of the western half."""
    romania = data / "test/romania"
    with rasterio.open(romania / "clearing_2018-07-01_2019-07-01.tif") as file:
        truth, place, crs = file.read(1), file.transform, file.crs
    images = tuple(jobs.Image(str(romania / f"images/{day}.tif")) for day in _PAIR)
    job = jobs.MapJob(images, str(scratch / "result"))
    layer = _report("The bundled model", job, truth)

    wkb = pyogrio.raw.read(Path(job.out, "patches.gpkg"), layer=layer.patch_layer)[2]
    patches = [p for p in shapely.from_wkb(wkb) if p.bounds[2] <= (place @ (50, 0))[0]]
    under = (
        truth[rasterio.features.geometry_mask([p], truth.shape, place, invert=True)]
        for p in patches
    )
    verdicts = [
        review.ACCEPTED if (values == 1).sum() > (values == 0).sum() else review.REJECTED
        for values in under
    ]
    _save_review(Path(job.out), patches, verdicts, layer.patch_layer, crs.to_wkt())
    print({verdict: verdicts.count(verdict) for verdict in set(verdicts)})
    for seed in range(3):
        learning = jobs.LearnJob(job.out, str(scratch / f"{seed}.onnx"), minutes=1, seed=seed)
        model = decode(TrainResult, finish(learning)).path
        _report(
            f"After learning, seed {seed}",
            replace(job, model=model, out=str(scratch / str(seed))),
            truth,
        )


def _report(name: str, job: jobs.MapJob, truth: Array) -> Layer:
    (layer,) = decode(Summary, finish(job)).of_kind(CLEARING)
    with rasterio.open(Path(job.out, layer.path)) as file:
        found, east = file.read(1)[:, 50:] == 1, truth[:, 50:]
    print(
        f"| {name} | {found[east == 0].sum() / 100:.2f} ha | {found[east == 1].mean():.0%} |",
        flush=True,
    )
    return layer


def stands(data: Path, scratch: Path) -> None:
    """The Romanian pair, repeated to 4,600 px square, under a random mesh of stands."""
    images = []
    for day in ("2018-07-01", "2019-07-01"):
        with rasterio.open(data / f"test/romania/images/{day}.tif") as file:
            profile, values, names = file.profile, np.tile(file.read(), (46, 46)), file.descriptions
        size = {"width": 4600, "height": 4600, "tiled": True, "blockxsize": 256, "blockysize": 256}
        with rasterio.open(scratch / f"{day}.tif", "w", **profile | size) as file:
            file.write(values)
            file.descriptions, bounds = names, file.bounds
        images.append(jobs.Image(str(scratch / f"{day}.tif")))
    result = str(scratch / "result")
    summary = decode(Summary, finish(jobs.MapJob(tuple(images), result)))
    print(sum(layer.patches for layer in summary.changes), "patches")

    corners = np.random.default_rng(0).uniform(bounds[:2], bounds[2:], (10_000, 2))
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(corners)))
    cells, source = shapely.intersection(cells, shapely.box(*bounds)), str(scratch / "stands.gpkg")
    pyogrio.raw.write(
        source, shapely.to_wkb(cells), [], [], geometry_type="Polygon", crs=profile["crs"].to_wkt()
    )
    features = [{"type": "Feature", "geometry": shapely.geometry.mapping(cell)} for cell in cells]

    def baseline() -> None:
        for layer in summary.layers:
            with rasterio.open(Path(result, layer.path)) as file:
                exact_extract(file, features, ["sum", "count"])

    def job(settings: jobs.Job) -> Callable[[], object]:
        return lambda: finish(settings)

    steps = {
        "exactextract alone, on each mask": baseline,
        "Totals, the first time": job(jobs.TotalsJob(result)),
        "Totals again": job(jobs.TotalsJob(result)),
        "Totals inside forest": job(jobs.TotalsJob(result, jobs.Forest(None, 10, 20, 0.5))),
        "Stands": job(jobs.StandsJob(result, jobs.Stands(source), str(scratch / "table"))),
        "Permits": job(jobs.PermitsJob(result, str(scratch / "split"), jobs.Permits(source))),
    }
    seconds = []
    for name, step in steps.items():
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
        print(f"| {name} | {seconds[-1]:.2f} s | {seconds[-1] / seconds[0]:.2f} |", flush=True)


def _save_review(
    result: Path, shapes: list[shapely.Geometry], verdicts: list[str], layer: str, crs: str
) -> None:
    texts = {"layer": layer, **dict.fromkeys(("cause", "note", "reviewer", "time"), "")}
    columns = {name: np.full(len(shapes), text, object) for name, text in texts.items()}
    columns |= {
        "verdict": np.array(verdicts, object),
        "format": np.full(len(shapes), review.REVIEW_FORMAT),
    }
    table = shapely.to_wkb(shapes), list(columns.values()), list(columns)
    pyogrio.raw.write(
        result / review.REVIEW_FILE, *table, layer=review.VERDICTS, geometry_type="Polygon", crs=crs
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=["learn", "stands"])
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as scratch:
            {"learn": learn, "stands": stands}[case](options.data, Path(scratch))


if __name__ == "__main__":
    main()
