"""Thorough training: fine-tune a teacher, let it teach a student, and keep the better."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from ..analysis.accuracy.metrics import Confusion
from ..contract.errors import CancelledError
from ..contract.events import Progress
from ..contract.jobs import PICTURE, TrainJob
from ..contract.messages import Message
from .examples.crops import Crops
from .examples.example import Example
from .loop import Scores
from .networks.base import Network
from .networks.catalogue import SMALL
from .prediction import confusion, encode, pooled_confusion, pooled_iou
from .pseudo_labels import Lesson, needs_teaching, pseudo_labelled, without_bias
from .recipes import IndexDecoders, learn_labels
from .session import VALIDATION, Session, Trained, new_network
from .terms import show_terms

AGREEMENT = "unlabelled dates: IoU with the teacher"
CARRIED = "unlabelled dates: IoU with carried-over labels"

# Where each stage ends, as a share of the budget.
READ, _PRETRAINED, TAUGHT, _LABELLED, _LEARNT, END = 0.03, 0.12, 0.28, 0.32, 0.8, 0.97
# The student maps many times faster and has a change stage, which is worth this much IoU.
_TOLERANCE = 0.03
_LEAST_AGREEMENT = 0.85
_MOST_JUDGED = 24  # tiles


def train_thoroughly(session: Session[TrainJob]) -> Trained:
    job = session.job
    has_student = job.pseudo_weight > 0
    if session.start.card.units == PICTURE:
        for name in dict.fromkeys((job.teacher, job.student) if has_student else (job.teacher,)):
            show_terms(session, name)
    if has_student and job.student not in (SMALL, job.teacher):
        _new_student(session)  # if its weights are missing, say so before the teacher has trained
    teacher = fine_tune(session, job.teacher, TAUGHT if has_student else END)
    network = cast(Network, teacher.network)
    lessons = teach(session, network) if has_student else []
    if session.stopped or not has_student:
        return teacher
    fair = corrected(session, network, lessons) if job.carry_over else lessons
    pseudo = [
        pseudo_labelled(s.example, s.chance, job.tau, job.carry_over, session.resolution)
        for s in fair
    ]
    student = train_student(session, pseudo, fair)
    kept = _better(session, teacher, student, lessons)
    if kept.network is student.network and not session.stopped:
        _finish(session, cast(Network, student.network), pseudo)
    return kept


def fine_tune(session: Session[TrainJob], name: str, end: float) -> Trained:
    network, credits = new_network(session, name)
    card, start = session.start.card, READ
    if session.job.pretrain:
        decoders, start = IndexDecoders(network), _PRETRAINED
        budget = session.budget(READ, start)
        recipe = decoders.recipe(session.examples, card.bands.index("red"), card.units, budget)
        session.run("pretraining", decoders, recipe, READ, start)
        if session.stopped:
            raise CancelledError  # it has yet to see a label, so there is nothing to keep

    def validate() -> Scores:
        return {VALIDATION: pooled_iou(network, session.validation)}

    crops = Crops(session.training, card.units)
    recipe = learn_labels(network, crops, None, 0, validate, session.budget(start, end))
    scores = session.run("teacher", network, recipe, start, end).scores
    return Trained(network, credits, scores, Message("kept_only", {"iou": scores[VALIDATION]}))


def teach(session: Session[TrainJob], teacher: Network) -> list[Lesson]:
    """Tiles with labels to carry come first, as a short budget may not reach the rest."""
    wanted = sorted(filter(needs_teaching, session.examples), key=lambda e: e.carried is None)
    # Running a crop costs a quarter of learning from it, and a step learns from eight.
    affordable = 0.2 * session.job.minutes * teacher.steps_a_minute * 32 * teacher.crop**2
    lessons: list[Lesson] = []
    for example in wanted:
        fraction = TAUGHT + (_LABELLED - TAUGHT) * len(lessons) / len(wanted)
        if affordable < 0 or not session.say(Progress(fraction, Message("pseudo_labelling"))):
            break
        lessons.append(Lesson.of(example, encode(teacher, example.image)[0]))
        affordable -= example.label.size
    return lessons


def corrected(
    session: Session[TrainJob], teacher: Network, lessons: Sequence[Lesson]
) -> list[Lesson]:
    usual = pooled_confusion(teacher, session.validation)
    return without_bias(lessons, usual.false_positives / (usual.total - usual.positives))


def train_student(
    session: Session[TrainJob], pseudo: Sequence[Example], lessons: Sequence[Lesson]
) -> Trained:
    network, credits = _new_student(session)
    agreeing = _held_out(session, lessons)
    carries = session.job.carry_over
    carried = [replace(e, label=e.carried) for e in agreeing if carries and e.carried is not None]

    def validate() -> Scores:
        sets = {VALIDATION: session.validation, AGREEMENT: agreeing, CARRIED: carried}
        return {name: pooled_iou(network, examples) for name, examples in sets.items() if examples}

    units, budget = session.start.card.units, session.budget(_LABELLED, _LEARNT)
    taught = Crops([session.split.for_training(example) for example in pseudo], units)
    labelled = Crops(session.training, units)
    recipe = learn_labels(network, labelled, taught, session.job.pseudo_weight, validate, budget)
    scores = session.run("student", network, recipe, _LABELLED, _LEARNT).scores
    return Trained(network, credits, scores, Message("kept_only", {"iou": scores[VALIDATION]}))


def _new_student(session: Session[TrainJob]) -> tuple[Network, list[str]]:
    """A folder may hold the weights of both networks, but a single file is the teacher's."""
    job = session.job
    if job.weights and Path(job.weights).is_file() and job.student != job.teacher:
        session = replace(session, job=replace(job, weights=None))
    return new_network(session, job.student)


