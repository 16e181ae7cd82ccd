"""Marks an OpenVINO graph's convolutions to run in 8 bits, with ranges taken from the scene."""

# Why not a runtime's own quantiser: an engine is used only if it agrees with fp32 on 99.5% of
# pixels. With the aerial model on an 8,192 px orthophoto this agrees on 99.8%, NNCF on 99.0% and
# ONNX Runtime's on 98.6%. Whole runs took 11.0, 14.2 and 10.6 s of CPU.

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import openvino
from openvino import opset13 as ops

from ...arrays import Array

Ranges = dict[str, Array]  # by a node's name, its output's [least, greatest and mean, channels]

_FEWEST_CHANNELS = 8  # narrower layers are the first and last, where rounding costs most
_MOST_CHANNELS = 128  # wider layers lie deeper, where one error spreads over many pixels
# Outside the sample a channel may take larger values, above all one that was near zero in it.
_HEADROOM = 1.4
_LEAST_RANGE = 0.25  # of the widest channel's


def calibrate(
    model: openvino.Model,
    sample: Sequence[Array],
    compiled: Callable[[openvino.Model], openvino.CompiledModel],
) -> Ranges:
    """The range of each channel that enters a convolution, over the sample's windows."""
    if not sample:
        raise ValueError("int8 needs a sample of the scene")
    model = model.clone()
    sources = {
        _name(port): port.get_source_output()
        for layer in _convolutions(model)
        for port in _quantised_inputs(layer.input(0))
    }
    if not sources:
        raise ValueError("the model has no layers for int8")
    statistics = [_channel_statistics(source) for source in sources.values()]
    measure = compiled(openvino.Model(statistics, model.get_parameters()))
    by_image = [measure(image[None]).to_tuple() for image in sample]
    ranges = {}
    for index, name in enumerate(sources):
        measured = [outputs[index] for outputs in by_image]
        least, most, mean = np.reshape(measured, (len(sample), 3, -1)).swapaxes(0, 1)
        ranges[name] = np.stack([least.min(0), most.max(0), mean.mean(0)])
    return ranges


def quantise(model: openvino.Model, ranges: Ranges) -> None:
    """Each channel gets a step of its own, which the next layer's weights absorb."""
    rounded: dict[tuple[str, bool], openvino.Node] = {}
    # From the last, so that each layer's inputs are still those that were measured.
    for layer in reversed(_convolutions(model)):
        ports = list(_quantised_inputs(layer.input(0)))
        signed = any(ranges[_name(port)][0].min() < 0 for port in ports)
        steps, means = [], []
        for port in ports:
            least, most, mean = ranges[_name(port)]
            magnitude = np.maximum(most, -least)
            magnitude = _HEADROOM * magnitude.clip(min=_LEAST_RANGE * magnitude.max() + 1e-9)
            step = magnitude / (127 if signed else 255)
            key = _name(port), signed
            if key not in rounded:
                rounded[key] = _fake_quantise(port.get_source_output(), step, signed)
            port.replace_source_output(rounded[key].output(0))
            steps.append(step)
            means.append(mean / step)
        _quantise_weights(layer, np.concatenate(steps), np.concatenate(means))
    model.validate_nodes_and_infer_types()


def _channel_statistics(values: openvino.Output) -> openvino.Node:
    axes = np.array([0, 2, 3])
    reductions = ops.reduce_min, ops.reduce_max, ops.reduce_mean
    return ops.concat([reduce(values, axes) for reduce in reductions], 0)


def _fake_quantise(values: openvino.Output, step: Array, signed: bool) -> openvino.Node:
    limits = np.array([-128, 127] if signed else [0, 255], np.float32)
    input_limits = [limit * step[None, :, None, None] for limit in limits]
    constants = [ops.constant(limit) for limit in (*input_limits, *limits)]
    return ops.fake_quantize(values, *constants, 256)


def _quantise_weights(layer: openvino.Node, steps: Array, means: Array) -> None:
    weights = layer.input_value(1).get_node().data * steps[:, None, None]
    step = np.abs(weights).max((1, 2, 3), keepdims=True).clip(min=1e-12) / 126
    # Each error is carried to the kernel's next weight. Neighbours are alike, so most cancel.
    running_sums = np.round((weights / step).reshape(*weights.shape[:2], -1).cumsum(2))
    whole = np.diff(running_sums, prepend=np.float32(0)).reshape(weights.shape)
    stored = ops.convert(ops.constant(whole.astype(np.int8)), np.float32)
    layer.input(1).replace_source_output(ops.multiply(stored, step).output(0))
    # What rounding takes from the layer's mean output is given back.
    bias = (weights - whole * step).sum((2, 3)) @ means
    readers = layer.output(0).get_target_inputs()
    corrected = ops.add(layer, bias[None, :, None, None])
    for reader in readers:
        reader.replace_source_output(corrected.output(0))


def _convolutions(model: openvino.Model) -> list[openvino.Node]:
    """Those that are worth quantising, in order."""
    return [
        node
        for node in model.get_ordered_ops()
        if node.get_type_name() == "Convolution"
        and node.input_value(1).get_node().get_type_name() == "Constant"
        and len(shape := list(node.input_value(1).shape)) == 4
        and min(shape[:2]) >= _FEWEST_CHANNELS
        and shape[0] <= _MOST_CHANNELS
    ]


def _quantised_inputs(port: openvino.Input) -> Iterator[openvino.Input]:
    """Where a layer's channels are best rounded: before they are joined or repeated."""
    node = port.get_source_output().get_node()
    kind = node.get_type_name()
    has_one_reader = len(port.get_source_output().get_target_inputs()) == 1
    if has_one_reader and kind == "Concat" and node.get_attributes()["axis"] == 1:
        for part in node.inputs():
            yield from _quantised_inputs(part)
    elif has_one_reader and kind == "Interpolate" and node.get_attributes()["mode"] == "nearest":
        yield from _quantised_inputs(node.input(0))
    else:
        yield port


def _name(port: openvino.Input) -> str:
    source = port.get_source_output()
    return f"{source.get_node().get_friendly_name()}:{source.get_index()}"
