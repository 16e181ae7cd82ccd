"""The change that counts, after the review and the user's definition of forest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from ..arrays import Array
from ..events import Emit, Progress
from ..inference.layers import CHANGES, CLEARING
from ..jobs import Forest, TallyJob
from ..messages import Message
from .forest import inside_forest
from .patch_table import Patches, joined
from .result import Entry, Result
from .review import Reviewed, review


@dataclass(frozen=True)
class Account:
    """One change layer."""

    entry: Entry
    reviewed: Reviewed
    counted: Patches
    dropped: dict[str, float]  # hectares, by the rule of the forest's definition


@dataclass(frozen=True)
class Ledger:
    result: Result
    accounts: list[Account]

    @classmethod
    def of(cls, folder: str, forest: Forest, emit: Emit) -> Ledger:
        def on_progress() -> None:
            emit(Progress(0, Message("tallying")))

        result, accounts = Result.open(folder), []
        for entry in result.entries(*CHANGES):
            on_progress()
            reviewed = review(result, entry)
            rules = forest if entry["kind"] == CLEARING else Forest()
            counted = inside_forest(result, entry, reviewed.counted, rules, on_progress)
            accounts.append(Account(entry, reviewed, *counted))
        return cls(result, accounts)

    def patches(self, *kinds: str) -> Patches | None:
        """Of every period, with `kind`, `date_from` and `date_to`. None if there is one date."""
        tables = [
            a.counted.marked(
                kind=a.entry["kind"], date_from=a.entry["dates"][0], date_to=a.entry["dates"][1]
            )
            for a in self.accounts
            if a.entry["kind"] in kinds
        ]
        return joined(tables) if tables else None

    def columns(self, patches: Patches) -> dict[str, Array]:
        """For a file: the attributes with the hectares, and what names a patch first."""
        hectares = shapely.area(patches.outlines) * self.result.grid.hectares(1)
        first = {name: patches.columns[name] for name in ("kind", "date_from", "date_to", "patch")}
        return {**first, "hectares": np.round(hectares, 8), **patches.columns}

    def totals(self) -> list[dict[str, Any]]:
        return [self._total(account) for account in self.accounts]

    def _total(self, account: Account) -> dict[str, Any]:
        reviewed = account.reviewed
        rejected, unchecked = reviewed.rejected.pixels, reviewed.unchecked.pixels
        accepted = reviewed.mapped.pixels - rejected - unchecked
        pixels = {
            "hectares": account.counted.pixels,
            "mapped": reviewed.mapped.pixels,
            "accepted": accepted,
            "rejected": rejected,
            "added": reviewed.accepted.pixels - accepted,
            "unchecked": unchecked,
        }
        return {
            **{name: account.entry[name] for name in ("kind", "dates", "patch_layer")},
            **{
                name: max(round(self.result.grid.hectares(n), 6), 0.0) for name, n in pixels.items()
            },
            "dropped": {rule: round(hectares, 6) for rule, hectares in account.dropped.items()},
        }


def run_tally(job: TallyJob, emit: Emit) -> dict[str, Any]:
    return {"layers": Ledger.of(job.result, job.forest, emit).totals()}
