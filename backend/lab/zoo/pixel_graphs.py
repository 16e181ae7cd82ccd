"""Per-pixel models as graphs of ONNX's standard operators, so that they map like any other.

They are index thresholds, and scikit-learn's random forest and RBF SVM.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from sklearn.ensemble import RandomForestClassifier

from ...arrays import Array
from ...models.graphs import GraphBuilder, run_graph

INDEX_BANDS = ["red", "nir"]
Formula = Callable[
    [GraphBuilder, Sequence[str]], str
]  # of the graph's `image`, which has these bands

_PAIRS = ("nir", "red"), ("green", "red"), ("green", "blue"), ("nir", "swir1"), ("nir", "swir2")
_TINY = 1e-6  # no data is 0 in every band
_MOST_RVI = 50
_STEEPNESS = {"NDVI": 40, "RVI": 10}  # of the confidence, which leaves the threshold where it is
# How many are held for each pixel at once, which bounds the memory.
_TREES_AT_ONCE, _VECTORS_AT_ONCE = 4, 16


def normalised_difference(
    add: GraphBuilder, bands: Sequence[str], pair: Sequence[str] = _PAIRS[0]
) -> str:
    """NDVI, unless another pair of bands is given."""
    first, second = (add.channel("image", bands.index(band)) for band in pair)
    return add("Div", add("Sub", first, second), add("Max", add("Add", first, second), _TINY))


def rvi(add: GraphBuilder, bands: Sequence[str]) -> str:
    """The ratio vegetation index, capped."""
    red, nir = (add.channel("image", bands.index(band)) for band in INDEX_BANDS)
    return add("Min", add("Div", nir, add("Max", red, _TINY)), _MOST_RVI)


def features(add: GraphBuilder, bands: Sequence[str]) -> str:
    """The bands, and every normalised difference that they allow."""
    pairs = [pair for pair in _PAIRS if set(pair) <= set(bands)]
    return add("Concat", "image", *(normalised_difference(add, bands, p) for p in pairs), axis=1)


def evaluate_formula(formula: Formula, bands: Sequence[str], pixels: Array) -> Array:
    """[pixels, values] from [pixels, bands], by the very operators that will map."""
    add = GraphBuilder()
    add.name(formula(add, bands), "values")
    model = add.model({"image": _raster_shape(len(bands))}, {"values": None})
    image = np.ascontiguousarray(pixels.T[None, :, None], np.float32)
    (values,) = run_graph(model.SerializeToString(), image, ["values"])
    return values[0, :, 0].T


def threshold_graph(index: str, least: float, fall: float = 0) -> onnx.ModelProto:
    """Vegetation where "NDVI" or "RVI" is over `least`. With a `fall`, it has a change stage."""
    add = GraphBuilder()

    def over(values: str, threshold: float) -> str:
        return add("Sigmoid", add("Mul", add("Sub", values, threshold), _STEEPNESS[index]))

    values = rvi(add, INDEX_BANDS) if index == "RVI" else normalised_difference(add, INDEX_BANDS)
    add.name(over(values, least), "vegetation")
    inputs = {"image": _raster_shape(len(INDEX_BANDS))}
    outputs = {"vegetation": _raster_shape(1)}
    if fall:
        add.name(values, "features")
        add.name(over(add("Sub", "before", "after"), fall), "change")
        inputs |= dict.fromkeys(("before", "after"), _raster_shape(1))
        outputs |= dict.fromkeys(("features", "change"), _raster_shape(1))
    return add.model(inputs, outputs)


def classifier_graph(estimator: Any, bands: Sequence[str]) -> onnx.ModelProto:
    """`estimator` is a random forest, or a scaler and an SVM, fitted on `features`."""
    add = GraphBuilder()
    columns = add("Reshape", features(add, bands), np.array([estimator.n_features_in_, -1]))
    classify = _forest if isinstance(estimator, RandomForestClassifier) else _svm
    size = add("Shape", add.channel("image", 0))
    add.name(add("Reshape", classify(add, columns, estimator), size), "vegetation")
    return add.model({"image": _raster_shape(len(bands))}, {"vegetation": _raster_shape(1)})


def _forest(add: GraphBuilder, columns: str, forest: Any) -> str:
    """Every pixel steps down a few trees together. `columns` is [features, pixels]."""
    trees = [member.tree_ for member in forest.estimators_]
    total = add.constant(0)
    count = add("Shape", columns, start=1)
    for first in range(0, len(trees), _TREES_AT_ONCE):
        group = trees[first : first + _TREES_AT_ONCE]
        most = max(tree.node_count for tree in group)
        tables = zip(*(_tables(tree, most) for tree in group), strict=True)
        feature, threshold, child, share = (add.constant(np.stack(table)) for table in tables)
        nodes = add("Expand", np.zeros((len(group), 1), np.int32), count)
        for _ in range(max(tree.max_depth for tree in group)):
            values = add("GatherElements", columns, add("GatherElements", feature, nodes, axis=1))
            right = add("Greater", values, add("GatherElements", threshold, nodes, axis=1))
            step = add("Cast", right, to=onnx.TensorProto.INT32)
            nodes = add("Add", add("GatherElements", child, nodes, axis=1), step)
        shares = add("GatherElements", share, nodes, axis=1)
        total = add("Add", total, add("MatMul", np.ones((1, len(group))), shares))
    return add("Div", total, len(trees))


def _tables(tree: Any, length: int) -> list[Array]:
    """Each node's feature, threshold, left child and share of vegetation.

    The nodes are renumbered so that a right child follows its left. A leaf is its own child.
    """
    is_leaf = tree.children_left < 0
    order = np.append(0, np.column_stack([tree.children_left, tree.children_right])[~is_leaf])
    number = np.argsort(order)
    # Rounded down to fp32, a threshold splits fp32 values exactly as it did before.
    near = tree.threshold.astype(np.float32)
    threshold = np.where(near > tree.threshold, np.nextafter(near, np.float32(-np.inf)), near)
    tables = (
        np.where(is_leaf, 0, tree.feature).astype(np.int32),
        np.where(is_leaf, np.float32(1e4), threshold),
        np.where(is_leaf, number, number[tree.children_left]).astype(np.int32),
        tree.value[:, 0, 1] / tree.value[:, 0].sum(1),
    )
    return [np.pad(table[order], (0, length - len(order))) for table in tables]


def _svm(add: GraphBuilder, columns: str, pipeline: Any) -> str:
    """The kernel's exponent, -gamma |x - v|², is one product with the rows x, |x|² and 1."""
    scaler, svm = pipeline[0], pipeline[1]
    vectors, gamma = svm.support_vectors_, svm._gamma
    scaled = add("Div", add("Sub", columns, scaler.mean_[:, None]), scaler.scale_[:, None])
    lengths = add("ReduceSumSquare", scaled, axes=[0])
    rows = add("Concat", scaled, lengths, add("Expand", 1, add("Shape", lengths)), axis=0)
    factors = gamma * np.column_stack([2 * vectors, -np.ones(len(vectors)), -(vectors**2).sum(1)])
    total = add.constant(svm.intercept_[0])
    for first in range(0, len(vectors), _VECTORS_AT_ONCE):
        part = slice(first, first + _VECTORS_AT_ONCE)
        kernel = add("Exp", add("MatMul", factors[part], rows))
        total = add("Add", total, add("MatMul", svm.dual_coef_[:, part], kernel))
    return add("Sigmoid", add("Mul", total, 2))


def _raster_shape(channels: int) -> tuple[int | str, ...]:
    return 1, channels, "rows", "columns"
