"""The job that turns a review's verdicts into labels, and fine-tunes the model on them."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ...analysis.patch_table import Patches, joined
from ...analysis.totals import Account, Totals
from ...change.periods import CLEARING, VEGETATION
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import (
    AUTO,
    LABEL_FIELD,
    OTHER,
    UNCHECKED,
    Forest,
    Image,
    Labels,
    LearnJob,
    TrainClearingJob,
)
from ...contract.messages import Message
from ...imagery.grid import Grid
from ...outputs.geopackage import write_table
from ..delivery import deliver
from ..examples.sites import Member
from .examples import pair_sites
from .job import prepare_sites, train


def run_learn(job: LearnJob, emit: Emit) -> dict[str, Any]:
    ledger = Totals.of(job.result, Forest(), emit)
    result = ledger.result
    reviewed = [a for a in ledger.accounts if a.reviewed.accepted or a.reviewed.rejected]
    if not reviewed:
        raise CoppiceError("no_verdicts")
    scenes = result.scenes(lambda: emit(Progress(0, Message("opening"))))
    by_label = dict(
        zip((entry["dates"][0] for entry in result.entries(VEGETATION)), scenes, strict=True)
    )

    with tempfile.TemporaryDirectory() as folder:
        members, images = [], []
        for number, account in enumerate(reviewed):
            # A gain is a loss with its dates swapped.
            dates = account.entry["dates"][:: 1 if account.entry["kind"] == CLEARING else -1]
            standing, bare = (by_label[date] for date in dates)
            labels = _as_labels(account, Path(folder, f"{number}.gpkg"), result.grid)
            members += [Member(sheet, labels, number) for sheet in standing.sheets]
            members += [Member(sheet, None, len(reviewed) + number) for sheet in bare.sheets]
            images.append(Image(standing.name))
        model = result.summary["model"]["name"] if result.job.model == AUTO else result.job.model
        settings = {name: getattr(job, name) for name in ("minutes", "seed", "device", "overwrite")}
        pairs = TrainClearingJob(
            tuple(images),
            (),
            (),
            job.out,
            start_from=model,
            alpha=result.summary["alpha"],
            **settings,
        )
        description = (
            f"{result.summary['model']['name']}, fine-tuned on a review (seed {job.seed})."
        )
        sites = pair_sites(members, len(reviewed))
        return deliver(
            pairs, lambda: prepare_sites(pairs, members, sites, emit), train, description
        )


def _as_labels(account: Account, path: Path, grid: Grid) -> Labels:
    reviewed = account.reviewed
    kinds = {VEGETATION: reviewed.accepted, OTHER: reviewed.rejected, UNCHECKED: reviewed.unchecked}
    table = joined(
        [
            Patches(part.outlines, {LABEL_FIELD: np.full(len(part), kind, object)})
            for kind, part in kinds.items()
        ]
    )
    write_table(path, "labels", table.outlines, table.columns, grid, shape="MultiPolygon")
    return Labels(str(path))
