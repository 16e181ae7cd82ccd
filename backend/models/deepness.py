"""Reads the metadata of a model that was made for the Deepness plugin."""

from __future__ import annotations

import ast
import json
from contextlib import suppress
from typing import Any

import onnx

from ..contract.errors import CoppiceError
from .imported import USUAL_TILE, Segmenter
from .model import Model
from .wrapping import SegmenterSettings, wrap

_KEYS = {"model_type", "class_names", "names", "resolution", "seg_thresh"}
_BANDS = "red", "green", "blue", "nir"
_ANY_RESOLUTION = [0.03, 30.0]


def is_deepness(graph: onnx.ModelProto) -> bool:
    return any(entry.key in _KEYS for entry in graph.metadata_props)


def from_deepness(name: str, graph: onnx.ModelProto, classes: str | None) -> Model:
    """Each pixel gets the class that Deepness gives it, with Deepness's defaults."""
    metadata = _metadata(graph)
    names = class_names(name, graph)
    tile = int(metadata.get("tile_size", metadata.get("tiles_size", USUAL_TILE)))
    segmenter = Segmenter(name, graph, None, tile)
    if segmenter.bands > len(_BANDS):
        raise CoppiceError("model_needs_card", name=name, count=segmenter.bands)
    standardised = "standardization_mean" in metadata and "standardization_std" in metadata
    metres = float(metadata.get("resolution", 0)) / 100
    settings = SegmenterSettings(
        bands=_BANDS[: segmenter.bands],
        resolution=[metres, metres] if metres else _ANY_RESOLUTION,
        scale=255 if segmenter.takes_whole_numbers else 1,
        mean=metadata["standardization_mean"] if standardised else SegmenterSettings.mean,
        std=metadata["standardization_std"] if standardised else SegmenterSettings.std,
        names=names,
        overlap=float(metadata.get("tiles_overlap", 100 * SegmenterSettings.overlap)) / 100,
        floor=float(metadata.get("seg_thresh", SegmenterSettings.threshold)),
    )
    return wrap(segmenter, settings, classes)


def class_names(name: str, graph: onnx.ModelProto) -> list[list[str]]:
    """The names of each output's classes. Refuses a model that says it is no segmenter."""
    metadata = _metadata(graph)
    # Ultralytics writes `names` too, with a `task`; even its "segment" gives boxes.
    is_detector = metadata.get("task") in ("detect", "segment", "obb", "pose")
    default_kind = "Detector" if is_detector else "Segmentor"
    kind = str(metadata.get("model_type", default_kind)).capitalize()
    if kind not in ("Segmentor", "Segmenter", "Segmentation"):
        raise CoppiceError("other_kind_of_model", name=name, kind=kind)
    given = metadata.get("class_names", metadata.get("names")) or {}
    if isinstance(given, list) and all(isinstance(part, dict) for part in given):
        return [_in_order(part) for part in given]
    return [_in_order(given)]


def _in_order(names: Any) -> list[str]:
    if isinstance(names, list):
        return list(map(str, names))
    by_number = {int(number): str(name) for number, name in dict(names).items()}
    if sorted(by_number) != list(range(len(by_number))):
        raise ValueError("its classes are not numbered from 0 without a gap")
    return [by_number[number] for number in sorted(by_number)]


def _metadata(graph: onnx.ModelProto) -> dict[str, Any]:
    return {entry.key: _parsed(entry.value) for entry in graph.metadata_props}


def _parsed(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):  # class names may be a Python literal
        with suppress(ValueError, SyntaxError, RecursionError):
            return parse(text)
    return text
