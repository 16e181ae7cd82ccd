"""`comparison.json`: how well, and at what cost, each of several models maps the same ground.

The file leaves out the keys of whatever was not measured, so those parts are typed dicts.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Optional, TypedDict

from ..codec import Json
from ..messages import Message

FORMAT = 1


class Cost(TypedDict, total=False):
    """What the cost job returns. A count is None where the graph does not allow it."""

    parameters: Optional[int]
    gflops: Optional[float]  # for a megapixel of map
    seconds: float  # likewise
    megabytes: float  # the peak of the whole process
    engine: str


class IouChange(TypedDict):
    """The effect of one degradation of the imagery."""

    kind: str
    level: float
    change: float


class Robustness(TypedDict, total=False):
    iou: float  # on the imagery as it is
    mean: float
    worst: IouChange
    conditions: list[IouChange]
    reason: Json  # in place of the rest: a message on why it was not measured


class TransferScores(TypedDict, total=False):
    native: dict[str, float]  # at that imagery's own resolution
    matched: dict[str, float]  # resampled to the training imagery's
    reason: Json  # in place of the rest: a message on why it was not measured


@dataclass(frozen=True)
class CurvePoint:
    share: float  # of the training time
    loss: float
    iou: Optional[float]


@dataclass
class ComparedModel:
    """One model's row. It is filled in step by step, so that a cancel keeps what is finished."""

    name: str  # as the user gave it
    title: str
    trained: bool
    model: Optional[str] = None  # what to map with: a path, or a bundled model's name
    reason: Optional[Message] = None  # why it has no scores
    scores: dict[str, float] = field(default_factory=dict)  # by metric
    interval: Optional[list[float]] = None  # 95%, of the IoU
    tied: bool = False  # it is the best, or can't be told from the best
    training_seconds: Optional[float] = None
    curve: list[CurvePoint] = field(default_factory=list)
    cost: Cost = field(default_factory=Cost)
    robustness: Robustness = field(default_factory=Robustness)
    transfer: list[TransferScores] = field(default_factory=list)  # one for each transfer set


@dataclass(frozen=True)
class ScoredArea:
    own: bool  # the user gave test images, so no labelled place was held out for the test
    hectares: float
    places: int  # squares, which the confidence intervals resample
    metres: float  # a square's side


@dataclass(frozen=True)
class TransferArea:
    name: str
    hectares: float
    native: float  # metres a pixel
    matched: Optional[float]


@dataclass(frozen=True)
class Comparison:
    format: int
    date: str
    verdict: Message
    best: Optional[str]  # a path, or a bundled model's name
    caveats: tuple[Message, ...]
    stopped: bool
    seed: int
    minutes: float
    training_minutes: float
    test: ScoredArea
    robustness_hectares: Optional[float]
    transfer: tuple[TransferArea, ...]
    models: tuple[ComparedModel, ...]  # best first


@dataclass(frozen=True)
class CompareResult(Comparison):
    """What the compare job returns: the comparison, and the paths of its files."""

    json: str
    csv: str
    page: str
