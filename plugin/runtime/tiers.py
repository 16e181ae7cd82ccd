"""Which tier of the backend a job needs, and what to say when it is missing."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingException

from ...backend.contract import jobs
from ..wording import tr
from .environment import backend_python, needs_upgrade
from .pins import MAPPING, TRAINING

_NEED_TORCH = (
    jobs.TrainJob,
    jobs.TrainClearingJob,
    jobs.LearnJob,
    jobs.CompareJob,
    jobs.SuggestJob,
    jobs.OutlineJob,
)


def tier_for_clouds(clouds: str) -> str:
    return TRAINING if clouds == "omnicloudmask" else MAPPING


def tier_for(job: jobs.Job) -> str:
    if isinstance(job, jobs.MapJob):
        return tier_for_clouds(job.clouds)
    return TRAINING if isinstance(job, _NEED_TORCH) else MAPPING


def require(tier: str) -> Path:
    """The Python that has this tier. If there is none, the error says how to install it."""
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
    advice = mapping if tier == MAPPING else training
    raise QgsProcessingException(f"{upgrade_notice(tier)} {advice}".strip())


def upgrade_notice(tier: str) -> str:
    """Why a tier that used to work is missing after an upgrade. Empty at any other time."""
    if not needs_upgrade(tier):
        return ""
    return tr(
        "This version of Coppice needs different libraries from the previous one. Your "
        "results, labels and models are kept."
    )
