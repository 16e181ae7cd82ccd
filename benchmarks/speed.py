"""Time whole runs beside a baseline in the same run: `python benchmarks/speed.py DATA_FOLDER`."""

from __future__ import annotations

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import rasterio
from affine import Affine
from unet import resnet18_unet

from coppice.backend.arrays import Array

_TILE = 512


def tiled(
    path: Path, side: int, metres: float, tile: Callable[[int], Array], bands: list[str]
) -> Path:
    """A large raster, put together from real tiles."""
    layout = {"tiled": True, "blockxsize": _TILE, "blockysize": _TILE, "compress": "deflate"}
    place = {"crs": "EPSG:32635", "transform": Affine(metres, 0, 45e4, 0, -metres, 5e6)}
    with rasterio.open(
        path, "w", "GTiff", side, side, len(bands), dtype=tile(0).dtype, zlevel=1, **layout, **place
    ) as file:
        file.descriptions = bands
        for number, (_, window) in enumerate(file.block_windows(1)):
            file.write(tile(number)[:, : window.height, : window.width], window=window)
    return path


def orthophoto(data: Path, folder: Path, year: int, side: int) -> Path:
    files = sorted((data / f"test/zijinshan/{year}/images").iterdir())

    def tile(number: int) -> Array:
        return np.asarray(cv2.imread(str(files[number % len(files)]))).transpose(2, 0, 1)

    return tiled(folder / f"ortho_{year}.tif", side, 0.75, tile, ["blue", "green", "red"])


def sentinel(data: Path, folder: Path, date: str, side: int) -> Path:
    with rasterio.open(data / f"test/romania/images/{date}.tif") as scene:
        values = np.pad(scene.read(), ((0, 0), (0, _TILE), (0, _TILE)), "symmetric")
        return tiled(folder / f"{date}.tif", side, 10, lambda _: values, list(scene.descriptions))


def coppice(folder: Path, *images: Path) -> tuple[float, float]:
    """Seconds from the command to the last polygon, and peak memory in MB (on Linux)."""
    command = [sys.executable, "-m", "coppice.backend.cli", "map", *map(str, images)]
    command += ["--out", str(folder / "out"), "--overwrite"]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"coppice map failed on {images}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def bare_loop(side: int) -> float:
    """A ResNet-18 U-Net on tiles at 15% overlap, with nothing read or written; scaled from 20."""
    session = onnxruntime.InferenceSession(resnet18_unet().SerializeToString())
    tile = {"image": np.random.default_rng(0).random((1, 3, _TILE, _TILE), np.float32)}
    session.run(None, tile)
    start = time.perf_counter()
    for _ in range(20):
        session.run(None, tile)
    return (time.perf_counter() - start) / 20 * math.ceil(side / (0.85 * _TILE)) ** 2


def ndvi_difference(folder: Path, before: Path, after: Path) -> float:
    start = time.perf_counter()
    with rasterio.open(before) as old, rasterio.open(after) as new:
        profile = old.profile | {"count": 1, "dtype": "float32", "zlevel": 1}
        with rasterio.open(folder / "ndvi.tif", "w", **profile) as file:
            for _, window in old.block_windows(1):
                bands = (
                    date.read((3, 4), window=window, out_dtype="float32") for date in (old, new)
                )
                first, second = ((nir - red) / (nir + red) for red, nir in bands)
                file.write(second - first, 1, window=window)
    return time.perf_counter() - start


def report(case: str, run: tuple[float, float], baseline: str, its_seconds: float) -> None:
    seconds, memory = run
    ratio = f"{seconds / its_seconds:.2f} of {baseline} ({its_seconds:.1f} s)"
    print(f"| {case} | {seconds:.1f} s | {ratio} | {memory:.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--scale", type=float, default=1, help="of each raster's side")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, side = Path(scratch), round(12_288 * options.scale)
        photos = [orthophoto(options.data, folder, year, side) for year in (2022, 2023)]
        one_date = coppice(folder, photos[0])
        report(f"Aerial, {side} px, one date", one_date, "the bare U-Net loop", bare_loop(side))
        report(f"Aerial, {side} px, two dates", coppice(folder, *photos), "one date", one_date[0])

        side = round(10_980 * options.scale)
        pair = [sentinel(options.data, folder, date, side) for date in ("2018-07-01", "2019-07-01")]
        baseline = ndvi_difference(folder, *pair)
        report(
            f"Sentinel-2, {side} px, two dates", coppice(folder, *pair), "NDVI difference", baseline
        )


if __name__ == "__main__":
    main()
