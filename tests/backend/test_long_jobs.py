"""Resuming, and a real Dask scheduler with worker processes."""

import os
import signal
import subprocess
import time

import distributed
import pyogrio
import pytest
from support import AFTER, BEFORE, CLI, Raster, enlarged, mapped, refusal

from coppice.backend.contract.errors import CancelledError
from coppice.backend.contract.events import Cancelled, Done, Notice, Progress
from coppice.backend.contract.jobs import Image, MapJob
from coppice.backend.runner import run


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    return [enlarged(path, 4200, 600).save(folder / path.name) for path in (BEFORE, AFTER)]


@pytest.fixture(scope="module")
def unbroken(pair, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    return content(out, mapped(out, *pair))


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as started:
        yield started


def content(out, summary):
    layers = summary["layers"]
    rasters = [
        (out / entry[key]).read_bytes() for entry in layers for key in ("path", "confidence")
    ]
    tables = [pyogrio.raw.read(out / "patches.gpkg", entry["patch_layer"]) for entry in layers]
    return layers, rasters, [[list(shapes), *map(list, rows)] for _, _, shapes, rows in tables]


def tiles(out):
    return {path: path.stat().st_mtime_ns for path in out.glob(".coppice-resume-*/*_*")}


def watched(out, images, watch, **settings):
    return run(MapJob(tuple(Image(str(path)) for path in images), str(out), **settings), watch)


def cancel_part_way(out, images):
    def cancel(event):
        if len(tiles(out)) >= 2:
            raise CancelledError

    assert watched(out, images, cancel, threads=1) == Cancelled()
    assert [path.name[:15] for path in out.iterdir()] == [".coppice-resume"]


def finish(out, images, **settings):
    """The result, and whether it resumed."""
    events = []
    summary = watched(out, images, events.append, **settings).result
    assert not list(out.glob(".*"))
    return summary, any(isinstance(e, Notice) and e.message.id == "resumed" for e in events)


def test_a_killed_run_resumes_to_the_same_result_and_keeps_its_tiles(pair, unbroken, out):
    with subprocess.Popen([*CLI, "map", *pair, "--out", out, "--threads", "1"]) as process:
        while len(tiles(out)) < 2 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    kept, latest = tiles(out), {}
    cut_short, _ = kept.popitem()
    cut_short.write_bytes(cut_short.read_bytes()[:1000])  # as after a power cut

    summary = watched(out, pair, lambda event: latest.update(tiles(out))).result
    assert kept and kept.items() < latest.items()
    assert content(out, summary) == unbroken


def test_a_cancelled_run_resumes_on_any_number_of_threads(pair, unbroken, out):
    cancel_part_way(out, pair)
    summary, resumed = finish(out, pair, threads=3)
    assert resumed and content(out, summary) == unbroken


def test_tiles_of_other_settings_or_of_imagery_saved_since_are_not_used(tmp_path, out):
    images = [enlarged(path, 4200, 100).save(tmp_path / path.name) for path in (BEFORE, AFTER)]
    cancel_part_way(out, images)
    assert not finish(out, images, alpha=3)[1]
    cancel_part_way(out := tmp_path / "again", images)
    Raster.open(images[1]).save(images[1])
    assert not finish(out, images)[1]


def test_a_cluster_that_loses_a_worker_gives_the_same_result(pair, unbroken, cluster, out):
    alive = [worker.pid for worker in cluster.workers.values()]

    def kill_one(event):
        if isinstance(event, Progress) and len(alive) == 2 and len(tiles(out)) >= 2:
            os.kill(alive.pop(), signal.SIGKILL)

    outcome = watched(out, pair, kill_one, scheduler=cluster.scheduler_address)
    assert isinstance(outcome, Done), str(outcome.message)
    assert len(alive) == 1
    assert content(out, outcome.result) == unbroken


def test_a_refusal_on_a_worker_reaches_the_user(pair, cluster, tmp_path, out):
    tiled = {"tiled": True, "compress": "deflate"}
    path = Raster.open(pair[0]).save(tmp_path / "damaged.tif", **tiled)
    stored = bytearray(path.read_bytes())
    stored[len(stored) // 30 : len(stored) // 25] = bytes(len(stored) // 25 - len(stored) // 30)
    path.write_bytes(stored)
    assert refusal(out, path, scheduler=cluster.scheduler_address) == "unreadable"


def test_an_address_that_is_not_one(out):
    assert refusal(out, AFTER, scheduler="pigeon://127.0.0.1:1") == "no_scheduler"
    assert not out.exists()
