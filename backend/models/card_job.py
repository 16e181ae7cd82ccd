"""The card job: saves somebody else's segmenter, with what its user says of it, as a model file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ..contract.errors import CoppiceError
from ..contract.events import Emit, Progress
from ..contract.jobs import PICTURE, CardJob
from ..contract.messages import Message
from ..contract.results.training import CardResult
from ..imagery.bands import SPECTRAL
from ..io.staging import staged_file
from .deepness import class_names
from .file import has_card, read_graph, reading_model
from .imported import USUAL_TILE, Segmenter
from .wrapping import SegmenterSettings, wrap

_LARGEST_SHARE = 2  # a mean over this is not of values from 0 to 1


def run_card(job: CardJob, emit: Emit) -> CardResult:
    """Wrap the segmenter as the job describes it, and save that as a new file."""
    emit(Progress(0, Message("saving_model")))
    path, out = Path(job.model), Path(job.out)
    bands = [band.strip().casefold() for band in job.bands.split(",")]
    _check(job, path, out, bands)
    with reading_model(path):
        graph = read_graph(path)
        if has_card(graph):
            raise CoppiceError("model_has_card", name=path.name)
        names = class_names(path.stem, graph)
        segmenter = Segmenter(path.stem, graph, len(bands), job.tile or USUAL_TILE)
        settings = SegmenterSettings(
            bands=bands,
            resolution=[job.resolution, job.resolution],
            units=job.units,
            scale=job.scale or _likely_scale(job, segmenter),
            mean=job.mean or SegmenterSettings.mean,
            std=job.std or SegmenterSettings.std,
            names=names,
            threshold=job.threshold,
            licence=job.licence,
        )
        model = wrap(segmenter, settings, job.classes)
    model = replace(model, card=replace(model.card, name=out.stem))
    with staged_file(out, job.overwrite) as draft:
        model.save(draft)
    return CardResult(str(out), model.card)


def _likely_scale(job: CardJob, segmenter: Segmenter) -> float:
    """The value that the segmenter takes for white, or for a reflectance of 1."""
    if segmenter.takes_whole_numbers or max(job.mean, default=0) > _LARGEST_SHARE:
        return 255 if job.units == PICTURE else 10_000
    return 1


def _check(job: CardJob, path: Path, out: Path, bands: list[str]) -> None:
    if not path.is_file():
        raise CoppiceError("missing", path=job.model)
    if out.exists() and out.samefile(path):
        raise CoppiceError("would_replace_original", path=job.out)
    if out.is_file() and not job.overwrite:
        raise CoppiceError("model_exists", path=job.out)
    if len(set(bands)) < len(bands) or not set(bands) <= set(SPECTRAL):
        raise CoppiceError("bad_card_bands", value=job.bands, choices=", ".join(SPECTRAL))
