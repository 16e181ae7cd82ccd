"""An example, which is one tile of one date, and the split of examples by place.

Whole places are held out for validation, on every date and with a gap around them, since
neighbouring pixels are too much alike to test a model.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ...arrays import Array
from ...contract.errors import CoppiceError

Cell = tuple[int, int]  # column and row

_HELD_OUT_SHARE = 0.15
_ENOUGH_CELLS = 6
_MOST_HELD_OUT = 16  # cells
_CELL_SIDES = (512, 256, 128, 64, 32, 16, 8)
_FEWEST_PIXELS = 10  # of each class


@dataclass(frozen=True)
class Example:
    image: Array  # [rows, columns, bands], with 0 for no data
    label: Array  # 1, 0, or NaN for unknown
    origin: tuple[int, int]  # column and row, on a plane that all examples share
    carried: Array | None = None  # other dates' labels of this ground
    nir: Array | None = None
    source: int = 0  # which of the job's images it is from

    @property
    def is_labelled(self) -> bool:
        return not np.isnan(self.label).all()

    def square(self, part: tuple[slice, slice], side: int) -> Example:
        """That part of its image and label, padded to a whole square."""
        rows, columns = part
        padding = [(0, side - length) for length in self.label[part].shape]
        return Example(
            np.pad(self.image[part], [*padding, (0, 0)]),
            np.pad(self.label[part], padding, constant_values=np.nan),
            (self.origin[0] + columns.start, self.origin[1] + rows.start),
        )


@dataclass(frozen=True)
class Split:
    """The plane of all examples, cut into square cells, of which some are held out."""

    side: int
    held_out: frozenset[Cell]

    def for_training(self, example: Example) -> Example:
        """The example, with no labels in or near the held-out cells."""
        gap = max(self.side // 32, 1)
        return _with_labels_in(example, ~self._held_out_mask(example, gap))

    def for_validation(self, example: Example) -> Example:
        """The example, with labels in the held-out cells alone."""
        return _with_labels_in(example, self._held_out_mask(example, gap=0))

    def _held_out_mask(self, example: Example, gap: int) -> Array:
        def span(start: int) -> slice:
            return slice(max(start - gap, 0), max(start + self.side + gap, 0))

        mask = np.zeros(example.label.shape, bool)
        x, y = example.origin
        for column, row in self.held_out:
            mask[span(row * self.side - y), span(column * self.side - x)] = True
        return mask


NO_SPLIT = Split(_CELL_SIDES[0], frozenset())


def choose_split(examples: Sequence[Example], seed: int) -> Split:
    """The largest cells that leave each class on both sides of the split."""
    labelled = [example for example in examples if example.is_labelled]
    if not labelled:
        raise CoppiceError("labels_off_image")
    other, vegetation = count_pixels(labelled, 0), count_pixels(labelled, 1)
    if not other or not vegetation:
        raise CoppiceError("only_vegetation" if vegetation else "only_other")

    rng = np.random.default_rng(seed)
    if min(other, vegetation) >= _FEWEST_PIXELS:
        for side in _CELL_SIDES:
            if split := _draw_split(rng, labelled, side):
                return split
    raise CoppiceError("too_few_labels", vegetation=vegetation, other=other)


def count_pixels(examples: Iterable[Example], label: int) -> int:
    return sum(int((example.label == label).sum()) for example in examples)


def labelled_squares(label: Array, side: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each square that holds a label."""
    height, width = label.shape
    for top, left in product(range(0, height, side), range(0, width, side)):
        part = slice(top, top + side), slice(left, left + side)
        if not np.isnan(label[part]).all():
            yield part


def _draw_split(rng: np.random.Generator, examples: Sequence[Example], side: int) -> Split | None:
    """A split into cells of this side that holds out from 3% to half of each class, if any does."""
    classes = [_pixels_by_cell(examples, side, label) for label in (0, 1)]
    cells = sorted({*classes[0], *classes[1]})
    if len(cells) < (_ENOUGH_CELLS if side > _CELL_SIDES[-1] else 2):
        return None
    wanted = max(round(len(cells) * _HELD_OUT_SHARE), 2)
    count = min(wanted, _MOST_HELD_OUT, len(cells) - 1)
    for _ in range(50):
        held_out = frozenset(cells[index] for index in rng.permutation(len(cells))[:count])
        shares = [sum(pixels[cell] for cell in held_out) / pixels.total() for pixels in classes]
        if all(0.03 < share <= 0.5 for share in shares):
            return Split(side, held_out)
    return None


def _pixels_by_cell(examples: Sequence[Example], side: int, label: int) -> Counter[Cell]:
    counts: Counter[Cell] = Counter()
    for example in examples:
        x, y = example.origin
        height, width = example.label.shape
        for row in range(y // side, (y + height - 1) // side + 1):
            for column in range(x // side, (x + width - 1) // side + 1):
                top, left = row * side - y, column * side - x
                part = example.label[max(top, 0) : top + side, max(left, 0) : left + side]
                if count := int((part == label).sum()):
                    counts[column, row] += count
    return counts


def _with_labels_in(example: Example, mask: Array) -> Example:
    if mask.all():
        return example
    unknown = np.float16(np.nan)
    carried = None if example.carried is None else np.where(mask, example.carried, unknown)
    return replace(example, label=np.where(mask, example.label, unknown), carried=carried)
