"""Starts the grounding model that a model file names. The engine loads this module by name."""

from __future__ import annotations

import json

from ..contract.errors import CoppiceError
from ..contract.jobs import CATALOGUE, DEVICES
from ..contract.jobs.catalogue import GROUNDING
from ..inference.engines import Runtime
from ..models.model import Model


def start(model: Model, device: str) -> Runtime:
    """The file is checked before torch is imported, so that the mapping tier can refuse it well."""
    name = model.card.name
    entry, prompt = _read_request(model)
    if device not in DEVICES:
        raise CoppiceError("grounding_engine", name=name, engine=device)
    try:
        from .zoo.grounding import open_accepted
    except ModuleNotFoundError as error:
        title = CATALOGUE[entry].title
        raise CoppiceError("grounding_needs_tier", name=name, model=title) from error
    return open_accepted(name, entry, prompt, device)


def _read_request(model: Model) -> tuple[str, str]:
    """The catalogue entry and the prompt."""
    try:
        request = json.loads(model.graph.graph.doc_string)
        entry, prompt = request["entry"], request["prompt"]
        if CATALOGUE[entry].family != GROUNDING or not isinstance(prompt, str):
            raise ValueError(entry)
    except (KeyError, TypeError, ValueError) as error:
        detail = repr(error)[:200]
        raise CoppiceError("model_corrupt", name=model.card.name, detail=detail) from error
    return entry, prompt
