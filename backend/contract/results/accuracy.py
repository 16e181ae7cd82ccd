"""A map's scores against a reference, as an EvaluateJob gives them. See docs/evaluate.md."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Optional

_OMIT_IF_NONE = {"omit_if_none": True}


@dataclass(frozen=True)
class PrecisionRecallPoint:
    threshold: float  # a pixel is yes where its score is at or over this
    precision: float
    recall: float


@dataclass(frozen=True)
class Evaluation:
    # Pixel by pixel.
    precision: float
    recall: float
    f1: float
    iou: float
    accuracy: float
    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int
    not_assessed: int  # pixels that the reference knows and the map does not
    beta: float
    f_beta: float
    miou: float

    # None where the rasters have no scale.
    hit_hectares: Optional[float]
    miss_hectares: Optional[float]
    false_alarm_hectares: Optional[float]
    neither_hectares: Optional[float]
    mapped_hectares: Optional[float]
    reference_hectares: Optional[float]
    scored_hectares: Optional[float]

    # A segment is right if the other mask touches it anywhere.
    segment_precision: float
    segment_recall: float
    segment_f1: float
    segment_iou: float
    segment_true_positives: int
    segment_false_positives: int
    segment_false_negatives: int
    segment_f_beta: float

    # A pixel is right if the other mask comes within `tolerance` of it.
    tolerance: float  # metres, or pixels where there is no scale
    tolerant_precision: float
    tolerant_recall: float
    tolerant_f1: float
    tolerant_iou: float
    tolerant_true_positives: int
    tolerant_false_positives: int
    tolerant_false_negatives: int
    tolerant_f_beta: float

    # Only with a raster of scores.
    average_precision: Optional[float] = field(default=None, metadata=_OMIT_IF_NONE)
    best_threshold: Optional[float] = field(default=None, metadata=_OMIT_IF_NONE)
    best_f_beta: Optional[float] = field(default=None, metadata=_OMIT_IF_NONE)
    curve: Optional[tuple[PrecisionRecallPoint, ...]] = field(default=None, metadata=_OMIT_IF_NONE)

    files: dict[str, str] = field(default_factory=dict)  # "layer", "curve", "page": those written
