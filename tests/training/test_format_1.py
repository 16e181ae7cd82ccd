"""The model and the labels of Coppice 0.1.0 still train. See tests/fixtures."""

from dataclasses import replace

import pytest

from coppice.backend.contract.jobs import Image, Labels, TrainJob
from coppice.backend.models.file import load_model


@pytest.fixture
def card(released):
    return load_model(released / "model.onnx").card


@pytest.fixture
def job(released, other_date):
    labels = (Labels(str(released / "labels.gpkg")),)
    return TrainJob((Image(other_date),), labels, str(released / "new.onnx"), method="quick")


def test_the_labels_teach_the_same_ground(job, card, finish):
    new = finish(job)["card"]
    assert new["training_data"][0] == card.training_data[0]  # their hectares
    assert min(new["scores"].values()) > 0.8


def test_the_model_is_fine_tuned(job, released, card, finish, unhurried):
    settings = {"method": "thorough", "minutes": 0.05, "start_from": str(released / "model.onnx")}
    new = finish(replace(job, **settings))["card"]
    assert new["training_data"][1:] == card.training_data
    assert min(new["scores"].values()) > 0.8
