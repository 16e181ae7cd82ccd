"""A card's text: English in the file, and translated from the messages beside it."""

import json
from dataclasses import fields, replace

import onnx
import pytest

from coppice.backend.contract.card import Card
from coppice.backend.contract.codec import decode, encode
from coppice.backend.contract.messages import Message
from coppice.backend.contract.messages.language import Language
from coppice.backend.contract.results.summary import Summary
from coppice.backend.models.catalogue import bundled, named
from coppice.backend.models.file import load_model
from coppice.backend.models.model import CARD_KEY, MESSAGES_KEY


class Marked(Language):
    """Brackets whatever it translates, and writes decimal commas."""

    def __init__(self):
        super().__init__(decimal_mark=",")

    def translate(self, text, context=None):
        return f"[{text}]"


@pytest.fixture
def card():
    return named("satellite").card


@pytest.fixture
def graph():
    copy = onnx.ModelProto()
    copy.CopyFrom(named("satellite").graph)
    return copy


@pytest.mark.parametrize("name", bundled())
def test_all_of_a_bundled_cards_text_is_translated(name):
    card = named(name).card
    shown = card.translated(Marked())
    texts = shown.description, shown.untested, *shown.training_data, *shown.scores
    assert [text for text in texts if not text.startswith("[")] == []
    assert list(shown.scores.values()) == list(card.scores.values())
    assert card.translated(Language()) == card == decode(Card, encode(card))


def test_new_text_keeps_the_messages_of_the_lines_that_it_inherits(card):
    labels = Message("card_data_labels", {"hectares": 1.23456, "count": 2, "images": "a.tif"})
    new = card.with_text("My own {words}", [labels, card.training_data[1]])
    assert new.training_data[0] == "1.235 ha of labels on 2 tiles of a.tif"
    assert card.description not in new.messages
    shown = new.translated(Marked())
    assert shown.description == "My own {words}"
    assert shown.training_data == [
        "[1,235 ha of labels on 2 tiles of a.tif]",
        f"[{card.training_data[1]}]",
    ]


@pytest.mark.parametrize(
    "message",
    [
        Message("from_a_newer_coppice"),
        Message("card_about_aerial"),
        Message("card_data_labels"),
        Message("card_data_clearing_rule", {"fall": "steep"}),
        Message("card_score_weeds", {"ground": {"id": "card_set_test", "args": 3}}),
    ],
)
def test_a_message_that_does_not_give_the_english_is_passed_over(message, card):
    odd = replace(card, messages={card.description: message})
    assert odd.translated(Marked()).description == card.description


@pytest.mark.parametrize("stored", ["{", "[1]", "null", '{"a": 1}', '{"a": null}'])
def test_a_model_with_broken_messages_still_opens(stored, card, graph, tmp_path):
    metadata = {entry.key: entry.value for entry in graph.metadata_props}
    onnx.helper.set_model_props(graph, metadata | {MESSAGES_KEY: stored})
    onnx.save(graph, tmp_path / "m.onnx")
    assert load_model(tmp_path / "m.onnx").card.translated(Marked()).scores == card.scores


def test_the_stored_card_is_of_format_1_unless_it_is_levelled(graph, released):
    def stored_fields(model):
        return list(json.loads({e.key: e.value for e in model.metadata_props}[CARD_KEY]))

    named("aerial").save(released / "aerial.onnx")
    first = stored_fields(onnx.load(released / "model.onnx"))
    assert stored_fields(onnx.load(released / "aerial.onnx")) == first
    assert stored_fields(graph) == [*first, "levelled"]
    assert (named("aerial").card.format, named("satellite").card.format) == (1, 2)
    assert [*stored_fields(graph), "messages"] == [field.name for field in fields(Card)]


def test_a_card_without_messages_has_its_fixed_lines_translated(released):
    model = load_model(released / "model.onnx")
    for card in (model.card, Summary.read(released / "result").model):
        shown = card.translated(Marked())
        assert shown.training_data[0] == "4 ha of labels on 1 tiles of 2018-07-01.tif"
        assert shown.licence == f"[{card.licence}]"
