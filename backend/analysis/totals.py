"""The change that counts, after the review and the user's definition of forest.

The tables, the export and the report all start from `Totals.of`, and so they agree.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import shapely

from ..contract.events import Emit, Progress
from ..contract.jobs import Forest, TotalsJob
from ..contract.kinds import CLEARING
from ..contract.messages import Message
from ..contract.results.account import statements
from ..contract.results.analysis import LayerTotals, Statements, TotalsResult
from ..contract.results.summary import Layer
from ..imagery.grid import Grid
from .features import FeatureTable, concatenate
from .forest import inside_forest
from .result import GriddedResult
from .review import ReviewedPatches, apply_review, read_verdicts

_LEADING_COLUMNS = "kind", "date_from", "date_to", "patch"


def run_totals(job: TotalsJob, emit: Emit) -> TotalsResult:
    totals = Totals.of(job.result, job.forest, emit)
    return TotalsResult(totals.layers, totals.statements)


@dataclass(frozen=True)
class Account:
    """One change layer, from the patches that were mapped to those that count."""

    layer: Layer
    reviewed: ReviewedPatches
    counted: FeatureTable
    totals: LayerTotals


@dataclass(frozen=True)
class Totals:
    result: GriddedResult
    accounts: list[Account]  # none if there is one date

    @classmethod
    def of(cls, folder: str, forest: Forest, emit: Emit) -> Totals:
        """Opens a result, and applies its review and the definition of forest to each change."""

        def on_progress() -> None:
            emit(Progress(0, Message("tallying")))

        result = GriddedResult.open(folder)
        changes = result.summary.changes
        verdicts = read_verdicts(result) if changes else []
        accounts = []
        for layer in changes:
            on_progress()
            reviewed = apply_review(result, layer, verdicts)
            # Only clearing starts from forest.
            rules = forest if layer.kind == CLEARING else Forest()
            counted, dropped = inside_forest(result, layer, reviewed.counted, rules, on_progress)
            totals = _layer_totals(layer, reviewed, counted, dropped, result.grid)
            accounts.append(Account(layer, reviewed, counted, totals))
        return cls(result, accounts)

    @property
    def layers(self) -> tuple[LayerTotals, ...]:
        return tuple(account.totals for account in self.accounts)

    @property
    def statements(self) -> Statements | None:
        return statements(self.result.summary, self.layers)

    def patches(self, *kinds: str) -> FeatureTable | None:
        """Those that count in any period, with `kind`, `date_from` and `date_to`.

        None if the result has no layer of these kinds.
        """
        tables = []
        for account in self.accounts:
            kind, (start, end) = account.layer.kind, account.layer.dates
            if kind in kinds:
                tables.append(
                    account.counted.with_constants(kind=kind, date_from=start, date_to=end)
                )
        return concatenate(tables) if tables else None

    def with_hectares(self, patches: FeatureTable) -> FeatureTable:
        """As files list them: what identifies a patch, its `hectares`, and then the rest."""
        hectares = shapely.area(patches.outlines) * self.result.grid.hectares(1)
        leading = {name: patches.columns[name] for name in _LEADING_COLUMNS}
        columns = {**leading, "hectares": np.round(hectares, 8), **patches.columns}
        return FeatureTable(patches.outlines, columns)


def _layer_totals(
    layer: Layer,
    reviewed: ReviewedPatches,
    counted: FeatureTable,
    dropped: dict[str, float],
    grid: Grid,
) -> LayerTotals:
    def hectares(pixels: float) -> float:
        return max(round(grid.hectares(pixels), 6), 0.0)

    mapped = reviewed.mapped.pixels
    rejected = reviewed.rejected.pixels
    unchecked = reviewed.unchecked.pixels
    accepted = mapped - rejected - unchecked  # without what was drawn beyond the mapped patches
    return LayerTotals(
        kind=layer.kind,
        dates=layer.dates,
        patch_layer=layer.patch_layer,
        hectares=hectares(counted.pixels),
        mapped=hectares(mapped),
        accepted=hectares(accepted),
        rejected=hectares(rejected),
        added=hectares(reviewed.accepted.pixels - accepted),
        unchecked=hectares(unchecked),
        dropped={rule: round(area, 6) for rule, area in dropped.items()},
    )
