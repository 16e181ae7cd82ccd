"""The job that turns a review's verdicts into labels, and fine-tunes the model on them."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np

from ...analysis.features import FeatureTable, concatenate
from ...analysis.pairs import ReviewedPair, reviewed_pairs
from ...analysis.totals import Totals
from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import (
    AUTO,
    LABEL_FIELD,
    OTHER,
    UNCHECKED,
    VEGETATION,
    Forest,
    Image,
    Labels,
    LearnJob,
    TrainClearingJob,
)
from ...contract.kinds import CLEARING
from ...contract.messages import Message
from ...contract.results.scenes import Scenes
from ...contract.results.training import TrainResult
from ...imagery.grid import Grid
from ...outputs.geopackage import write_table
from ..examples.sites import TrainingImage
from ..saving import train_and_save
from ..session import starting_model
from .examples import pair_sites
from .job import read_pairs, train
from .stages import PairSession


def run_learn(job: LearnJob, emit: Emit) -> TrainResult:
    """Each two scenes between which a patch with a verdict changed become a labelled pair."""
    totals = Totals.of(job.result, Forest(), emit)
    result, summary = totals.result, totals.result.summary
    reviewed = reviewed_pairs(totals)
    if not reviewed:
        raise CoppiceError("no_verdicts")
    scenes = result.scenes(lambda: emit(Progress(0, Message("opening"))))
    by_date = dict(zip(Scenes(summary).labels, scenes, strict=True))

    with tempfile.TemporaryDirectory() as folder:
        images, befores = [], []
        for number, pair in enumerate(reviewed):
            covered, bare = (by_date[date] for date in pair.dates)
            if pair.kind != CLEARING:  # a gain is a loss with its dates swapped
                covered, bare = bare, covered
            labels = _as_labels(pair, Path(folder, f"{number}.gpkg"), result.grid)
            images += [TrainingImage(sheet, labels, number) for sheet in covered.sheets]
            images += [TrainingImage(sheet, None, len(reviewed) + number) for sheet in bare.sheets]
            befores.append(Image(covered.name))
        sites = pair_sites(images, len(reviewed))

        # The images are open already, so this job only names them for the card.
        training = TrainClearingJob(
            images=tuple(befores),
            after=(),
            labels=(),
            out=job.out,
            minutes=job.minutes,
            start_from=summary.model.name if summary.job.model == AUTO else summary.job.model,
            alpha=summary.alpha,
            seed=job.seed,
            device=job.device,
            overwrite=job.overwrite,
        )

        def prepare() -> PairSession:
            return read_pairs(training, starting_model(training.start_from, images), sites, emit)

        description = Message("card_about_review", {"model": summary.model.name, "seed": job.seed})
        return train_and_save(training, prepare, train, description)


def _as_labels(pair: ReviewedPair, path: Path, grid: Grid) -> Labels:
    """Write the patches as a label layer, in which VEGETATION marks real change."""
    kinds = {VEGETATION: pair.accepted, OTHER: pair.rejected, UNCHECKED: pair.unchecked}
    parts = [
        FeatureTable(patches.outlines, {LABEL_FIELD: np.full(len(patches), kind, object)})
        for kind, patches in kinds.items()
    ]
    table = concatenate(parts)
    write_table(path, "labels", table.outlines, table.columns, grid, shape="MultiPolygon")
    return Labels(str(path))
