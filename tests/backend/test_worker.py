"""The real child process."""

import subprocess
import sys

import pytest
from support import AFTER, BEFORE, ROOT, mapped, picture

from coppice.backend.contract import events, jobs


@pytest.fixture
def worker():
    launch = [sys.executable, "-I", ROOT / "backend/launch.py"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8", "bufsize": 1}
    with subprocess.Popen(launch, **pipes) as process:
        yield process
        process.kill()


@pytest.fixture
def long_job(tmp_path, out):
    path = picture(4000, 4000).save(tmp_path / "large.tif")
    return jobs.to_json(jobs.MapJob((jobs.Image(str(path)),), str(out), threads=1))


def until(worker, line, *kinds):
    print(line, file=worker.stdin)
    return next(event for event in map(events.from_json, worker.stdout) if isinstance(event, kinds))


def test_one_worker_serves_job_after_job(worker, out):
    images = jobs.Image(str(BEFORE), name="Forêt 森"), jobs.Image("gone.tif")
    found = until(worker, jobs.to_json(jobs.InspectJob(images)), events.Done).result
    assert [image["date"] for image in found["images"]] == ["2018-07-01", None]
    assert found["images"][0]["name"] == "Forêt 森"
    assert found["images"][1]["problem"]["id"] == "missing"
    assert (found["model"]["name"], found["reason"]["id"]) == ("satellite", "chose_satellite")
    assert (
        until(worker, jobs.to_json(jobs.MapJob(images, str(out))), events.Failed).message.id
        == "missing"
    )
    assert until(worker, jobs.to_json(jobs.MapJob(images[:1], str(out))), events.Done).result[
        "layers"
    ]


def test_cancel_leaves_no_result_and_spares_the_next_job(worker, long_job, out):
    until(worker, long_job, events.Scratch)
    assert until(worker, jobs.CANCEL, events.Cancelled, events.Done) == events.Cancelled()
    assert not list(out.glob("[!.]*")) and len(list(out.glob(".*"))) <= 1  # the tiles, to resume
    after = until(worker, jobs.to_json(jobs.InspectJob()), events.Cancelled, events.Done)
    assert len(after.result["models"]) == 2


def test_worker_tidies_up_and_ends_when_its_parent_goes(worker, long_job, out):
    until(worker, long_job, events.Scratch)
    worker.stdout.close()
    worker.stdin.close()
    worker.wait(120)
    assert all(path.name.startswith(".coppice-resume-") for path in out.glob("*"))


def test_next_run_removes_what_a_killed_worker_left(worker, long_job, out):
    until(worker, long_job, events.Scratch)
    worker.kill()
    worker.wait()
    assert [path.name[0] for path in out.iterdir()] == ["."]
    mapped(out, AFTER)
    assert not list(out.glob(".*"))
