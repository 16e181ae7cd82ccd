"""Thorough training: fine-tune a teacher, train a student on its pseudo-labels, keep the better."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from ..analysis.accuracy.metrics import Confusion
from ..contract.card import CardText
from ..contract.errors import CancelledError
from ..contract.events import Progress
from ..contract.jobs import PICTURE, TrainJob
from ..contract.messages import Message
from .examples.crops import CropSampler
from .examples.example import Example
from .loop import Scores, no_validation
from .networks.base import Network
from .networks.catalogue import SMALL
from .prediction import confusion, encode, pooled_confusion, pooled_iou
from .pseudo_labels import TeacherPrediction, needs_pseudo_labels, pseudo_labelled, without_bias
from .recipes import IndexDecoders, segmentation_recipe
from .session import (
    CARRIED_IOU,
    READING_END,
    TEACHER_IOU,
    TRAINING_END,
    VEGETATION_IOU,
    TrainedNetwork,
    TrainingSession,
    new_network,
    scored_network,
    show_terms,
)

# Where each stage ends, as a share of the job's time.
_PRETRAINING_END = 0.12
TEACHER_END = 0.28
_LABELLING_END = 0.32
_STUDENT_END = 0.8

# The student maps many times faster and has a change stage, which is worth this much IoU.
_TOLERANCE = 0.03
_LEAST_AGREEMENT = 0.85
_MOST_VALIDATION_TILES = 24  # of the unlabelled dates


def train_thoroughly(session: TrainingSession[TrainJob]) -> TrainedNetwork:
    """A cancel keeps the best network so far. With a pseudo-weight of 0 there is no student."""
    job = session.job
    has_student = job.pseudo_weight > 0
    if session.start.card.units == PICTURE:
        show_terms(session, job.teacher)
        if has_student and job.student != job.teacher:
            show_terms(session, job.student)
    if not has_student:
        return fine_tune(session, job.teacher, TRAINING_END)
    if job.student not in (SMALL, job.teacher):
        _new_student(session)  # if its weights are missing, say so before the teacher has trained

    teacher = fine_tune(session, job.teacher, TEACHER_END)
    teacher_network = cast(Network, teacher.network)
    predictions = predict_unlabelled(session, teacher_network)
    if session.stopped:
        return teacher
    unbiased = remove_bias(session, teacher_network, predictions) if job.carry_over else predictions
    pseudo = [
        pseudo_labelled(p.example, p.probability, job.tau, job.carry_over, session.resolution)
        for p in unbiased
    ]
    student = train_student(session, pseudo, unbiased)
    kept = _choose_network(session, teacher, student, predictions)
    if kept.network is student.network and not session.stopped:
        _train_on_everything(session, cast(Network, student.network), pseudo)
    return kept


def fine_tune(session: TrainingSession[TrainJob], name: str, end: float) -> TrainedNetwork:
    """Train the named network on the labels alone, until the share `end` of the job's time."""
    network, credits = new_network(session, name)
    start = READING_END
    if session.job.pretrain:
        _pretrain(session, network)
        start = _PRETRAINING_END

    def validate() -> Scores:
        return {VEGETATION_IOU: pooled_iou(network, session.validation)}

    crops = CropSampler(session.training, session.start.card.units)
    recipe = segmentation_recipe(network, crops, None, 0, validate, session.budget(start, end))
    state = session.run("teacher", network, recipe, start, end)
    return scored_network(network, credits, state.scores)


def predict_unlabelled(
    session: TrainingSession[TrainJob], teacher: Network
) -> list[TeacherPrediction]:
    """Run the teacher on as many unlabelled tiles as the budget affords.

    Those with labels to carry over come first, as a short budget may not reach the rest.
    """
    wanted = [example for example in session.examples if needs_pseudo_labels(example)]
    wanted.sort(key=lambda example: example.carried is None)
    # Running a crop costs a quarter of learning from it, and a step learns from eight.
    pixels_left = 0.2 * session.job.minutes * teacher.steps_a_minute * 32 * teacher.crop**2
    predictions = []
    for number, example in enumerate(wanted):
        fraction = TEACHER_END + (_LABELLING_END - TEACHER_END) * number / len(wanted)
        if pixels_left < 0 or not session.report(Progress(fraction, Message("pseudo_labelling"))):
            break
        probability, _ = encode(teacher, example.image)
        predictions.append(TeacherPrediction.of(example, probability))
        pixels_left -= example.label.size
    return predictions


def remove_bias(
    session: TrainingSession[TrainJob], teacher: Network, predictions: Sequence[TeacherPrediction]
) -> list[TeacherPrediction]:
    """The predictions without the teacher's bias on each date."""
    held_out = pooled_confusion(teacher, session.validation)
    false_positive_rate = held_out.false_positives / (held_out.total - held_out.positives)
    return without_bias(predictions, false_positive_rate)


