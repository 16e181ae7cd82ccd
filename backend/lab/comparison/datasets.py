"""The data that all the models share: to learn from, to pick a checkpoint on, and to be scored on.

Test labels are grouped in square blocks of ground, which the confidence intervals resample.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...arrays import Array
from ...contract.card import Card
from ...contract.errors import CoppiceError
from ...contract.jobs import CompareJob, DataSet, Image, Labels
from ...contract.messages import redact
from ...imagery.bands import SPECTRAL
from ...models.catalogue import bundled_for
from ...models.model import Model
from ...training.examples.collect import collect_examples
from ...training.examples.example import (
    Cell,
    Example,
    Split,
    choose_split,
    labelled_squares,
)
from ...training.examples.sites import TrainingImage, group_into_sites, open_images
from ...training.session import starting_model
from .scoring import EvaluationSet, EvaluationTile

# As shares of the pixels of the test.
_ROBUSTNESS_SHARE, _TRANSFER_SHARE = 0.03, 0.2
_SQUARE = 384  # pixels a side, which a large network takes in one window

_BLOCK_SIDES = 512, 256, 128, 64, 32, 16
_ENOUGH_BLOCKS = 8
_TEST_SHARE = 0.25  # of the labelled blocks


@dataclass(frozen=True)
class TransferSet:
    """Labelled imagery from elsewhere, at its own resolution and at the training imagery's."""

    name: str
    native: EvaluationSet
    matched: EvaluationSet


@dataclass(frozen=True)
class ComparisonData:
    start: Model
    examples: Sequence[Example]  # with no label on the test's blocks
    split: Split
    test: EvaluationSet
    block_metres: float
    overlaps_training: bool  # the user's test images show places that the training images do
    robustness: EvaluationSet
    transfer: Sequence[TransferSet]


def read_data(job: CompareJob, pixels: float, on_progress: Callable[..., None]) -> ComparisonData:
    """No more than about `pixels` of the test are kept for scoring."""
    images = open_images(job.images, job.labels, (), job.resolution, on_progress)
    start = starting_model(None, images)
    resolution = start.card.resolution[0]
    reader = _SetReader(job.seed, resolution, on_progress)
    transfer = [reader.transfer_set(data, pixels * _TRANSFER_SHARE) for data in job.transfer]
    examples = reader.examples(images, start.card, resolution)
    choose_split(examples, job.seed)  # for its refusals, which say best what the labels lack

    if job.test_images:
        test_images = open_images(job.test_images, job.test_labels, (), job.resolution, on_progress)
        name = Path(job.test_labels[0].source).name
        test, block_side = reader.evaluation_set(test_images, name, resolution, pixels)
        overlaps_training = _share_a_site(images, test_images)
    else:
        test_split = _choose_test_blocks(examples, job.seed)
        block_side = test_split.side
        kept = reader.sample([test_split.for_validation(example) for example in examples], pixels)
        test = _evaluation_set(kept, _Blocks(block_side), images, start.card, resolution)
        examples = [test_split.for_training(example) for example in examples]
        overlaps_training = False

    # The extra bands were read for scoring alone.
    count = len(start.card.bands)
    examples = [replace(e, image=np.ascontiguousarray(e.image[..., :count])) for e in examples]
    return ComparisonData(
        start,
        examples,
        choose_split(examples, job.seed),
        test,
        block_side * test.resolution,
        overlaps_training,
        _robustness_set(test, pixels * _ROBUSTNESS_SHARE),
        transfer,
    )


class _Blocks:
    """Square blocks of the examples' shared plane, numbered as they are met."""

    def __init__(self, side: int) -> None:
        self.side = side
        self.numbers: dict[Cell, int] = {}

    @classmethod
    def largest(cls, examples: Sequence[Example], enough: float) -> _Blocks:
        """The largest blocks of which that many hold a label."""
        for side in _BLOCK_SIDES:
            blocks = cls(side)
            if len(blocks.holding(examples, 0, 1)) >= enough:
                break
        return blocks

    def of(self, example: Example) -> Array:
        """The number of each pixel's block."""
        x, y = example.origin
        height, width = example.label.shape
        columns = (x + np.arange(width)) // self.side
        rows = (y + np.arange(height)) // self.side
        numbers = [
            [self._number((column, row)) for column in range(columns[0], columns[-1] + 1)]
            for row in range(rows[0], rows[-1] + 1)
        ]
        return np.array(numbers, np.int32)[np.ix_(rows - rows[0], columns - columns[0])]

    def holding(self, examples: Sequence[Example], *labels: int) -> set[int]:
        """The numbers of the blocks that hold any of these labels."""
        found = set()
        for example in examples:
            numbers = self.of(example)[np.isin(example.label, labels)]
            found.update(np.flatnonzero(np.bincount(numbers)).tolist())
        return found

    def _number(self, cell: Cell) -> int:
        return self.numbers.setdefault(cell, len(self.numbers))


