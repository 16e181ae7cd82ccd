"""scikit-learn's random forest and RBF SVM, written out in ONNX's standard operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ....arrays import Array
from ....models.graphs import Graph
from .pixels import features, shape, worked_out

_TREES, _DEPTH, _FEWEST_IN_A_LEAF = 40, 10, 5
# How many are held for each pixel at once, which bounds the memory.
_TREES_AT_ONCE, _VECTORS_AT_ONCE = 4, 16


def fitted(name: str, bands: Sequence[str], pixels: Array, labels: Array, seed: int) -> Any:
    estimator = make_pipeline(StandardScaler(), SVC())
    if name == "random-forest":
        estimator = RandomForestClassifier(
            _TREES, max_depth=_DEPTH, min_samples_leaf=_FEWEST_IN_A_LEAF, random_state=seed
        )
    return estimator.fit(worked_out(features, bands, pixels), labels)


def graph_of(estimator: Any, bands: Sequence[str]) -> onnx.ModelProto:
    add = Graph()
    columns = add("Reshape", features(add, bands), np.array([estimator.n_features_in_, -1]))
    judge = _forest if isinstance(estimator, RandomForestClassifier) else _svm
    size = add("Shape", add.channel("image", 0))
    add.name(add("Reshape", judge(add, columns, estimator), size), "vegetation")
    return add.model({"image": shape(len(bands))}, {"vegetation": shape(1)})


def _forest(add: Graph, columns: str, forest: Any) -> str:
    """Every pixel steps down a few trees together. `columns` is [features, pixels]."""
    trees, total = [member.tree_ for member in forest.estimators_], add.constant(0)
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
    # The largest fp32 that is not over the threshold parts fp32 values just as that does.
    near = tree.threshold.astype(np.float32)
    threshold = np.where(near > tree.threshold, np.nextafter(near, np.float32(-np.inf)), near)
    tables = (
        np.where(is_leaf, 0, tree.feature).astype(np.int32),
        np.where(is_leaf, np.float32(1e4), threshold),
        np.where(is_leaf, number, number[tree.children_left]).astype(np.int32),
        tree.value[:, 0, 1] / tree.value[:, 0].sum(1),
    )
    return [np.pad(table[order], (0, length - len(order))) for table in tables]


def _svm(add: Graph, columns: str, pipeline: Any) -> str:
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
