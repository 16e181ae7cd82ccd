"""Does a series teach the model anything? `python benchmarks/self_training.py DATA [--model FILE]`.

Each series is mapped. The network's last layer is refitted to that map's stable ground, anchored
to its own weights, and the series is mapped again. It takes no labels, and no torch.
"""

from __future__ import annotations

import argparse
import copy
import functools
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller as case
from pathlib import Path

import cv2
import numpy as np
import onnx
import rasterio
from maps import Coppice, Maps, Method, Request
from onnx import numpy_helper
from rule import Stack
from satellite import figure, print_row
from satellite_cases import Cases

from coppice.backend.arrays import UNKNOWN, Array
from coppice.backend.contract.jobs import AUTO
from coppice.backend.contract.kinds import VEGETATION
from coppice.backend.models.model import Model

_LAYER = "network.vegetation."  # each stage has a copy of its weight and bias
_CHANNELS = 16  # the last of the features, which that layer reads
_MOST_PIXELS = 2000  # of each date
_ANCHOR = 0.02  # the cost of moving the weights, beside the mean log loss
_NEWTON_STEPS = 8
_SURE = 0.8
_SWING = 0.25  # of NDVI, between green dates

# For each date that teaches, each pixel's label: 1, 0 or NaN. It is given the stable ground's.
Teacher = Callable[[Stack, Array], dict[int, Array]]


def as_mapped(stack: Stack, stable: Array) -> dict[int, Array]:
    """The history's own word, on each green date."""
    return dict.fromkeys(stack.green_dates(), stable)


def where_sure(stack: Stack, stable: Array) -> dict[int, Array]:
    """Only where the green dates agree well. Open ground also teaches in every other season."""
    green = stack.green_dates()
    chance = np.nanmean([stack.chance_of_trees(date) for date in green], 0)
    sure = np.where(np.abs(stable - chance) < 1 - _SURE, stable, np.nan)
    only_open = np.where(sure == 0, 0, np.nan)
    return {date: sure if date in green else only_open for date in range(len(stack.dates))}