def _finish(session: Session[TrainJob], network: Network, pseudo: Sequence[Example]) -> None:
    """Now that the held-out places have given their verdict, the user's model learns them too."""
    labelled, taught = (
        Crops(part, session.start.card.units) for part in (session.examples, pseudo)
    )
    budget = session.budget(_LEARNT, END)
    recipe = learn_labels(network, labelled, taught, session.job.pseudo_weight, dict, budget)
    gently = replace(recipe, learning_rate=recipe.learning_rate / 3)
    session.run("student", network, gently, _LEARNT, END)


def _held_out(session: Session[TrainJob], lessons: Sequence[Lesson]) -> list[Example]:
    """The held-out places on unlabelled dates, labelled as the teacher sees them."""
    said = (
        pseudo_labelled(s.example, s.chance, 0.5, False, session.resolution)
        for s in lessons
        if not s.example.is_labelled
    )
    return [e for e in map(session.split.for_validation, said) if e.is_labelled][:_MOST_JUDGED]


def _better(
    session: Session[TrainJob], teacher: Trained, student: Trained, lessons: Sequence[Lesson]
) -> Trained:
    """The gain from self-training lies on the unlabelled dates, so those count as well."""
    theirs, its = dict(teacher.scores), student.scores
    if CARRIED in its:
        said = _held_out(session, lessons)
        each = (confusion(e.label, e.carried) for e in said if e.carried is not None)
        theirs[CARRIED] = round(sum(each, Confusion()).iou, 3)
        lead = (its[VALIDATION] + its[CARRIED] - theirs[VALIDATION] - theirs[CARRIED]) / 2
        follows = True
    else:
        lead, follows = (
            its[VALIDATION] - theirs[VALIDATION],
            its.get(AGREEMENT, 1) >= _LEAST_AGREEMENT,
        )

    about = {"student": its[VALIDATION], "teacher": theirs[VALIDATION]}
    if lead >= -_TOLERANCE and follows:
        credits = student.credits + [c for c in teacher.credits if c not in student.credits]
        return replace(student, credits=credits, reason=Message("kept_student", about))
    if follows:
        return replace(teacher, scores=theirs, reason=Message("kept_teacher", about))
    return replace(teacher, reason=Message("kept_teacher_dates", {"agreement": its[AGREEMENT]}))
