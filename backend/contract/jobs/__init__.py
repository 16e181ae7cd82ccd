"""What the backend can be asked to do. Each default is written here, once.

QGIS imports this package, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import Any, Union, get_args

from .analysis import (
    ACCEPTED,
    NO_FIELD,
    REFERENCE_FIELD,
    REJECTED,
    REVIEW_FILE,
    REVIEW_FORMAT,
    VERDICTS,
    EstimateJob,
    EvaluateJob,
    ExportJob,
    Forest,
    Permits,
    PermitsJob,
    SampleJob,
    Stands,
    StandsJob,
    TallyJob,
)
from .catalogue import CATALOGUE
from .comparison import CompareJob, CostJob, DataSet
from .mapping import (
    AUTO,
    CLOUD_TESTS,
    DEVICES,
    ENGINES,
    LEAST_ALPHA,
    MOST_ALPHA,
    PICTURE,
    REFLECTANCE,
    CardJob,
    FeaturesJob,
    Image,
    InspectJob,
    MapJob,
)
from .report import PicturesJob, ReportJob
from .training import (
    CLEARING_NETWORKS,
    COMPLETE,
    EXTENT_METHODS,
    LABEL_FIELD,
    METHODS,
    NETWORKS,
    OTHER,
    UNCHECKED,
    VEGETATION,
    Labels,
    LearnJob,
    OutlineJob,
    SuggestJob,
    TrainClearingJob,
    TrainJob,
)

Job = Union[
    CardJob,
    CompareJob,
    CostJob,
    EstimateJob,
    EvaluateJob,
    SampleJob,
    ExportJob,
    PermitsJob,
    StandsJob,
    TallyJob,
    FeaturesJob,
    InspectJob,
    MapJob,
    PicturesJob,
    ReportJob,
    LearnJob,
    OutlineJob,
    SuggestJob,
    TrainClearingJob,
    TrainJob,
]
_JOBS: dict[str, Any] = {job.__name__: job for job in get_args(Job)}
_PARTS: dict[str, Any] = {
    **dict.fromkeys(("images", "after", "unlabelled"), Image),
    **{"labels": Labels, "stands": Stands, "permits": Permits, "forest": Forest},
    "estimates": EstimateJob,
    **{"test_images": Image, "test_labels": Labels, "transfer": DataSet},
}

# Sent to the worker, on a line of its own, to stop the job that it is running.
CANCEL = "cancel"


def to_json(job: Job) -> str:
    return json.dumps({"type": type(job).__name__, **asdict(job)})


def from_json(line: str) -> Job:
    fields = json.loads(line)
    for name, value in fields.items():
        if isinstance(value, list):
            fields[name] = tuple(_PARTS[name](**part) if name in _PARTS else part for part in value)
        elif isinstance(value, dict):
            fields[name] = _PARTS[name](**value)
    job: Job = _JOBS[fields.pop("type")](**fields)
    return job
