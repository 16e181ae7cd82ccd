"""What every section of a report draws on."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import shapely

from ..analysis.patch_table import Patches
from ..analysis.result import Entry, Result
from ..analysis.totals import Totals
from ..arrays import Array
from ..change.periods import CHANGES, CLEARING, VEGETATION
from ..contract.jobs import ReportJob
from ..contract.messages.language import numeral, say
from .camera import Camera
from .document import PictureStore


@dataclass(frozen=True)
class Subject:
    job: ReportJob
    ledger: Totals
    stands: Patches | None  # with `name`
    camera: Camera | None  # None where the imagery is gone
    album: PictureStore
    on_progress: Callable[[], None]

    @property
    def result(self) -> Result:
        return self.ledger.result

    @cached_property
    def dates(self) -> list[str]:
        """An undated image goes by its name."""
        return [entry["dates"][0] for entry in self.result.entries(VEGETATION)]

    @cached_property
    def periods(self) -> list[Entry]:
        """The layers that say what was assessed: clearing's, or that of the only date."""
        return self.result.entries(CLEARING) or self.result.entries(VEGETATION)

    @cached_property
    def changes(self) -> Patches | None:
        """Every patch that counts. None if there is one date."""
        return self.ledger.patches(*CHANGES)

    @property
    def is_assessed(self) -> bool:
        """Whether any of it was, in any period."""
        return any(entry["assessed_hectares"] for entry in self.periods)

    def date_shown(self, date: int) -> str:
        label, is_dated = self.dates[date], self.result.summary["images"][date]["date"]
        return label if is_dated else say("report_undated_image", name=label)

    def hectares_of(self, outlines: Array) -> float:
        return self.result.grid.hectares(float(shapely.area(outlines).sum()))

    def figure(self, hectares: float) -> str:
        """NaN is ground that was not assessed. Neither that nor a small patch may read as 0."""
        if math.isnan(hectares):
            return say("report_not_assessed_cell")
        places = 2 if self.result.grid.resolution > 2 else 3
        if 1e-6 < hectares < 0.5 * 10**-places:
            return "<" + numeral(10**-places)
        return numeral(hectares, f",.{places}f")

    def figures(self, hectares: Sequence[float]) -> list[str]:
        return [self.figure(value) for value in hectares]
