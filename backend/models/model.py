"""A model: one ONNX graph that holds two stages, with the card in its metadata.

encode:  image -> vegetation, leafless, features
compare: before, after (two dates' features), before_forest, after_forest, alpha -> change

`image` is [1, bands, rows, columns] in the card's units, with 0 where there is no data.
`before_forest` and `after_forest` are [1, bands]: on each date, the median of the scene's pixels
that are vegetation on its anchor date. `leafless` is the chance of a wood that is out of leaf.
A model may leave out that, any of the last three inputs, or the whole second stage.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import onnx

from ..contract.card import Card
from ..contract.codec import encode
from .graphs import BY_HAND

CARD_KEY = "coppice"
MESSAGES_KEY = "coppice messages"  # apart, as a reader of format 1 refuses a card with other fields
ENCODE_OUTPUTS = ["vegetation", "leafless", "features"]
COMPARE_INPUTS = ["before", "after", "before_forest", "after_forest", "alpha"]
# These read no neighbouring pixel, and nor does a convolution of one pixel.
_POINTWISE = {
    *("Add", "Sub", "Mul", "Neg", "Div", "Abs", "Min", "Log", "Exp", "Relu", "Sigmoid", "Gemm"),
    "BatchNormalization",
    *("MatMul", "Constant", "Cast", "Identity", "Slice", "Split", "Transpose", "Unsqueeze"),
}


@dataclass(frozen=True)
class Model:
    card: Card
    graph: onnx.ModelProto
    # Where the user says which classes are vegetation: their names, and the numbers of those.
    classes: tuple[str, ...] = ()
    chosen: tuple[int, ...] = ()

    @property
    def is_baseline(self) -> bool:
        """Whether it is a per-pixel rule. Imported models are built alike, but fix their window."""
        return self.graph.graph.name == BY_HAND and not self.card.fixed_window

    @property
    def compares_pixel_by_pixel(self) -> bool:
        """If so, its change stage can be run on just the pixels that matter."""
        if self.card.fixed_window or not (stage := self.stages()[1]):
            return False
        return all(map(_is_pointwise, onnx.load_model_from_string(stage).graph.node))

    def stages(self) -> tuple[bytes, bytes | None]:
        """The encode and compare stages, each as an ONNX model of its own."""
        inputs = {value.name for value in self.graph.graph.input}
        outputs = {value.name for value in self.graph.graph.output}
        if inputs == {"image"} and outputs == {"vegetation"}:  # extracting could break a branch
            return self.graph.SerializeToString(), None
        extractor = onnx.utils.Extractor(self.graph)
        first = extractor.extract_model(["image"], [n for n in ENCODE_OUTPUTS if n in outputs])
        if "change" not in outputs:
            return first.SerializeToString(), None
        second = extractor.extract_model([n for n in COMPARE_INPUTS if n in inputs], ["change"])
        return first.SerializeToString(), second.SerializeToString()

    def save(self, path: Path) -> None:
        """Write the graph, with the card as its only metadata."""
        fields = encode(self.card)
        messages = fields.pop("messages")
        if not self.card.levelled:
            del fields["levelled"]
        metadata = {CARD_KEY: json.dumps(fields), MESSAGES_KEY: json.dumps(messages)}
        onnx.helper.set_model_props(self.graph, metadata)
        path.write_bytes(self.graph.SerializeToString())


def _is_pointwise(node: onnx.NodeProto) -> bool:
    if node.op_type != "Conv":
        return node.op_type in _POINTWISE
    return any(a.name == "kernel_shape" and set(a.ints) == {1} for a in node.attribute)
