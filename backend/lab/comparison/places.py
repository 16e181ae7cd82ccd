"""The squares of ground that are kept for the test, and by which a score's doubt is measured."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...training.examples.example import Example
from ...training.examples.split import Cell, Split

_SIDES = 512, 256, 128, 64, 32, 16
_TEST_SHARE = 0.25
ENOUGH_PLACES = 8


class Places:
    def __init__(self, side: int) -> None:
        self.side = side
        self.numbers: dict[Cell, int] = {}

    @classmethod
    def among(cls, examples: Sequence[Example], enough: float) -> Places:
        """The largest squares of which that many hold a label."""
        for side in _SIDES:
            if len((places := cls(side)).holding(examples, 0, 1)) >= enough:
                break
        return places

    def of(self, example: Example) -> Array:
        """The number of each pixel's square."""
        columns, rows = (
            (start + np.arange(length)) // self.side
            for start, length in zip(example.origin, example.label.shape[::-1], strict=True)
        )
        numbers = [
            [self._number((column, row)) for column in range(columns[0], columns[-1] + 1)]
            for row in range(rows[0], rows[-1] + 1)
        ]
        return np.array(numbers, np.int32)[np.ix_(rows - rows[0], columns - columns[0])]

    def holding(self, examples: Sequence[Example], *values: int) -> set[int]:
        found = (np.bincount(self.of(e)[np.isin(e.label, values)]).nonzero()[0] for e in examples)
        return {number for numbers in found for number in numbers.tolist()}

    def _number(self, cell: Cell) -> int:
        return self.numbers.setdefault(cell, len(self.numbers))


def choose_test(examples: Sequence[Example], seed: int) -> Split:
    """A quarter of the labelled squares, with each class both in them and outside them."""
    places = Places.among(examples, ENOUGH_PLACES / _TEST_SHARE)
    classes = [places.holding(examples, value) for value in (0, 1)]
    labelled, rng = sorted(set.union(*classes)), np.random.default_rng(seed)
    for _ in range(50):
        kept = set(rng.permutation(labelled)[: round(len(labelled) * _TEST_SHARE)].tolist())
        if all(held & kept and len(held - kept) >= 2 for held in classes):
            return Split(places.side, frozenset(c for c, n in places.numbers.items() if n in kept))
    raise CoppiceError("compare_too_few_places")
