"""Holds out whole places for validation, on every date, with a gap around them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Array
from ...contract.errors import CoppiceError
from .example import Example

Cell = tuple[int, int]
_HELD_OUT_SHARE = 0.15
_ENOUGH_CELLS, _MOST_HELD_OUT = 6, 16
_SIDES = (512, 256, 128, 64, 32, 16, 8)
FEWEST_PIXELS = 10  # of each class


@dataclass(frozen=True)
class Split:
    """The plane of all examples, cut into square cells."""

    side: int
    held_out: frozenset[Cell]

    def for_training(self, example: Example) -> Example:
        return _within(example, ~self._mask(example, gap=max(self.side // 32, 1)))

    def for_validation(self, example: Example) -> Example:
        return _within(example, self._mask(example, gap=0))

    def _mask(self, example: Example, gap: int) -> Array:
        mask = np.zeros(example.label.shape, bool)
        for column, row in self.held_out:
            left, top = column * self.side - example.origin[0], row * self.side - example.origin[1]
            rows, columns = (
                slice(max(start - gap, 0), max(start + self.side + gap, 0)) for start in (top, left)
            )
            mask[rows, columns] = True
        return mask


NO_SPLIT = Split(_SIDES[0], frozenset())


def choose_split(examples: Sequence[Example], seed: int) -> Split:
    """The largest cells that leave each class on both sides of the split."""
    labelled = [example for example in examples if example.is_labelled]
    if not labelled:
        raise CoppiceError("labels_off_image")
    other, vegetation = (sum(int((e.label == value).sum()) for e in labelled) for value in (0, 1))
    if not other or not vegetation:
        raise CoppiceError("only_vegetation" if vegetation else "only_other")

    rng = np.random.default_rng(seed)
    for side in _SIDES if min(other, vegetation) >= FEWEST_PIXELS else ():
        counts = [_counts(labelled, side, value) for value in (0, 1)]
        cells = sorted({*counts[0], *counts[1]})
        if len(cells) < (_ENOUGH_CELLS if side > _SIDES[-1] else 2):
            continue
        size = min(max(round(len(cells) * _HELD_OUT_SHARE), 2), _MOST_HELD_OUT, len(cells) - 1)
        for _ in range(50):
            held_out = frozenset(cells[index] for index in rng.permutation(len(cells))[:size])
            if all(0.03 < sum(c[cell] for cell in held_out) / c.total() <= 0.5 for c in counts):
                return Split(side, held_out)
    raise CoppiceError("too_few_labels", vegetation=vegetation, other=other)


def _counts(examples: Sequence[Example], side: int, value: int) -> Counter[Cell]:
    counts: Counter[Cell] = Counter()
    for example in examples:
        (x, y), (height, width) = example.origin, example.label.shape
        for row in range(y // side, (y + height - 1) // side + 1):
            for column in range(x // side, (x + width - 1) // side + 1):
                top, left = row * side - y, column * side - x
                part = example.label[max(top, 0) : top + side, max(left, 0) : left + side]
                counts[column, row] += int((part == value).sum())
    return +counts


def _within(example: Example, where: Array) -> Example:
    if where.all():
        return example
    blank = np.float16(np.nan)
    carried = None if example.carried is None else np.where(where, example.carried, blank)
    return replace(example, label=np.where(where, example.label, blank), carried=carried)