@dataclass(frozen=True)
class _SetReader:
    seed: int
    resolution: float  # of the training imagery
    on_progress: Callable[..., None]

    def examples(self, images: Sequence[TrainingImage], card: Card, finest: float) -> list[Example]:
        """With the card's bands, and then any others, which a model file may want."""
        wide = replace(card, bands=_all_bands(card, images), resolution=[finest, finest])
        return collect_examples(group_into_sites(images), wide, self.on_progress)

    def sample(self, examples: Sequence[Example], pixels: float) -> list[Example]:
        """Labelled examples at random, until they hold that many pixels."""
        labelled = [example for example in examples if example.is_labelled]
        order = np.random.default_rng(self.seed).permutation(len(labelled)).tolist()
        totals = np.cumsum([labelled[index].label.size for index in order])
        count = np.searchsorted(totals, pixels) + 1
        return [labelled[index] for index in order[:count]]

    def evaluation_set(
        self, images: Sequence[TrainingImage], name: str, finest: float, pixels: float
    ) -> tuple[EvaluationSet, int]:
        """Also gives the side of its blocks."""
        card = bundled_for([image.scene for image in images]).card
        kept = self.sample(self.examples(images, card, finest), pixels)
        if not any((example.label == 1).any() for example in kept):
            raise CoppiceError("compare_test_has_no_vegetation", name=name)
        blocks = _Blocks.largest(kept, _ENOUGH_BLOCKS)
        return _evaluation_set(kept, blocks, images, card, finest), blocks.side

    def transfer_set(self, data: DataSet, pixels: float) -> TransferSet:
        source = Image(data.images, bands=data.bands)
        labels = Labels(data.labels, data.field, data.vegetation)
        images = open_images((source,), (labels,), (), data.resolution, self.on_progress)
        name = redact(data.name or "/".join(Path(data.images).parts[-2:]))
        own = _median_resolution(images)
        native, _ = self.evaluation_set(images, name, own, pixels)
        # Coarser imagery is enlarged as it is scored, so less of it is affordable.
        affordable = pixels * min(self.resolution / own, 1) ** 2
        matched, _ = self.evaluation_set(images, name, self.resolution, affordable)
        return TransferSet(
            name, replace(native, run_at=None), replace(matched, run_at=self.resolution)
        )


def _choose_test_blocks(examples: Sequence[Example], seed: int) -> Split:
    """A quarter of the labelled blocks, with each class both in them and outside them."""
    blocks = _Blocks.largest(examples, _ENOUGH_BLOCKS / _TEST_SHARE)
    by_class = [blocks.holding(examples, label) for label in (0, 1)]
    labelled = sorted(set.union(*by_class))
    count = round(len(labelled) * _TEST_SHARE)
    rng = np.random.default_rng(seed)
    for _ in range(50):
        test = set(rng.permutation(labelled)[:count].tolist())
        if all(numbers & test and len(numbers - test) >= 2 for numbers in by_class):
            cells = frozenset(cell for cell, number in blocks.numbers.items() if number in test)
            return Split(blocks.side, cells)
    raise CoppiceError("compare_too_few_places")


def _share_a_site(training: Sequence[TrainingImage], test: Sequence[TrainingImage]) -> bool:
    test_ids = set(map(id, test))
    for site in group_into_sites([*training, *test]):
        is_test = [id(image) in test_ids for image in site]
        if any(is_test) and not all(is_test):
            return True
    return False


def _evaluation_set(
    examples: Sequence[Example],
    blocks: _Blocks,
    images: Sequence[TrainingImage],
    card: Card,
    finest: float,
) -> EvaluationSet:
    tiles = [EvaluationTile(e.image, e.label, blocks.of(e)) for e in examples]
    resolution = max(_median_resolution(images), finest)
    scenes = [image.scene for image in images]
    return EvaluationSet(tiles, _all_bands(card, images), scenes, resolution, run_at=resolution)


def _robustness_set(test: EvaluationSet, pixels: float) -> EvaluationSet:
    """A few squares of the test. So small a sample says most where it has plenty of each class."""

    def rarer_class(tile: EvaluationTile) -> int:
        return min(int((tile.label == label).sum()) for label in (0, 1))

    squares = sorted(_squares(test.tiles), key=rarer_class, reverse=True)
    count = max(round(pixels / squares[0].label.size), 2)
    return replace(test, tiles=squares[:count])


def _squares(tiles: Sequence[EvaluationTile]) -> Iterator[EvaluationTile]:
    for tile in tiles:
        for part in labelled_squares(tile.label, _SQUARE):
            yield EvaluationTile(tile.image[part], tile.label[part], tile.block[part])


def _all_bands(card: Card, images: Sequence[TrainingImage]) -> list[str]:
    shared = set(SPECTRAL).intersection(*(image.scene.roles for image in images))
    return [*card.bands, *sorted(shared - set(card.bands))]


def _median_resolution(images: Sequence[TrainingImage]) -> float:
    return float(np.median([image.scene.resolution for image in images if image.labels]))
