"""Makes somebody else's segmenter into a model like any other, by adding to both its ends."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from ..contract.card import Card
from ..contract.errors import CoppiceError
from ..contract.jobs import PICTURE
from .graphs import Graph
from .imported import Output, Segmenter, choose_classes
from .model import Model

MADE_ELSEWHERE = "A segmenter made elsewhere."
_FLOAT, _INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64
_MOST_NUMBERS = 256
_DOUBT = 0.01  # how near to a half a confidence may come


@dataclass(frozen=True)
class Usage:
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


def wrap(segmenter: Segmenter, usage: Usage, wanted: str | None) -> Model:
    mean, std = np.array(usage.mean, float), np.array(usage.std, float)
    sized = {mean.shape, std.shape} <= {(1,), (segmenter.bands,)}
    if not sized or not np.isfinite([*mean, *std]).all() or not (std > 0).all():
        raise CoppiceError("bad_standardisation", name=segmenter.name, count=segmenter.bands)
    add = segmenter.fed(usage.scale, mean, std)
    outputs = segmenter.outputs(add, len(usage.names))
    groups = [_names(*pair) for pair in zip(outputs, usage.names, strict=False)]
    names = tuple(name for group in groups for name in group)
    chosen = choose_classes(segmenter.name, names, wanted)

    maps, rims, first = [], [], 0
    for output, group in zip(outputs, groups, strict=True):
        own = [number - first for number in chosen if 0 <= number - first < len(group)]
        first += len(group)
        if len(own) == len(group) > 1:
            raise CoppiceError("every_class", name=segmenter.name)
        if own:
            chance = _chance(add, segmenter, output, [1] if len(group) == 1 else own, usage)
            placed, rim = _placed(add, segmenter, output, chance)
            maps.append(placed)
            rims.append(rim)
    add.name(add("Max", *maps), "vegetation")

    window = segmenter.window
    if 4 * max(rims) > window:
        raise CoppiceError("not_a_segmenter", name=segmenter.name)
    overlap = segmenter.start(min(segmenter.size)) + round(usage.overlap * min(segmenter.size) / 2)
    classes = ", ".join(names[number] or f"class {number}" for number in chosen)
    card = Card(
        name=segmenter.name,
        description=f"{MADE_ELSEWHERE} Taken as vegetation: {classes}.",
        units=usage.units,
        bands=list(usage.bands),
        optional_bands=[],
        resolution=usage.resolution,
        window=window,
        margin=max(*rims, min(overlap, window // 4)),
        min_pixels=24 if usage.units == PICTURE else 3,
        sees_trees=usage.units == PICTURE,
        fixed_window=True,
        licence=usage.licence,
        untested="Everything: Coppice neither trained it nor scored it.",
    )
    graph = segmenter.finished(add, {"vegetation": (1, 1, window, window)})
    return Model(card, graph, names, chosen)


def _names(output: Output, given: Sequence[str]) -> list[str]:
    """A lone channel is one class, unless its background has a name too."""
    if output.holds_numbers and output.channels == 1:
        return list(given) or [""] * _MOST_NUMBERS
    if output.channels == 1:
        return list(given[:2]) or [""]
    return [*given, *[""] * output.channels][: output.channels]


def _chance(
    add: Graph, segmenter: Segmenter, output: Output, chosen: Sequence[int], usage: Usage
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

    judge = _one_class if output.channels == 1 else _several_classes
    wins, share = judge(add, scores, output, chosen, usage)
    wins = add("Cast", wins, to=_FLOAT)
    high = add("Mul", wins, _clipped(add, share, 0.5 + _DOUBT, 1))
    return add("Add", high, add("Mul", add("Sub", 1, wins), _clipped(add, share, 0, 0.5 - _DOUBT)))


def _one_class(
    add: Graph, score: str, output: Output, chosen: Sequence[int], usage: Usage
) -> tuple[str, str]:
    least = usage.threshold
    if usage.floor is not None:
        least = _just_under(usage.floor)
    elif output.holds_logits:
        least = math.log(least / (1 - least))
    wins = add("Greater", score, least)
    share = add("Sigmoid", score) if output.holds_logits else score
    return (wins, share) if 1 in chosen else (add("Not", wins), add("Sub", 1, share))


def _several_classes(
    add: Graph, scores: str, output: Output, chosen: Sequence[int], usage: Usage
) -> tuple[str, str]:
    each = [add.channel(scores, number) for number in range(output.channels)]
    # A tie goes to the first class, as does a pixel with no score up to the floor.
    with_first = [n for n in range(len(each)) if (n in chosen) == (0 in chosen)]
    first = add("Max", *(each[n] for n in with_first))
    rest = add("Max", *(score for n, score in enumerate(each) if n not in with_first))
    wins = add("Greater", rest, first)
    if usage.floor is not None:
        wins = add("And", wins, add("Greater", rest, _just_under(usage.floor)))
    if output.holds_logits:
        best = add("Max", first, rest)
        each = [add("Exp", add("Sub", score, best)) for score in each]
    share = add("Sum", *(each[n] for n in chosen))
    if output.holds_logits:
        share = add("Div", share, add("Sum", *each))
    return add("Not", wins) if 0 in chosen else wins, share


def _placed(add: Graph, segmenter: Segmenter, output: Output, chance: str) -> tuple[str, int]:
    """The map on the whole window, and the rim of that which it does not truly cover."""
    window, rim = segmenter.window, 0
    for axis, (side, out) in enumerate(zip(segmenter.size, output.size, strict=True), 2):
        covered = side if 2 * out <= side + 1 else out  # it is shrunk, or else cropped
        start = segmenter.start(side) + (side - covered) // 2
        rim = max(rim, start, window - start - covered)
        if out != window:
            sources = ((np.arange(window) - start) * out // covered).clip(0, out - 1)
            chance = add("Gather", chance, sources, axis=axis)
    return chance, rim


def _clipped(add: Graph, values: str, least: float, most: float) -> str:
    """Not by Clip, whose form depends on the opset."""
    excess = add("Relu", add("Sub", values, least))
    return add("Sub", most, add("Relu", add("Sub", most - least, excess)))


def _just_under(floor: float) -> float:
    return float(np.nextafter(np.float32(floor), np.float32(0)))
