"""One tile of one date."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...arrays import Array


@dataclass(frozen=True)
class Example:
    image: Array  # [rows, columns, bands], with 0 for no data
    label: Array  # 1, 0, or NaN for unknown
    origin: tuple[int, int]  # column and row, on a plane that all examples share
    carried: Array | None = None  # other dates' labels of this ground
    nir: Array | None = None
    source: int = 0  # which of the job's images it is from

    @property
    def is_labelled(self) -> bool:
        return not np.isnan(self.label).all()
