"""Which tier of the backend a job needs, and what to say when it is missing."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingException

from ...backend.contract import jobs
from ..wording import tr
from .environment import backend_python
from .pins import MAPPING, TRAINING


def tier_for_clouds(clouds: str) -> str:
    return TRAINING if clouds == "omnicloudmask" else MAPPING


def tier_for(job: jobs.Job) -> str:
    if isinstance(job, jobs.MapJob):
        return tier_for_clouds(job.clouds)
    training = (jobs.TrainJob, jobs.TrainClearingJob, jobs.LearnJob, jobs.CompareJob)
    need_torch = (*training, jobs.SuggestJob, jobs.OutlineJob)
    return TRAINING if isinstance(job, need_torch) else MAPPING


def require(tier: str) -> Path:
    """The Python that has this tier."""
    if (python := backend_python(tier)) is not None:
        return python
    mapping = tr(
        "Coppice's backend is not installed yet. Click Install in the Coppice panel, or run "
        "'Install the backend' (coppice:install)."
    )
    training = tr(
        "Training, its labelling aids and OmniCloudMask need the backend's training tier. Click "
        "Install in the Train tab, or run 'Install the backend' (coppice:install) with that tier."
    )
    raise QgsProcessingException(mapping if tier == MAPPING else training)