def train_student(
    session: TrainingSession[TrainJob],
    pseudo: Sequence[Example],
    predictions: Sequence[TeacherPrediction],
) -> TrainedNetwork:
    """It is validated on the labels, and on the held-out places of the unlabelled dates."""
    job = session.job
    network, credits = _new_student(session)
    by_teacher = _held_out_as_predicted(session, predictions)
    validation_sets = {VEGETATION_IOU: session.validation, TEACHER_IOU: by_teacher}
    if job.carry_over:
        validation_sets[CARRIED_IOU] = [
            replace(example, label=example.carried)
            for example in by_teacher
            if example.carried is not None
        ]

    def validate() -> Scores:
        return {name: pooled_iou(network, part) for name, part in validation_sets.items() if part}

    units = session.start.card.units
    budget = session.budget(_LABELLING_END, _STUDENT_END)
    pseudo_crops = CropSampler([session.split.for_training(example) for example in pseudo], units)
    crops = CropSampler(session.training, units)
    recipe = segmentation_recipe(network, crops, pseudo_crops, job.pseudo_weight, validate, budget)
    state = session.run("student", network, recipe, _LABELLING_END, _STUDENT_END)
    return scored_network(network, credits, state.scores)


def _pretrain(session: TrainingSession[TrainJob], network: Network) -> None:
    card = session.start.card
    decoders = IndexDecoders(network)
    budget = session.budget(READING_END, _PRETRAINING_END)
    recipe = decoders.recipe(session.examples, card.bands.index("red"), card.units, budget)
    session.run("pretraining", decoders, recipe, READING_END, _PRETRAINING_END)
    if session.stopped:
        raise CancelledError  # it has yet to see a label, so there is nothing to keep


def _new_student(session: TrainingSession[TrainJob]) -> tuple[Network, Sequence[CardText]]:
    """A folder may hold the weights of both networks, but a single file is the teacher's."""
    job = session.job
    if job.weights and Path(job.weights).is_file() and job.student != job.teacher:
        session = replace(session, job=replace(job, weights=None))
    return new_network(session, job.student)


def _train_on_everything(
    session: TrainingSession[TrainJob], network: Network, pseudo: Sequence[Example]
) -> None:
    """Once the held-out places have scored the student, it learns from them too, at a low rate."""
    units = session.start.card.units
    crops = CropSampler(session.examples, units)
    pseudo_crops = CropSampler(pseudo, units)
    budget = session.budget(_STUDENT_END, TRAINING_END)
    weight = session.job.pseudo_weight
    recipe = segmentation_recipe(network, crops, pseudo_crops, weight, no_validation, budget)
    recipe = replace(recipe, learning_rate=recipe.learning_rate / 3)
    session.run("student", network, recipe, _STUDENT_END, TRAINING_END)


def _held_out_as_predicted(
    session: TrainingSession[TrainJob], predictions: Sequence[TeacherPrediction]
) -> list[Example]:
    """The held-out places on unlabelled dates, labelled as the teacher sees them."""
    examples = []
    for prediction in predictions:
        if prediction.example.is_labelled:
            continue
        example = pseudo_labelled(
            prediction.example, prediction.probability, 0.5, False, session.resolution
        )
        held_out = session.split.for_validation(example)
        if held_out.is_labelled:
            examples.append(held_out)
    return examples[:_MOST_VALIDATION_TILES]


def _choose_network(
    session: TrainingSession[TrainJob],
    teacher: TrainedNetwork,
    student: TrainedNetwork,
    predictions: Sequence[TeacherPrediction],
) -> TrainedNetwork:
    """The gain from self-training lies on the unlabelled dates, so those count as well."""
    teacher_scores = dict(teacher.scores)
    teacher_iou, student_iou = teacher.scores[VEGETATION_IOU], student.scores[VEGETATION_IOU]
    if CARRIED_IOU in student.scores:
        carried_iou = teacher_scores[CARRIED_IOU] = _teachers_carried_iou(session, predictions)
        lead = (student_iou + student.scores[CARRIED_IOU] - teacher_iou - carried_iou) / 2
    else:
        lead = student_iou - teacher_iou
        agreement = student.scores.get(TEACHER_IOU, 1)
        if agreement < _LEAST_AGREEMENT:
            return replace(teacher, reason=Message("kept_teacher_dates", {"agreement": agreement}))

    about = {"student": student_iou, "teacher": teacher_iou}
    if lead < -_TOLERANCE:
        return replace(teacher, scores=teacher_scores, reason=Message("kept_teacher", about))
    credited = set(map(str, student.credits))
    credits = [*student.credits, *(line for line in teacher.credits if str(line) not in credited)]
    return replace(student, credits=credits, reason=Message("kept_student", about))


def _teachers_carried_iou(
    session: TrainingSession[TrainJob], predictions: Sequence[TeacherPrediction]
) -> float:
    total = Confusion()
    for example in _held_out_as_predicted(session, predictions):
        if example.carried is not None:
            total += confusion(example.label, example.carried)
    return round(total.iou, 3)
