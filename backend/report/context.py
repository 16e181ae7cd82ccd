"""What every section of a report draws on."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import shapely

from ..analysis.features import FeatureTable
from ..analysis.result import GriddedResult
from ..analysis.totals import Totals
from ..arrays import Array
from ..contract.jobs import ReportJob
from ..contract.kinds import CHANGES
from ..contract.messages.language import numeral, say
from ..contract.results.account import reasons
from ..contract.results.scenes import Scenes
from ..contract.results.summary import Layer
from .document import PictureStore
from .pictures import ImageryRenderer


@dataclass(frozen=True)
class ReportContext:
    job: ReportJob
    totals: Totals
    stands: FeatureTable | None  # with `name`
    renderer: ImageryRenderer | None  # None where the imagery is gone
    pictures: PictureStore
    on_progress: Callable[[], None]

    @property
    def result(self) -> GriddedResult:
        return self.totals.result

    @cached_property
    def dates(self) -> list[str]:
        return self.result.dates

    @cached_property
    def scenes(self) -> Scenes:
        return Scenes(self.result.summary)

    @cached_property
    def periods(self) -> list[Layer]:
        return self.result.periods

    @cached_property
    def changes(self) -> FeatureTable | None:
        """Every patch that counts. None if there is one date."""
        return self.totals.patches(*CHANGES)

    @property
    def is_series(self) -> bool:
        return len(self.periods) > 1

    @property
    def is_assessed(self) -> bool:
        """Whether any of the area was, in any period."""
        return any(layer.assessed_hectares for layer in self.periods)

    def date_caption(self, label: str) -> str:
        """A scene's date, or its name with a note that it has none."""
        return label if self.scenes.image(label).date else say("report_undated_image", name=label)

    def why_not_assessed(self, layer: Layer) -> str:
        """Its hectares for each reason."""
        return "; ".join(
            say("hectares_because", hectares=self.format_area(area), reason=say(f"because_{name}"))
            for name, area in reasons(layer).items()
        )

    def hectares_of(self, outlines: Array) -> float:
        return self.result.grid.hectares(float(shapely.area(outlines).sum()))

    def format_area(self, hectares: float) -> str:
        """NaN is ground that was not assessed. Neither that nor a small patch may read as 0."""
        if math.isnan(hectares):
            return say("report_not_assessed_cell")
        places = 2 if self.result.grid.resolution > 2 else 3
        least = 10**-places
        if abs(hectares) < 0.5 * least:
            if abs(hectares) > 1e-6:
                return "<" + numeral(least) if hectares > 0 else ">" + numeral(-least)
            hectares = 0  # and not -0
        return numeral(hectares, f",.{places}f")

    def format_areas(self, hectares: Iterable[float]) -> list[str]:
        return [self.format_area(value) for value in hectares]
