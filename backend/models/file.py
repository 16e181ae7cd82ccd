"""The model file: one ONNX graph that holds two stages, with the card in its metadata.

encode:  image -> vegetation, features
compare: before, after (two dates' features), before_forest, after_forest, alpha -> change

`image` is [1, bands, rows, columns] in the card's units, with 0 where there is no data.
`before_forest` and `after_forest` are [1, bands]: on each date, the median of the scene's pixels
that were vegetation before. A model may leave out any of the last three inputs, or the whole
second stage.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from ..errors import CoppiceError
from .card import FORMAT, Card

_CARD_KEY = "coppice"
ENCODE_OUTPUTS = ["vegetation", "features"]
COMPARE_INPUTS = ["before", "after", "before_forest", "after_forest", "alpha"]


@dataclass(frozen=True)
class Model:
    card: Card
    graph: onnx.ModelProto

    def stages(self) -> tuple[bytes, bytes | None]:
        """The encode and compare stages, each as an ONNX model of its own."""
        inputs = {value.name for value in self.graph.graph.input}
        outputs = {value.name for value in self.graph.graph.output}
        extractor = onnx.utils.Extractor(self.graph)
        encode = extractor.extract_model(["image"], [n for n in ENCODE_OUTPUTS if n in outputs])
        if "change" not in outputs:
            return encode.SerializeToString(), None
        compare = extractor.extract_model([n for n in COMPARE_INPUTS if n in inputs], ["change"])
        return encode.SerializeToString(), compare.SerializeToString()

    def save(self, path: Path) -> None:
        onnx.helper.set_model_props(self.graph, {_CARD_KEY: json.dumps(asdict(self.card))})
        path.write_bytes(self.graph.SerializeToString())


def load_model(path: Path) -> Model:
    try:
        graph = onnx.load_model_from_string(path.read_bytes())
        fields = json.loads({entry.key: entry.value for entry in graph.metadata_props}[_CARD_KEY])
        if fields["format"] > FORMAT:
            raise CoppiceError("model_too_new", name=path.name)
        card = Card(**fields)
    except KeyError:
        raise CoppiceError("model_has_no_card", name=path.name) from None
    except (OSError, DecodeError, TypeError, ValueError) as error:
        raise CoppiceError("model_corrupt", name=path.name, detail=str(error)) from error
    if any(_reaches_outside(part) for part in _parts(graph)):
        raise CoppiceError("model_reaches_outside", name=path.name)
    return Model(card, graph)


def _reaches_outside(part: Proto) -> bool:
    """Whether it names another file, or an operator outside the ONNX standard, which could."""
    if isinstance(part, onnx.TensorProto):
        return bool(part.external_data) or part.data_location == onnx.TensorProto.EXTERNAL
    return isinstance(part, onnx.NodeProto) and part.domain not in ("", "ai.onnx")


def _parts(message: Proto) -> Iterator[Proto]:
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for child in [value] if isinstance(value, Proto) else value:
                yield from _parts(child)
