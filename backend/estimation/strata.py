"""The pixels and hectares of each of a map's classes, counted window by window."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..arrays import UNKNOWN, Array
from ..errors import CoppiceError
from ..events import Emit, Notice, Progress
from ..messages import Message
from .class_map import ClassMap

MOST_CLASSES = 64


@dataclass(frozen=True)
class Stratum:
    pixels: Array  # in each of its parts, such as the windows of the map
    hectares: Array


def measure_strata(class_map: ClassMap, emit: Emit, share: float) -> dict[int, Stratum]:
    """By class, in rising order. `share` is how much of the whole job this is."""
    windows, name = class_map.windows(), class_map.name
    strata: dict[int, Stratum] = defaultdict(
        lambda: Stratum(np.zeros(len(windows), np.int64), np.zeros(len(windows)))
    )
    for number, window in enumerate(windows):
        emit(Progress(share * number / len(windows), Message("measuring_classes")))
        values, assessed = class_map.read(window)
        if not assessed.any():
            continue
        row_hectares = class_map.row_hectares(window, assessed)
        while assessed.any():  # peels off a class at a time, which beats sorting the pixels
            value = values.flat[assessed.argmax()]
            is_class = assessed & (values == value)
            assessed ^= is_class
            stratum, in_rows = strata[int(value)], is_class.sum(1, dtype=np.uint16)
            if value != int(value) or len(strata) > MOST_CLASSES:
                raise CoppiceError("not_classes", name=name, most=MOST_CLASSES)
            stratum.pixels[number], stratum.hectares[number] = in_rows.sum(), in_rows @ row_hectares
    if not strata:
        raise CoppiceError("map_is_empty", name=name)
    if set(strata) == {0, 1, UNKNOWN}:  # a mask that lost its nodata value on the way
        del strata[UNKNOWN]
        emit(Notice(Message("took_255_as_unassessed", {"name": name})))
    if set(strata) == {1} and class_map.dataset.nodata == 0:
        emit(Notice(Message("zero_is_nodata", {"name": name})))
    return dict(sorted(strata.items()))
