"""Marks an OpenVINO graph's convolutions to run in 8 bits, with ranges taken from the scene."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import openvino
from openvino import opset13 as ops

from ...arrays import Array

Ranges = dict[str, Array]  # by a node's name, its output's [least, greatest and mean, channels]

_FEWEST_CHANNELS = 8  # narrower layers are the first and last, where rounding costs most
_MOST_CHANNELS = 128  # in wider layers one value stands for much ground, and so does its error
# Elsewhere a channel may go further than in the sample, and above all one that was quiet there.
_HEADROOM, _QUIETEST = 1.4, 0.25


def calibrate(
    model: openvino.Model,
    sample: Sequence[Array],
    compiled: Callable[[openvino.Model], openvino.CompiledModel],
) -> Ranges:
    if not sample:
        raise ValueError("int8 needs a sample of the scene")
    model = model.clone()
    sources = {
        _name(port): port.get_source_output()
        for layer in _layers(model)
        for port in _entries(layer.input(0))
    }
    if not sources:
        raise ValueError("the model has no layers for int8")
    measures, axes = (ops.reduce_min, ops.reduce_max, ops.reduce_mean), np.array([0, 2, 3])
    ends = [ops.concat([f(s, axes) for f in measures], 0) for s in sources.values()]
    measure = compiled(openvino.Model(ends, model.get_parameters()))
    seen = zip(*(measure(image[None]).to_tuple() for image in sample), strict=True)
    ranges = {}
    for name, windows in zip(sources, seen, strict=True):
        least, most, mean = np.reshape(windows, (len(sample), 3, -1)).swapaxes(0, 1)
        ranges[name] = np.stack([least.min(0), most.max(0), mean.mean(0)])
    return ranges


def quantise(model: openvino.Model, ranges: Ranges) -> None:
    """Each channel gets a step of its own, which the next layer's weights absorb."""
    rounded: dict[tuple[str, bool], openvino.Node] = {}
    # From the last, so that each layer's inputs are still those that were measured.
    for layer in reversed(_layers(model)):
        ports = list(_entries(layer.input(0)))
        signed = any(ranges[_name(port)][0].min() < 0 for port in ports)
        steps, means = [], []
        for port in ports:
            least, most, mean = ranges[_name(port)]
            reach = np.maximum(most, -least)
            reach = _HEADROOM * reach.clip(min=_QUIETEST * reach.max() + 1e-9)
            step = reach / (127 if signed else 255)
            key = _name(port), signed
            if key not in rounded:
                rounded[key] = _to_bytes(port.get_source_output(), step, signed)
            port.replace_source_output(rounded[key].output(0))
            steps.append(step)
            means.append(mean / step)
        _round_weights(layer, np.concatenate(steps), np.concatenate(means))
    model.validate_nodes_and_infer_types()


def _to_bytes(values: openvino.Output, step: Array, signed: bool) -> openvino.Node:
    limits = np.array([-128, 127] if signed else [0, 255], np.float32)
    reals = [limit * step[None, :, None, None] for limit in limits]
    return ops.fake_quantize(values, *(ops.constant(x) for x in (*reals, *limits)), 256)


def _round_weights(layer: openvino.Node, steps: Array, means: Array) -> None:
    weights = layer.input_value(1).get_node().data * steps[:, None, None]
    step = np.abs(weights).max((1, 2, 3), keepdims=True).clip(min=1e-12) / 126
    # Each error is carried to the kernel's next weight. Neighbours are alike, so most cancel.
    totals = np.round((weights / step).reshape(*weights.shape[:2], -1).cumsum(2))
    whole = np.diff(totals, prepend=np.float32(0)).reshape(weights.shape)
    stored = ops.convert(ops.constant(whole.astype(np.int8)), np.float32)
    layer.input(1).replace_source_output(ops.multiply(stored, step).output(0))
    # What rounding takes from the layer's mean output is given back.
    lost = (weights - whole * step).sum((2, 3)) @ means
    readers = layer.output(0).get_target_inputs()
    corrected = ops.add(layer, lost[None, :, None, None])
    for reader in readers:
        reader.replace_source_output(corrected.output(0))


def _layers(model: openvino.Model) -> list[openvino.Node]:
    return [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() == "Convolution"
        and node.input_value(1).get_node().get_type_name() == "Constant"
        and len(shape := list(node.input_value(1).shape)) == 4
        and min(shape[:2]) >= _FEWEST_CHANNELS
        and shape[0] <= _MOST_CHANNELS
    ]


def _entries(port: openvino.Input) -> Iterator[openvino.Input]:
    """Where a layer's channels are best rounded: before they are joined or repeated."""
    node = port.get_source_output().get_node()
    kind, alone = node.get_type_name(), len(port.get_source_output().get_target_inputs()) == 1
    if alone and kind == "Concat" and node.get_attributes()["axis"] == 1:
        for part in node.inputs():
            yield from _entries(part)
    elif alone and kind == "Interpolate" and node.get_attributes()["mode"] == "nearest":
        yield from _entries(node.input(0))
    else:
        yield port


def _name(port: openvino.Input) -> str:
    source = port.get_source_output()
    return f"{source.get_node().get_friendly_name()}:{source.get_index()}"
