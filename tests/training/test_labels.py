"""Labels as users bring them, and what is held out from them."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import rasterio
from shapely import LineString, Point, box

from coppice.backend.contract.jobs import Image, Labels, TrainJob
from coppice.backend.io.datasets import reading
from coppice.backend.runner import run
from coppice.backend.training.examples.example import Example
from coppice.backend.training.job import prepare
from coppice.backend.training.pseudo_labels import TeacherPrediction, pseudo_labelled, without_bias

WOODS = [box(x, y, x + 6, y + 6) for x in (5, 40, 80) for y in (50, 85)]
FIELDS = [box(x, y, x + 6, y + 6) for x in (5, 40, 80) for y in (2, 36)]


def session_of(job):
    with reading():
        return prepare(job, lambda event: None)


@pytest.fixture
def job_for(scene, tmp_path):
    def job(*labels, **settings):
        return TrainJob((Image(scene),), (Labels(*labels),), str(tmp_path / "m.onnx"), **settings)

    return job


def test_a_label_layer(save_shapes, job_for):
    shapes = {
        Point(60.5, 20.5): "other",
        box(20, 20, 24, 24): "other",
        box(15, 15, 30, 30): "vegetation",
        box(10, 10, 35, 35): "complete",
        LineString([(50, 70.5), (70, 70.5)]): "vegetation",
        **dict.fromkeys(WOODS, "vegetation"),
        **dict.fromkeys(FIELDS, "other"),
    }
    (example,) = session_of(
        job_for(save_shapes(list(shapes), label=list(shapes.values())))
    ).examples
    found = [
        example.label[at] for at in ((20, 60), (22, 22), (17, 17), (12, 12), (70, 60), (99, 60))
    ]
    np.testing.assert_equal(found, [0, 0, 1, 0, 1, np.nan])


@pytest.mark.parametrize(
    ("fields", "field", "values"),
    [
        ({"Cover": 3 * ["Oak ", "pine"] + 6 * ["field"], "id": range(12)}, "Cover", "oak, Pine"),
        ({"code": 6 * [31.0] + 6 * [12.0]}, None, "31"),
        ({"is_tree": 6 * [1] + 6 * [0], "id": range(12)}, None, None),
    ],
)
def test_their_own_fields(fields, field, values, save_shapes, job_for):
    source = save_shapes(WOODS + FIELDS, **{name: list(v) for name, v in fields.items()})
    (example,) = session_of(job_for(source, field, values)).examples
    assert [(example.label == value).sum() for value in (0, 1)] == [216, 216]
    assert example.label[52, 7] == 1


@pytest.mark.parametrize(
    ("expected", "shapes", "kinds", "options"),
    [
        ("only_vegetation", WOODS, 6 * ["vegetation"], ()),
        ("only_other", FIELDS, 6 * ["other"], ()),
        ("too_few_labels", [Point(5.5, 5.5), WOODS[0]], ["other", "vegetation"], ()),
        ("labels_off_image", [box(500, 500, 510, 510)], ["vegetation"], ()),
        ("choose_field", WOODS, 6 * ["oak"], ()),
        ("choose_values", WOODS, 6 * ["oak"], ("label", "pine")),
        ("no_such_field", WOODS, 6 * ["oak"], ("species",)),
    ],
)
def test_unusable_labels_say_why(expected, shapes, kinds, options, save_shapes, job_for, tmp_path):
    job = job_for(save_shapes(shapes, label=kinds), *options)
    assert run(job, lambda event: None).message.id == expected
    assert [path.name for path in tmp_path.iterdir()] == ["labels.gpkg"]


@pytest.mark.parametrize(("bands", "yes"), [(3, None), (4, None), (3, "255"), (4, "255")])
def test_a_mask_that_an_editor_saved_in_colour(bands, yes, rule_labels, job_for, tmp_path):
    with rasterio.open(rule_labels) as file:
        mask = file.read(1)
    planes = [*3 * [mask * int(yes or 1)], np.full_like(mask, 255)]
    cv2.imwrite(path := str(tmp_path / "edited.png"), np.dstack(planes[:bands]))
    (example,) = session_of(job_for(path, None, yes)).examples
    np.testing.assert_equal(example.label, mask)


def test_a_mask_of_0_and_255_is_asked_about(rule_labels, job_for):
    with rasterio.open(rule_labels, "r+") as file:
        mask, file.nodata = file.read(1), None
        file.write(mask * 255, 1)
    assert run(job_for(rule_labels), lambda event: None).message.id == "only_other"
    (example,) = session_of(job_for(rule_labels, None, "255")).examples
    np.testing.assert_equal(example.label, mask)


def test_validation_never_touches_training_on_any_date(rule_labels, job_for, scene, other_date):
    session = session_of(replace(job_for(rule_labels), images=(Image(scene), Image(other_date))))
    trained, held_out = (
        np.any([~np.isnan(example.label) for example in part], 0)
        for part in (session.training, session.validation)
    )
    assert len(session.training) == 2
    assert 0.03 < held_out.mean() < 0.4
    assert not (trained & (cv2.dilate(held_out.astype("uint8"), np.ones((3, 3))) > 0)).any()


def test_one_stem_in_several_folders_is_one_place(tiles, tmp_path):
    images, labels, later = Image(tiles["images"]), Labels(tiles["labels"]), Image(tiles["later"])
    session = session_of(TrainJob((images,), (labels,), str(tmp_path / "m.onnx"), (later,), 0.5))
    assert len(session.examples) == 16
    for labelled, unlabelled in zip(session.examples[::2], session.examples[1::2], strict=True):
        assert not unlabelled.is_labelled
        inside = np.s_[1:-1, 1:-1]  # aligning the dates can leave a rim with no data
        np.testing.assert_equal(unlabelled.carried[inside], labelled.label[inside])
    assert not {e.origin for e in session.training} & {e.origin for e in session.validation}


def test_pseudo_labels():
    """Columns of 20: the teacher is unsure, agrees, disputes, and has nothing carried to go by."""
    probability, carried = (
        np.tile(np.repeat(v, 20), (20, 1)) for v in ([0.4, 0.95, 0.02, 0.2], [1, 1, 1, np.nan])
    )
    example = Example(np.ones((20, 80, 3)), np.full((20, 80), np.nan), (0, 0), carried)
    for carry_over, expected in {False: [np.nan, 1, 0, 0], True: [1, 1, np.nan, 0]}.items():
        np.testing.assert_equal(
            pseudo_labelled(example, probability, 0.7, carry_over, 0.75).label[10, 10::20], expected
        )
    assert np.isnan(pseudo_labelled(example, probability, 0.85, False, 0.75).label[10, 70])


def prediction(probabilities, labels, source=0):
    probability, carried = (np.tile(np.repeat(v, 20), (20, 1)) for v in (probabilities, labels))
    blank = np.full(probability.shape, np.nan)
    return TeacherPrediction(
        Example(np.ones((*probability.shape, 3)), blank, (0, 0), carried, None, source), probability
    )


def test_a_teachers_bias_is_taken_out_of_the_whole_date_and_no_other():
    timid = prediction([0.01, 0.25, 0.9], [0, 1, 1])
    alike, other_date = prediction([0.25], [np.nan]), prediction([0.25], [np.nan], source=1)
    _, alike, other_date = without_bias([timid, alike, other_date], false_positive_rate=0.05)
    assert alike.probability[0, 0] > 0.5
    assert other_date.probability[0, 0] == 0.25


def test_wide_felling_is_not_taken_for_a_bias():
    """Most of the forest is gone, and looks just like the ground that was always open."""
    (felled,) = without_bias(
        [prediction([0.03] * 4 + [0.97], [0, 1, 1, 1, 1])], false_positive_rate=0.05
    )
    label = pseudo_labelled(felled.example, felled.probability, 0.7, True, 0.75).label
    np.testing.assert_equal(label[10, 10::20], [0, np.nan, np.nan, np.nan, 1])
