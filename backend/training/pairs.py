"""One training example: two dates of one place."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from ..arrays import Array


@dataclass(frozen=True)
class Pair:
    """Each array's first axis is the date. Labels run from 0 to 1, and NaN is unknown."""

    images: Array  # [2, rows, columns, bands], 0 where there is no data
    vegetation: Array  # [2, rows, columns]
    loss_of_cover: Array  # [2, rows, columns]: from this date to the other
    forest: Array  # [2, 2, bands]: the median of this date's vegetation, here and on the other


@dataclass(frozen=True)
class Batch:
    """Pairs as tensors: all the first dates, then all the second dates."""

    images: Tensor
    vegetation: Tensor
    loss_of_cover: Tensor
    forest: Tensor

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Batch:
        images, vegetation, loss_of_cover, forest = (
            torch.from_numpy(np.stack([getattr(pair, field.name) for pair in pairs], 1))
            .flatten(0, 1)
            .float()
            for field in fields(Pair)
        )
        return cls(images.permute(0, 3, 1, 2), vegetation[:, None], loss_of_cover[:, None], forest)
