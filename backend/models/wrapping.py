"""Makes somebody else's segmenter into a model like any other, by adding to both its ends."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from ..contract.card import Card
from ..contract.codec import encode
from ..contract.errors import CoppiceError
from ..contract.jobs import PICTURE
from ..contract.messages import Message
from .graphs import GraphBuilder
from .imported import Segmenter, SegmenterOutput
from .model import Model

# Words in the names of classes.
_WOODY = re.compile(r"(tree|forest|wood|woodland|shrub|shrubland|bush|canopy|mangrove)(e?s)?")
_VEGETATION = re.compile("vegetation")
_DENIALS = {"no", "non", "not", "low", "dead", "cleared", "loss", "burnt", "burned", "background"}

_FLOAT, _INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
_MOST_NUMBERS = 256
_LEAST_LEAD = 0.01  # how near to a half a confidence may come


@dataclass(frozen=True)
class SegmenterSettings:
    """What its author says of a segmenter."""

    bands: Sequence[str]
    resolution: list[float]
    units: str = PICTURE
    scale: float = 1
    mean: Sequence[float] = (0,)
    std: Sequence[float] = (1,)
    names: Sequence[Sequence[str]] = ((),)  # of the classes of each output
    overlap: float = 0.15  # the share of a tile that the next one repeats
    threshold: float = 0.5  # on the probability that a lone channel gives
    floor: float | None = None  # in its place: a raw score under this counts as the first class
    licence: str = ""


def wrap(segmenter: Segmenter, settings: SegmenterSettings, wanted: str | None) -> Model:
    """A model whose vegetation is wherever one of the `wanted` classes wins."""
    mean, std = np.array(settings.mean, float), np.array(settings.std, float)
    fits_bands = {mean.shape, std.shape} <= {(1,), (segmenter.bands,)}
    if not fits_bands or not np.isfinite([*mean, *std]).all() or not (std > 0).all():
        raise CoppiceError("bad_standardisation", name=segmenter.name, count=segmenter.bands)
    add = segmenter.with_preprocessing(settings.scale, mean, std)
    outputs = segmenter.outputs(add, len(settings.names))
    groups = [
        _class_names(output, given) for output, given in zip(outputs, settings.names, strict=False)
    ]
    names = tuple(name for group in groups for name in group)
    chosen = choose_classes(segmenter.name, names, wanted)

    maps, rims = [], []
    first = 0  # classes are numbered on from one output to the next
    for output, group in zip(outputs, groups, strict=True):
        own = [number - first for number in chosen if 0 <= number - first < len(group)]
        first += len(group)
        if len(own) == len(group) > 1:
            raise CoppiceError("every_class", name=segmenter.name)
        if own:
            probability = _probability(
                add, segmenter, output, [1] if len(group) == 1 else own, settings
            )
            placed, rim = _placed(add, segmenter, output, probability)
            maps.append(placed)
            rims.append(rim)
    add.name(add("Max", *maps), "vegetation")

    window = segmenter.window
    if 4 * max(rims) > window:
        raise CoppiceError("not_a_segmenter", name=segmenter.name)
    classes = ", ".join(names[number] or f"class {number}" for number in chosen)
    graph = segmenter.finished(add, {"vegetation": (1, 1, window, window)})
    return Model(_card(segmenter, settings, classes, max(rims)), graph, names, chosen)


def choose_classes(model: str, names: Sequence[str], wanted: str | None) -> tuple[int, ...]:
    """`wanted` has names or numbers, separated by commas. Without it the names must tell."""
    listed = ", ".join(f"{n} {name}" if name else str(n) for n, name in enumerate(names))
    if len(names) > 2 and not any(names):
        listed = f"0-{len(names) - 1}"
    words = [word.strip().casefold() for word in (wanted or "").split(",") if word.strip()]
    if not words:
        if plain := _plainly_vegetation(names):
            return plain
        raise CoppiceError("choose_classes", name=model, classes=listed)

    chosen: set[int] = set()
    for word in words:
        found = {n for n, name in enumerate(names) if name.strip().casefold() == word}
        if not found:
            found = {n for n in range(len(names)) if str(n) == word}
        if len(names) == 1 and word == "1":  # a lone class is 1 in the mask that it gives
            found = {0}
        if not found:
            raise CoppiceError("no_such_class", name=model, value=word, classes=listed)
        chosen |= found
    return tuple(sorted(chosen))


def _plainly_vegetation(names: Sequence[str]) -> tuple[int, ...]:
    if list(names) == [""]:
        return (0,)
    phrases = [set(re.findall("[a-z]+", name.casefold())) for name in names]
    # Beside a class of trees, one called vegetation is grass and crops.
    for pattern in (_WOODY, _VEGETATION):
        found = tuple(
            number
            for number, words in enumerate(phrases)
            if any(map(pattern.fullmatch, words)) and not words & _DENIALS
        )
        if found:
            return found if len(found) < len(names) or len(names) == 1 else ()
    return ()


def _card(segmenter: Segmenter, settings: SegmenterSettings, classes: str, rim: int) -> Card:
    side = min(segmenter.size)
    overlap = segmenter.start(side) + round(settings.overlap * side / 2)
    card = Card(
        name=segmenter.name,
        description="",
        units=settings.units,
        bands=list(settings.bands),
        optional_bands=[],
        resolution=settings.resolution,
        window=segmenter.window,
        margin=max(rim, min(overlap, segmenter.window // 4)),
        min_pixels=24 if settings.units == PICTURE else 3,
        sees_trees=settings.units == PICTURE,
        fixed_window=True,
        licence=settings.licence,
    )
    about = {"description": encode(Message("card_about_imported")), "classes": classes}
    return card.with_text(
        description=Message("card_about_imported_classes", about),
        untested=Message("card_untested_imported"),
    )


def _class_names(output: SegmenterOutput, given: Sequence[str]) -> list[str]:
    """A lone channel is one class, unless its background has a name too."""
    if output.holds_numbers and output.channels == 1:
        return list(given) or [""] * _MOST_NUMBERS
    if output.channels == 1:
        return list(given[:2]) or [""]
    return [*given, *[""] * output.channels][: output.channels]


def _probability(
    add: GraphBuilder,
    segmenter: Segmenter,
    output: SegmenterOutput,
    chosen: Sequence[int],
    settings: SegmenterSettings,
) -> str:
    """[1, 1, rows, columns]: over a half exactly where one of the chosen classes wins."""
    scores = add("Cast", output.name, to=_FLOAT)
    if segmenter.batch > 1:
        scores = add("Gather", scores, np.array([0]), axis=0)
    if output.channels_last:
        scores = add("Transpose", scores, perm=[0, 3, 1, 2])
    if len(output.shape) == 3:
        scores = add("Reshape", scores, np.array([-1, 1, *output.size]))
    if output.holds_numbers and output.channels == 1:
        numbers = add("Cast", scores, to=_INT64)
        matches = (add("Cast", add("Equal", numbers, np.array(n)), to=_FLOAT) for n in chosen)
        return add("Sum", *matches)

    decide = _one_class if output.channels == 1 else _several_classes
    wins, share = decide(add, scores, output, chosen, settings)
    wins = add("Cast", wins, to=_FLOAT)
    high = add("Mul", wins, _clipped(add, share, 0.5 + _LEAST_LEAD, 1))
    low = add("Mul", add("Sub", 1, wins), _clipped(add, share, 0, 0.5 - _LEAST_LEAD))
    return add("Add", high, low)


def _one_class(
    add: GraphBuilder,
    score: str,
    output: SegmenterOutput,
    chosen: Sequence[int],
    settings: SegmenterSettings,
) -> tuple[str, str]:
    least = settings.threshold
    if settings.floor is not None:
        least = _just_under(settings.floor)
    elif output.holds_logits:
        least = math.log(least / (1 - least))
    wins = add("Greater", score, least)
    share = add("Sigmoid", score) if output.holds_logits else score
    return (wins, share) if 1 in chosen else (add("Not", wins), add("Sub", 1, share))


def _several_classes(
    add: GraphBuilder,
    scores: str,
    output: SegmenterOutput,
    chosen: Sequence[int],
    settings: SegmenterSettings,
) -> tuple[str, str]:
    each = [add.channel(scores, number) for number in range(output.channels)]
    # A tie goes to the first class, as does a pixel with no score up to the floor.
    with_first = [n for n in range(len(each)) if (n in chosen) == (0 in chosen)]
    first = add("Max", *(each[n] for n in with_first))
    rest = add("Max", *(score for n, score in enumerate(each) if n not in with_first))
    wins = add("Greater", rest, first)
    if settings.floor is not None:
        wins = add("And", wins, add("Greater", rest, _just_under(settings.floor)))
    if output.holds_logits:
        best = add("Max", first, rest)
        each = [add("Exp", add("Sub", score, best)) for score in each]
    share = add("Sum", *(each[n] for n in chosen))
    if output.holds_logits:
        share = add("Div", share, add("Sum", *each))
    return add("Not", wins) if 0 in chosen else wins, share


def _placed(
    add: GraphBuilder, segmenter: Segmenter, output: SegmenterOutput, probability: str
) -> tuple[str, int]:
    """The map on the whole window, and the width of the rim that the output does not cover."""
    window = segmenter.window
    rim = 0
    for axis, (side, out) in enumerate(zip(segmenter.size, output.size, strict=True), 2):
        covered = side if 2 * out <= side + 1 else out  # it is shrunk, or else cropped
        start = segmenter.start(side) + (side - covered) // 2
        rim = max(rim, start, window - start - covered)
        if out != window:
            sources = ((np.arange(window) - start) * out // covered).clip(0, out - 1)
            probability = add("Gather", probability, sources, axis=axis)
    return probability, rim


def _clipped(add: GraphBuilder, values: str, least: float, most: float) -> str:
    """Clips with Relu, as the form of Clip form depends on the opset."""
    excess = add("Relu", add("Sub", values, least))
    return add("Sub", most, add("Relu", add("Sub", most - least, excess)))


def _just_under(floor: float) -> float:
    return float(np.nextafter(np.float32(floor), np.float32(0)))
