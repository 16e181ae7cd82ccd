"""Time whole runs beside a baseline in the same run: `python benchmarks/speed.py --help`."""

from __future__ import annotations

import argparse
import functools
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnxruntime
import rasterio
from scenes import TILE, corner, orthophoto, sentinel_pair

from coppice.backend.contract.results.summary import Summary

_OVERLAP = 38  # pixels on each side of a tile, which makes 15%
# ONNX Runtime has no such switch, so the loop keeps its AVX-512.
_AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
}
_GEOAI = (
    "import sys; from geoai.onnx import onnx_semantic_segmentation as run; "
    f"run(*sys.argv[1:], tile_size={TILE}, overlap={_OVERLAP})"
)


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    engine: str = ""


@dataclass(frozen=True)
class Cases:
    data: Path
    folder: Path
    scale: float
    unet_file: Path | None
    geoai_python: str | None

    def aerial(self) -> None:
        faster("Aerial model, one date", self._one_date, "the loop", self._loop)

    def unet(self) -> None:
        run = self._coppice(self._photo(2022), "--model", self.unet_file)
        faster("ResNet-18 U-Net", run, "the loop", self._loop)

    def geoai(self) -> None:
        if self.geoai_python:
            files = self.folder / "geoai.tif", self.unet_file, self.folder / "geoai.gpkg"
            run = timed(self.geoai_python, "-c", _GEOAI, self._photo(2022), *files)
            faster("ResNet-18 U-Net in `geoai-py`", run, "the loop", self._loop)

    def dates(self) -> None:
        run = self._coppice(self._photo(2022), self._photo(2023))
        longer("Aerial model, two dates", run, "one date", self._one_date.seconds)

    def satellite(self) -> None:
        script, run = ndvi_difference(self.folder, *self._pair()), self._coppice(*self._pair())
        longer("Sentinel-2 pair", run, "an NDVI difference", script.seconds)
        in_cpu = replace(run, seconds=run.cpu_seconds)
        longer("The same, in CPU time", in_cpu, "an NDVI difference", script.cpu_seconds)

    def area(self) -> None:
        for share in (1 / 10, 1 / 3):
            area = corner(self.folder, 109_800 * self.scale * share)
            run = self._coppice(*self._pair(), "--area", area)
            report(f"Sentinel-2 pair, {share**2:.0%} of its area", run, "")
        area = corner(self.folder, 9216 * self.scale / 10)
        report("Aerial, 1% of its area", self._coppice(self._photo(2022), "--area", area), "")

    def memory(self) -> None:
        run = self._coppice(self._photo(2022, math.sqrt(10)))
        longer("Aerial model, ten times the pixels", run, "one date", self._one_date.seconds)

    @functools.cached_property
    def _one_date(self) -> Run:
        return self._coppice(self._photo(2022))

    @functools.cached_property
    def _loop(self) -> float:
        """Tiles at 15% overlap with nothing read or written, scaled up from 40 of them."""
        session = onnxruntime.InferenceSession(self.unet_file)
        image = np.random.default_rng(0).random((1, 3, TILE, TILE), np.float32)
        tile = {session.get_inputs()[0].name: image}
        session.run(["vegetation"], tile)
        start = time.perf_counter()
        for _ in range(40):
            session.run(["vegetation"], tile)
        tiles = math.ceil(12_288 * self.scale / (TILE - 2 * _OVERLAP)) ** 2
        return (time.perf_counter() - start) / 40 * tiles

    def _photo(self, year: int, times: float = 1) -> Path:
        return orthophoto(self.data, self.folder, year, round(12_288 * self.scale * times))

    def _pair(self) -> list[Path]:
        return sentinel_pair(self.data, self.folder, round(10_980 * self.scale))

    def _coppice(self, *arguments: object) -> Run:
        out = self.folder / "out"
        return replace(timed_map(out, *arguments), engine=Summary.read(out).engine)


def timed_map(out: Path, *arguments: object) -> Run:
    command = sys.executable, "-m", "coppice.backend.cli", "map"
    return timed(*command, *arguments, "--out", out, "--overwrite")


def timed(*command: object) -> Run:
    """From the command to the last polygon. Peak memory is as Linux counts it."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {command}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Run(time.perf_counter() - start, cpu_seconds, usage.ru_maxrss / 1024)


def ndvi_difference(folder: Path, before: Path, after: Path) -> Run:
    """As a script would have it: in windows, and saved in the form of its inputs."""
    start, cpu_start = time.perf_counter(), time.process_time()
    with (
        rasterio.Env(GDAL_CACHEMAX=2**26),
        rasterio.open(before) as old,
        rasterio.open(after) as new,
    ):
        profile = old.profile | {"count": 1, "dtype": "float32"}
        with rasterio.open(folder / "ndvi.tif", "w", **profile) as file:
            for _, window in old.block_windows(1):
                bands = (
                    date.read((3, 4), window=window, out_dtype="float32") for date in (old, new)
                )
                first, second = ((nir - red) / (nir + red) for red, nir in bands)
                file.write(second - first, 1, window=window)
    return Run(time.perf_counter() - start, time.process_time() - cpu_start, math.nan)


def faster(case: str, run: Run, baseline: str, seconds: float) -> None:
    report(case, run, f"{seconds / run.seconds:.2f} times as fast as {baseline} ({seconds:.1f} s)")


def longer(case: str, run: Run, baseline: str, seconds: float) -> None:
    report(case, run, f"{run.seconds / seconds:.2f} times as long as {baseline} ({seconds:.1f} s)")


def report(case: str, run: Run, ratio: str) -> None:
    cells = case, f"{run.seconds:.1f} s", ratio, f"{run.megabytes:.0f} MB", run.engine
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    names = [name for name, value in vars(Cases).items() if name[0] != "_" and callable(value)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--unet", type=Path, help="a ResNet-18 U-Net's model file")
    parser.add_argument("--geoai", metavar="PYTHON", help="one that has geoai-py")
    parser.add_argument("--scale", type=float, default=1, help="of each raster's side")
    parser.add_argument("--keep", type=Path, help="a folder to keep the rasters in")
    parser.add_argument("--avx2", action="store_true", help="without bf16 and AVX-512")
    options = parser.parse_args()
    if not options.unet and (looped := {"aerial", "unet", "geoai"} & set(options.cases)):
        parser.error(f"--unet is needed for {', '.join(sorted(looped))}")
    os.environ.update(_AVX2 if options.avx2 else {})
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        cases = Cases(options.data, folder, options.scale, options.unet, options.geoai)
        for name in options.cases:
            getattr(cases, name)()


if __name__ == "__main__":
    main()
