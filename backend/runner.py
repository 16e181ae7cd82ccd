"""Runs any job, for the worker and the command line alike."""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable

import cv2

from .contract import jobs
from .contract.codec import encode
from .contract.errors import CancelledError, CoppiceError, explain
from .contract.events import Cancelled, Done, Emit, Failed
from .contract.messages.language import speaking
from .contract.settings import check_settings, language_of
from .io.datasets import reading

_RunFunction = Callable[[jobs.Job, Emit], object]

# By name, so that torch is loaded only for a job that needs it.
_RUNNERS: dict[type, tuple[str, str]] = {
    jobs.InspectJob: (".inspection", "run_inspect"),
    jobs.MapJob: (".pipeline", "run_map"),
    jobs.FeaturesJob: (".inspection", "run_features"),
    jobs.CardJob: (".models.card_job", "run_card"),
    jobs.TotalsJob: (".analysis.totals", "run_totals"),
    jobs.StandsJob: (".analysis.stands", "run_stands"),
    jobs.PermitsJob: (".analysis.permits", "run_permits"),
    jobs.ExportJob: (".analysis.export", "run_export"),
    jobs.SampleJob: (".analysis.estimation.sample", "run_sample"),
    jobs.EstimateJob: (".analysis.estimation.estimate", "run_estimate"),
    jobs.EvaluateJob: (".report.evaluation", "run_evaluate"),
    jobs.PicturesJob: (".report.pictures", "run_pictures"),
    jobs.ReportJob: (".report.job", "run_report"),
    jobs.TrainJob: (".training.job", "run_train"),
    jobs.TrainClearingJob: (".training.clearing.job", "run_train_clearing"),
    jobs.LearnJob: (".training.clearing.from_review", "run_learn"),
    jobs.CompareJob: (".lab.comparison.job", "run_compare"),
    jobs.CostJob: (".lab.comparison.cost", "run_cost"),
    jobs.SuggestJob: (".training.assistants.suggest", "run_suggest"),
    jobs.OutlineJob: (".training.assistants.outline", "run_outline"),
}


def run(job: jobs.Job, emit: Emit) -> Done | Failed | Cancelled:
    """`emit` stops the job by raising CancelledError."""
    cv2.setNumThreads(0)  # tiles already have a thread each
    # A GeoPackage is a draft until it is whole, so each table need not wait for the disk.
    os.environ.setdefault("OGR_SQLITE_SYNCHRONOUS", "OFF")
    try:
        check_settings(job)
        with reading(), speaking(language_of(job)):
            result = _function_for(job)(job, emit)
        return Done(encode(result))
    except CancelledError:
        return Cancelled()
    except Exception as error:
        return Failed(explain(error))


def _function_for(job: jobs.Job) -> _RunFunction:
    module, name = _RUNNERS[type(job)]
    if _trains_in_lab(job):
        module = ".lab.train"
    try:
        function: _RunFunction = getattr(importlib.import_module(module, __package__), name)
    except ModuleNotFoundError as error:
        raise CoppiceError("needs_training_tier") from error
    return function


def _trains_in_lab(job: jobs.Job) -> bool:
    """The catalogue's models and the baselines are not part of `training`."""
    if isinstance(job, jobs.TrainClearingJob):
        return job.network == "ndvi-difference"
    return isinstance(job, jobs.TrainJob) and bool(job.network)