def by_steadiness(stack: Stack, stable: Array) -> dict[int, Array]:
    """Adds what no one date shows: ground that browns and greens again within years is no wood."""
    green = stack.green_dates()
    greenness, years = stack.greenness[green], stack.plan.calendar.years[green]
    swings = np.zeros(stable.shape, int)
    for number, brown in enumerate(greenness[:-1]):
        is_soon = ~(years[number + 1 :] - years[number] > 1)
        swings += (greenness[number + 1 :][is_soon] - brown > _SWING).any(0)
    return dict.fromkeys(green, np.where(swings > len(green) // 10, 0, stable))


TEACHERS: dict[str, Teacher] = {
    "As mapped": as_mapped,
    "Where sure": where_sure,
    "By steadiness": by_steadiness,
}


@dataclass(frozen=True)
class SelfTrained:
    untaught: Method
    coppice: Coppice
    teacher: Teacher

    def __call__(self, request: Request) -> Maps:
        stack = Stack.of(request, self.coppice.model)
        labels = self.teacher(stack, stable_ground(self.untaught(request)))
        model, path = stack.plan.model, self.coppice.scratch / "self_trained.onnx"
        weights = refit(last_layer(model), *examples(stack, labels))
        with_last_layer(model, weights).save(path)
        return replace(self.coppice, model=str(path))(request)


def stable_ground(maps: Maps) -> Array:
    """1 where it is always wooded and 0 where never, away from the edges, and otherwise NaN."""
    covers = np.array(maps.masks[VEGETATION])
    changed = np.zeros(covers.shape[1:], bool)
    for kind in set(maps.masks) - {VEGETATION}:
        changed |= maps.ever(kind) == 1
    labels = np.full(changed.shape, np.nan)
    for value in (0, 1):
        always = np.isin(covers, (value, UNKNOWN)).all(0) & (covers == value).any(0) & ~changed
        labels[cv2.erode(always.view(np.uint8), np.ones((3, 3))).view(bool)] = value
    return labels


def examples(stack: Stack, labels: dict[int, Array]) -> tuple[Array, Array]:
    """Features, with a last column of ones, and their labels."""
    rng, features, truth = np.random.default_rng(0), [np.empty((0, _CHANNELS))], [np.empty(0)]
    for date, plane in labels.items():
        known = np.argwhere(np.isfinite(plane) & stack.dates[date].clear)
        if len(known):
            rows, columns = rng.permutation(known)[:_MOST_PIXELS].T
            encoded = np.asarray(stack.encode(date).features)[0, -_CHANNELS:]
            features.append(encoded[:, rows, columns].T)
            truth.append(plane[rows, columns])
    padded = np.pad(np.concatenate(features), ((0, 0), (0, 1)), constant_values=1)
    return padded, np.concatenate(truth)


def refit(start: Array, features: Array, truth: Array) -> Array:
    """Logistic regression, drawn towards `start`."""
    weights, count = start.astype(float), max(len(truth), 1)
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        slope = features.T @ (chance - truth) / count + _ANCHOR * (weights - start)
        curve = (features.T * chance * (1 - chance)) @ features / count
        step = np.linalg.solve(curve + _ANCHOR * np.eye(len(start)), slope)
        weights -= step / max(np.linalg.norm(step), 1)  # a full step can overshoot
    return weights


def last_layer(model: Model) -> Array:
    """Its weights, and then its bias."""
    parts = (_tensors(model, name)[0] for name in ("weight", "bias"))
    return np.concatenate([numpy_helper.to_array(part).ravel() for part in parts])


def with_last_layer(model: Model, weights: Array) -> Model:
    model = replace(model, graph=copy.deepcopy(model.graph))
    for name, values in (("weight", weights[:-1]), ("bias", weights[-1:])):
        for tensor in _tensors(model, name):
            shaped = values.astype(np.float32).reshape(tensor.dims)
            tensor.CopyFrom(numpy_helper.from_array(shaped, tensor.name))
    return model


def _tensors(model: Model, name: str) -> list[onnx.TensorProto]:
    return [t for t in model.graph.graph.initializer if t.name.endswith(_LAYER + name)]


# Choose by the held-out rows alone. The test sets are only reported.
ROWS = {
    "Held out: Cariboo, regrowth F1": case("cariboo"),
    "Held out: Cariboo, vegetation IoU in 2008": case("cariboo_vegetation"),
    "Held out: Costa Rica, both dates together, IoU": case("costa_rica_together"),
    "Held out: Belgium a, 44 dates, % cleared": case("quiet_series", "train/belgium_farmland/a_*"),
    "Held out: Belgium a, 44 dates, % of its fields ever wooded": case("belgian_fields"),
    "Held out: Belgium a, 44 dates, % of all ever wooded": case("belgian_woods"),
    "Held out: Belgium a, % of pairs with ≤ 1.5% cleared": case("belgian_pairs", "a"),
    "Held out: S2GLC, one date each, IoU": case("s2glc"),
    "Test: Finland, 12 months, IoU in month 10": case("finland_together"),
    "Test: Slovenia, 5 scenes, IoU in scene 3": case("slovenia_together"),
    "Test: Meuse, the pair, F1": case("meuse_pair"),
    "Test: Meuse, 97 dates, F1": case("meuse_series"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=AUTO, help="a model file, in place of the bundled one")
    options = parser.parse_args()
    warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
    warnings.filterwarnings("ignore", "All-NaN|Mean of empty")  # ground that is never clear
    with tempfile.TemporaryDirectory() as folder:
        coppice = Coppice(Path(folder), options.model)
        untaught = functools.cache(coppice)
        methods = [untaught, *(SelfTrained(untaught, coppice, t) for t in TEACHERS.values())]
        columns = [Cases(options.data, Path(folder), method) for method in methods]
        print_row("Case", "The history alone", *TEACHERS)
        print_row(*["---"] * (len(columns) + 1))
        for name, measure in ROWS.items():
            print_row(name, *(figure(measure(cases)) for cases in columns))


if __name__ == "__main__":
    main()
