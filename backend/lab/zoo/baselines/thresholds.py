"""Vegetation where an index is high, and clearing where NDVI falls."""

from __future__ import annotations

import numpy as np
import onnx

from ....arrays import Array
from ....models.graphs import Graph
from .pixels import INDEX_BANDS, normalised_difference, rvi, shape, worked_out

DIFFERENCE = "ndvi-difference"
USUAL_FALL = 0.2  # of NDVI, where there are no labels of clearing
_STEEPNESS = {"NDVI": 40, "RVI": 10}  # of the confidence, which leaves the threshold where it is


def fitted(name: str, pixels: Array, labels: Array) -> tuple[onnx.ModelProto, list[str]]:
    """The graph, and its rule in words."""
    formula = rvi if name == "rvi" else normalised_difference
    least = best_threshold(worked_out(formula, INDEX_BANDS, pixels)[:, 0], labels)
    return graph_of("RVI" if name == "rvi" else "NDVI", least, USUAL_FALL * (name == DIFFERENCE))


def best_threshold(values: Array, labels: Array, weights: Array | None = None) -> float:
    """That over which the values match the labels with the highest IoU."""
    levels, places = np.unique(-values, return_inverse=True)
    weights = np.ones(len(values)) if weights is None else weights
    hits, alarms = (np.bincount(places, weights * part).cumsum() for part in (labels, ~labels))
    best = int(np.argmax(hits / (hits[-1] + alarms)))
    return -float(levels[best] + np.append(levels, levels[-1] + 0.01)[best + 1]) / 2


def graph_of(index: str, least: float, fall: float = 0) -> tuple[onnx.ModelProto, list[str]]:
    """With a `fall`, it has a change stage."""
    add = Graph()

    def over(values: str, threshold: float) -> str:
        return add("Sigmoid", add("Mul", add("Sub", values, threshold), _STEEPNESS[index]))

    values = rvi(add, INDEX_BANDS) if index == "RVI" else normalised_difference(add, INDEX_BANDS)
    add.name(over(values, least), "vegetation")
    inputs, outputs = {"image": shape(len(INDEX_BANDS))}, {"vegetation": shape(1)}
    rules = [f"Vegetation where {index} is over {least:.3g}"]
    if fall:
        add.name(values, "features")
        add.name(over(add("Sub", "before", "after"), fall), "change")
        inputs |= dict.fromkeys(("before", "after"), shape(1))
        outputs |= dict.fromkeys(("features", "change"), shape(1))
        rules.append(f"Clearing where it then falls by over {fall:.3g}")
    return add.model(inputs, outputs), rules
