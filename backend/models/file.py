"""Opens a model file: one of our own, or one that was made for Deepness."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from google.protobuf.message import Message as Proto

from ..contract.card import FORMAT, Card
from ..contract.codec import decode
from ..contract.errors import CoppiceError
from ..contract.messages import Message
from .deepness import from_deepness, is_deepness
from .graphs import parts
from .model import CARD_KEY, MESSAGES_KEY, Model


def load_model(path: Path, classes: str | None = None) -> Model:
    """`classes` says which of a Deepness model's are vegetation."""
    with reading_model(path):
        graph = read_graph(path)
        if not has_card(graph):
            if is_deepness(graph):
                return from_deepness(path.stem, graph, classes)
            raise CoppiceError("model_has_no_card", name=path.name)
        metadata = {entry.key: entry.value for entry in graph.metadata_props}
        fields = json.loads(metadata[CARD_KEY])
        if fields["format"] > FORMAT:
            raise CoppiceError("model_too_new", name=path.name)
        fields["messages"] = _card_messages(metadata.get(MESSAGES_KEY, "{}"))
        return Model(Card(**fields), graph)


def read_graph(path: Path) -> onnx.ModelProto:
    """Refuses a graph that could read other files when it is run."""
    graph = onnx.load_model_from_string(path.read_bytes())
    if any(_reaches_outside(part) for part in parts(graph)):
        raise CoppiceError("model_reaches_outside", name=path.name)
    return graph


def has_card(graph: onnx.ModelProto) -> bool:
    return any(entry.key == CARD_KEY for entry in graph.metadata_props)


@contextmanager
def reading_model(path: Path) -> Iterator[None]:
    """Blames the file for whatever it holds that makes no sense."""
    try:
        yield
    except (
        *(OSError, DecodeError, KeyError, TypeError, ValueError, OverflowError, RuntimeError),
        onnx.version_converter.ConvertError,
    ) as error:
        raise CoppiceError("model_corrupt", name=path.name, detail=str(error)) from error


def _card_messages(text: str) -> dict[str, Message]:
    """They only serve to translate the card, so a model with broken ones still opens."""
    try:
        return decode(dict[str, Message], json.loads(text)) or {}
    except (AttributeError, TypeError, ValueError, RecursionError):
        return {}


def _reaches_outside(part: Proto) -> bool:
    """Whether it names another file, or an operator outside the ONNX standard, which could."""
    if isinstance(part, onnx.TensorProto):
        return bool(part.external_data) or part.data_location == onnx.TensorProto.EXTERNAL
    return isinstance(part, onnx.NodeProto) and part.domain not in ("", "ai.onnx")
