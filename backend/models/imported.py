"""Somebody else's ONNX segmenter: how to feed it, and what it gives back."""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
import onnx

from ..arrays import Array
from ..contract.card import LARGEST_WINDOW, STRIDE
from ..contract.errors import CoppiceError
from .graphs import GraphBuilder, TensorShapes, parts, run_graph

USUAL_TILE = 512
_OLDEST_OPSET = 7  # that ONNX Runtime runs; what is added here means the same in every later one
_FLOATS = onnx.TensorProto.FLOAT, onnx.TensorProto.FLOAT16, onnx.TensorProto.DOUBLE
_OUR_NAMES = "image", "vegetation"


@dataclass(frozen=True)
class SegmenterOutput:
    """One output, as it was seen on a trial image."""

    name: str
    shape: tuple[int, ...]
    channels_last: bool
    holds_numbers: bool  # of classes, and not their scores
    holds_logits: bool

    @property
    def size(self) -> tuple[int, ...]:
        return self.shape[1:3] if self.channels_last else self.shape[-2:]

    @property
    def channels(self) -> int:
        return 1 if len(self.shape) == 3 else self.shape[3 if self.channels_last else 1]


class Segmenter:
    """The graph must have passed the loader's guards, as it is run here."""

    def __init__(self, name: str, model: onnx.ModelProto, bands: int | None, tile: int) -> None:
        """`tile` serves where the graph leaves its size open."""
        self.name = name
        self._model = _prepared(model)
        weights = {tensor.name for tensor in self._model.graph.initializer}
        inputs = [value for value in self._model.graph.input if value.name not in weights]
        if len(inputs) != 1 or len(inputs[0].type.tensor_type.shape.dim) != 4:
            raise CoppiceError("not_a_segmenter", name=name)
        self._input = inputs[0].name
        tensor_type = inputs[0].type.tensor_type
        self._type = tensor_type.elem_type

        # 0 stands for a length that the graph leaves open.
        batch, first, second, last = (max(side.dim_value, 0) for side in tensor_type.shape.dim)
        self.batch = batch or 1
        self._channels_last = 0 < last < (first or STRIDE)
        sides, channels = (
            ((first, second), last) if self._channels_last else ((second, last), first)
        )
        if bands and channels and bands != channels:
            raise CoppiceError("other_band_count", name=name, count=channels, given=bands)
        self.bands = channels or bands or 3
        self.size = tuple(side or tile for side in sides)
        self.window = max(self.size) + -max(self.size) % STRIDE
        if min(self.size) < STRIDE or self.window * self.batch**0.5 > LARGEST_WINDOW:
            raise CoppiceError("bad_tile", name=name, least=STRIDE, most=LARGEST_WINDOW)

    @property
    def takes_whole_numbers(self) -> bool:
        return self._type not in _FLOATS

    def with_preprocessing(self, scale: float, mean: Array, std: Array) -> GraphBuilder:
        """A graph that runs it on the middle of `image`, as (image * scale - mean) / std."""
        add = GraphBuilder()
        values = "image"
        for axis, side in enumerate(self.size, 2):
            if side != self.window:
                values = add("Gather", values, np.arange(side) + self.start(side), axis=axis)
        values = add("Sub", add("Mul", values, scale), mean.reshape(1, -1, 1, 1))
        values = add("Div", values, std.reshape(1, -1, 1, 1))
        if self.takes_whole_numbers:
            values = add("Floor", add("Add", values, 0.5))
        if self._channels_last:
            values = add("Transpose", values, perm=[0, 2, 3, 1])
        if self.batch > 1:
            values = add("Concat", *[values] * self.batch, axis=0)
        add.name(add("Cast", values, to=self._type), self._input)
        add.nodes += self._model.graph.node
        add.constants += self._model.graph.initializer
        return add

    def start(self, side: int) -> int:
        """Where something of this side begins, in the middle of the window."""
        return (self.window - side) // 2

    def finished(self, add: GraphBuilder, outputs: TensorShapes) -> onnx.ModelProto:
        """The graph as a model, in the segmenter's own opset."""
        model = add.model({"image": (1, self.bands, self.window, self.window)}, outputs)
        model.ClearField("opset_import")
        model.opset_import.extend(self._model.opset_import)
        model.ir_version = max(model.ir_version, self._model.ir_version)
        return model

    def outputs(self, add: GraphBuilder, count: int) -> list[SegmenterOutput]:
        """The first `count`. A graph's stated shapes are often open or wrong, so it is run."""
        model = self.finished(add, {})
        wanted = self._model.graph.output[:count]
        model.graph.output.extend(onnx.ValueInfoProto(name=value.name) for value in wanted)
        names = tuple(value.name for value in wanted)
        try:
            results = _try_out(model.SerializeToString(), names, self.bands, self.window)
        except Exception as error:  # the runtime's errors share no other base
            raise CoppiceError("model_does_not_run", name=self.name, detail=str(error)) from error
        if not results:
            raise CoppiceError("not_a_segmenter", name=self.name)
        return [self._described(*pair) for pair in zip(names, results, strict=True)]

    def _described(self, name: str, values: Array) -> SegmenterOutput:
        shape = values.shape
        aspect = self.size[0] / self.size[1]
        if len(shape) not in (3, 4) or not values.size or shape[0] != self.batch:
            raise CoppiceError("not_a_segmenter", name=self.name)
        # The rows and columns are the two neighbouring axes whose ratio is nearest the input's.
        channels_last = len(shape) == 4 and (
            abs(shape[1] / shape[2] - aspect) < abs(shape[2] / shape[3] - aspect)
        )
        holds_numbers = values.dtype.kind != "f"
        holds_logits = bool(values.min() < -1e-3 or values.max() > 1 + 1e-3)
        output = SegmenterOutput(name, shape, channels_last, holds_numbers, holds_logits)
        if not all(own / 32 < out <= own for own, out in zip(self.size, output.size, strict=True)):
            raise CoppiceError("not_a_segmenter", name=self.name)
        return output


@functools.lru_cache(1)  # a job loads its model several times
def _try_out(model: bytes, outputs: tuple[str, ...], bands: int, side: int) -> list[Array]:
    colours = np.random.default_rng(0).random((1, bands, 16, 16), np.float32)
    image = colours.repeat(side // 16, 2).repeat(side // 16, 3)
    return run_graph(model, image, outputs)


def _prepared(original: onnx.ModelProto) -> onnx.ModelProto:
    """A copy in an opset that runs, with none of the names that the wrapping uses."""
    model = onnx.ModelProto()
    model.CopyFrom(original)
    if any(o.domain in ("", "ai.onnx") and o.version < _OLDEST_OPSET for o in model.opset_import):
        model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)

    def renamed(name: str) -> str:
        return f"theirs/{name}" if name in _OUR_NAMES or name.startswith("coppice/") else name

    for part in parts(model.graph):
        if isinstance(part, onnx.NodeProto):
            for names in (part.input, part.output):
                names[:] = list(map(renamed, names))
        elif isinstance(part, onnx.ValueInfoProto | onnx.TensorProto) and part.name:
            part.name = renamed(part.name)
    return model
