"""The ground that all the models share: to learn from, to pick a checkpoint, and to score."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ...contract.card import Card
from ...contract.errors import CoppiceError
from ...contract.jobs import CompareJob, DataSet, Image, Labels
from ...contract.messages import redact
from ...imagery.bands import SPECTRAL
from ...models.catalogue import bundled_for
from ...models.model import Model
from ...training.delivery import starting_model
from ...training.examples.collect import collect
from ...training.examples.example import Example, labelled_squares
from ...training.examples.sites import Member, gather_sites, open_members
from ...training.examples.split import Split, choose_split
from .places import ENOUGH_PLACES, Places, choose_test
from .scoring import Piece, Trial

# As shares of the pixels of the test.
_ROBUSTNESS_SHARE, _TRANSFER_SHARE = 0.03, 0.2
_SQUARE = 384  # pixels a side, which a large network takes in one window


@dataclass(frozen=True)
class Transfer:
    name: str
    native: Trial
    matched: Trial


@dataclass(frozen=True)
class Ground:
    start: Model
    examples: Sequence[Example]  # with no label on the test's places
    split: Split
    test: Trial
    place_metres: float
    shares_ground: bool  # the user's test images show places that the training images do
    robustness: Trial
    transfer: Sequence[Transfer]


def read_ground(job: CompareJob, pixels: float, tick: Callable[..., None]) -> Ground:
    """No more than about `pixels` of the test are kept for scoring."""
    members = open_members(job.images, job.labels, (), job.resolution, tick)
    start = starting_model(None, members)
    resolution = start.card.resolution[0]
    reader = _Reader(job.seed, resolution, tick)
    transfer = [reader.transfer(data, pixels * _TRANSFER_SHARE) for data in job.transfer]
    examples = reader.examples(members, start.card, resolution)
    choose_split(examples, job.seed)  # for its refusals, which say best what the labels lack

    if job.test_images:
        tested = open_members(job.test_images, job.test_labels, (), job.resolution, tick)
        name = Path(job.test_labels[0].source).name
        test, side = reader.trial(tested, name, resolution, pixels)
        own = set(map(id, tested))
        sites = gather_sites([*members, *tested])
        shares = any(len({id(member) in own for member in site}) == 2 for site in sites)
    else:
        held = choose_test(examples, job.seed)
        kept = reader.sample([held.for_validation(example) for example in examples], pixels)
        test = _trial(kept, Places(held.side), members, start.card, resolution)
        examples, side, shares = [held.for_training(e) for e in examples], held.side, False

    count = len(start.card.bands)
    examples = [replace(e, image=np.ascontiguousarray(e.image[..., :count])) for e in examples]
    fullest = sorted(_squares(test.pieces), key=_lesser_class, reverse=True)
    few = max(round(pixels * _ROBUSTNESS_SHARE / fullest[0].label.size), 2)
    robustness = replace(test, pieces=fullest[:few])
    split, metres = choose_split(examples, job.seed), side * test.resolution
    return Ground(start, examples, split, test, metres, shares, robustness, transfer)


@dataclass(frozen=True)
class _Reader:
    seed: int
    resolution: float  # of the training imagery
    tick: Callable[..., None]

    def examples(self, members: Sequence[Member], card: Card, finest: float) -> list[Example]:
        """With the card's bands, and then any others, which a model file may want."""
        wide = replace(card, bands=_bands(card, members), resolution=[finest, finest])
        return collect(gather_sites(members), wide, self.tick)

    def sample(self, examples: Sequence[Example], pixels: float) -> list[Example]:
        labelled = [example for example in examples if example.is_labelled]
        order = np.random.default_rng(self.seed).permutation(len(labelled)).tolist()
        sizes = np.cumsum([labelled[index].label.size for index in order])
        return [labelled[index] for index in order[: np.searchsorted(sizes, pixels) + 1]]

    def trial(
        self, members: Sequence[Member], name: str, finest: float, pixels: float
    ) -> tuple[Trial, int]:
        """Also gives the side of its places."""
        card = bundled_for([member.scene for member in members]).card
        kept = self.sample(self.examples(members, card, finest), pixels)
        if not any((example.label == 1).any() for example in kept):
            raise CoppiceError("compare_test_has_no_vegetation", name=name)
        places = Places.among(kept, ENOUGH_PLACES)
        return _trial(kept, places, members, card, finest), places.side

    def transfer(self, data: DataSet, pixels: float) -> Transfer:
        images = (Image(data.images, bands=data.bands),)
        labels = (Labels(data.labels, data.field, data.vegetation),)
        members = open_members(images, labels, (), data.resolution, self.tick)
        name = redact(data.name or "/".join(Path(data.images).parts[-2:]))
        own = _resolution(members)
        native = self.trial(members, name, own, pixels)[0]
        # Coarser imagery is enlarged as it is scored, so less of it is affordable.
        affordable = pixels * min(self.resolution / own, 1) ** 2
        matched = self.trial(members, name, self.resolution, affordable)[0]
        return Transfer(
            name, replace(native, run_at=None), replace(matched, run_at=self.resolution)
        )


def _trial(
    kept: Sequence[Example], places: Places, members: Sequence[Member], card: Card, finest: float
) -> Trial:
    pieces = [Piece(example.image, example.label, places.of(example)) for example in kept]
    resolution = max(_resolution(members), finest)
    scenes = [member.scene for member in members]
    return Trial(pieces, _bands(card, members), scenes, resolution, resolution)


def _bands(card: Card, members: Sequence[Member]) -> list[str]:
    shared = set(SPECTRAL).intersection(*(member.scene.roles for member in members))
    return [*card.bands, *sorted(shared - set(card.bands))]


def _resolution(members: Sequence[Member]) -> float:
    return float(np.median([member.scene.resolution for member in members if member.labels]))


def _squares(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for piece in pieces:
        for part in labelled_squares(piece.label, _SQUARE):
            yield Piece(piece.image[part], piece.label[part], piece.place[part])


def _lesser_class(piece: Piece) -> int:
    """A small sample says most where it holds plenty of both."""
    return min(int((piece.label == value).sum()) for value in (0, 1))
