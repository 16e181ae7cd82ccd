"""The map job, from images to a folder of results. Start reading here.

1. Plan: open the images, and settle the dates, the model, the grid and the layers.
2. Predict: run the model tile by tile, into a store on disk from which a run can resume.
3. Write: turn the tiles into masks and patches as they arrive, and then sum up.
"""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from pathlib import Path

from .change.predictor import Predictor
from .change.scene import SceneFacts
from .contract.errors import CoppiceError
from .contract.events import Emit, JobProgress, Notice, Notices
from .contract.jobs import MapJob
from .contract.messages import Message
from .contract.results.summary import Summary
from .imagery.scenes import local_files
from .imagery.series import Series
from .inference.engines.engine import engine_names
from .inference.store import TileStore, keeping_unfinished_tiles, resume_key
from .inference.workers import TileSchedule, Workers, on_threads
from .io.staging import staged
from .outputs.layers import LayerWriter
from .outputs.summary import imagery_notices, result_notices, summarise, write_summary
from .outputs.timeline import write_timeline
from .planning import MapPlan, plan_map

# Each step's share of the progress bar, by the id of its message.
_STEPS = {"opening": 0.01, "aligning": 0.03, "mapping": 0.8, "writing": 0.16}
_MOST_THREADS = 8  # by default; each holds a tile's worth of memory


def run_map(job: MapJob, emit: Emit) -> Summary:
    """The folder `job.out` gets a whole result, or stays as it was."""
    progress = JobProgress(emit, **_STEPS)
    notices = Notices(emit)
    plan = plan_map(job, progress)
    out, card = Path(plan.job.out), plan.model.card

    with (
        keeping_unfinished_tiles(out),
        staged(out, job.overwrite, emit) as folder,
        plan.read_order.cache(),
    ):
        # Bring the dates into register and to one radiometry, and find their seasons.
        series = Series(
            plan.scenes,
            plan.grid,
            card.bands,
            plan.detector,
            progress.of("aligning"),
            levelled=card.levelled,
        )
        calendar = replace(plan.calendar, clear=[date.clear for date in series.dates])
        facts = SceneFacts.of(series, plan.model, calendar, progress.repeat)
        progress.finish("aligning")
        notices.add(*plan.notices, *imagery_notices(series, card))

        # Predict the tiles, just ahead of the writer that makes layers of them.
        predictor = Predictor(
            series, plan.model, job.device, calendar, facts, plan.layers, plan.alpha
        )
        with _start_workers(plan, predictor, progress) as workers:
            store = _open_store(plan, predictor, workers)
            schedule = TileSchedule(
                store, plan.area, plan.read_order, workers, progress.of("mapping")
            )
            with closing(schedule):
                if (percent := schedule.percent_stored()) is not None:
                    emit(Notice(Message("resumed", {"percent": percent})))
                writer = _layer_writer(plan, folder, schedule)
                layers, account = writer.write(plan.layers, store.read, progress.of("writing"))
            engines = workers.engines()
        for engine in engines:
            notices.add(*engine.notices)
        notices.add(*result_notices(layers, calendar))

        # Sum up.
        timeline = write_timeline(writer, layers, plan.calendar, progress.of("writing"))
        progress.of("writing")(1)  # the last chance to cancel
        summary = summarise(
            plan.job,
            series,
            card,
            layers,
            timeline=timeline,
            account=account,
            seasons=facts.seasons,
            min_pixels=plan.min_pixels,
            alpha=plan.alpha,
            engines=engine_names(engines),
            notices=notices.messages,
        )
        write_summary(summary, folder)
    return summary


def _start_workers(
    plan: MapPlan, predictor: Predictor, progress: JobProgress
) -> AbstractContextManager[Workers]:
    """This process's threads, or the workers of the job's Dask scheduler."""
    job = plan.job
    if not job.scheduler:
        threads = job.threads or min(os.cpu_count() or 1, _MOST_THREADS)
        return on_threads(predictor, threads, progress.repeat)
    try:
        from .inference.cluster import on_cluster
    except ImportError as error:
        raise CoppiceError("needs_cluster_extra") from error
    shared_paths = [job.out, *map(str, local_files(plan.scenes))]
    return on_cluster(job.scheduler, predictor, shared_paths, progress.repeat)


def _open_store(plan: MapPlan, predictor: Predictor, workers: Workers) -> TileStore:
    """It holds the tiles of an unfinished run already, if that run would have given the same."""
    engines = engine_names(workers.engines())
    key = resume_key(plan.job, predictor, local_files(plan.scenes), engines)
    return TileStore.open(Path(plan.job.out), key, predictor, workers.predict)


def _layer_writer(plan: MapPlan, folder: Path, schedule: TileSchedule) -> LayerWriter:
    return LayerWriter(
        folder=folder,
        grid=plan.grid,
        area=plan.area,
        blocks=schedule.blocks,
        min_pixels=plan.min_pixels,
        in_order=schedule.in_order,
        labels=plan.calendar.labels,
    )
