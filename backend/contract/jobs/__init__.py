"""What the backend can be asked to do. Each option is declared here, once: see `options`.

QGIS imports this package, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import json
from typing import Union, get_args

from ..codec import decode, encode
from .analysis import (
    NO_FIELD,
    REFERENCE_FIELD,
    EstimateJob,
    EvaluateJob,
    ExportJob,
    Forest,
    Permits,
    PermitsJob,
    SampleJob,
    Stands,
    StandsJob,
    TotalsJob,
)
from .catalogue import CATALOGUE
from .common import AUTO, DEVICES
from .comparison import CompareJob, CostJob, DataSet
from .mapping import (
    CLOUD_TESTS,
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
    TotalsJob,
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
_BY_NAME: dict[str, type[Job]] = {job.__name__: job for job in get_args(Job)}

# Sent to the worker, on a line of its own, to stop the job that it is running.
CANCEL = "cancel"


def to_json(job: Job) -> str:
    return json.dumps({"type": type(job).__name__, **encode(job, keep_transient=True)})


def from_json(line: str) -> Job:
    fields = json.loads(line)
    return decode(_BY_NAME[fields["type"]], fields)
