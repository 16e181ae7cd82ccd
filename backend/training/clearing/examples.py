"""Tiles of two dates, with the clearing between them and how far each label is trusted."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from ...arrays import Array
from ...change.predictor import usual_forests
from ...contract.errors import CoppiceError
from ...imagery.scenes import Scene, gather
from ...imagery.series import Series
from ...inference.engines.engine import Engine
from ...models.model import Model
from ..examples.collect import tiles_to_read
from ..examples.example import Example
from ..examples.labels import open_labels
from ..examples.sites import Member, Site, gather_sites

UNCHECKED_WEIGHT = 0.1


@dataclass(frozen=True, kw_only=True)
class PairExample(Example):
    """`image` has the bands of before, then of after. `label` is 1 where cover was cleared."""

    checked: Array  # where the label counts in full
    forest: Array  # [2, bands]: the scene's usual forest on each date

    @property
    def dates(self) -> list[Array]:
        return np.split(self.image, 2, 2)


def pair_sites(members: Sequence[Member], count: int) -> list[Site]:
    """`members` are of `count` images before, then as many after. Each site has a before first."""
    sites = []
    for number in range(count):
        pair = [member for member in members if member.source % count == number]
        if len(pair) == 2:  # whatever their names, and however little they overlap
            gather([[member.sheet] for member in pair])  # refuses two that can't be lined up
            sites.append(pair)
            continue
        found = [
            [first, *later]
            for first, *others in gather_sites(pair)
            if first.source == number and (later := [m for m in others if m.source != number])
        ]
        if not found:
            raise CoppiceError("pairs_do_not_match", name=pair[0].sheet.name)
        sites += found
    return sites


def collect_pairs(
    sites: Sequence[Site], start: Model, on_progress: Callable[[float], None]
) -> list[PairExample]:
    card, engine = start.card, Engine(start, "cpu")
    chosen = tiles_to_read(sites, card, partial(open_labels, of_clearing=True), on_progress)
    examples: list[PairExample] = []
    for ground, tiles in groupby(chosen, lambda pair: pair[0]):
        first, *later = ground.site
        scenes = [first.scene, Scene(tuple(member.sheet for member in later))]
        series = Series(scenes, ground.grid, card.bands)
        forest = usual_forests(series, engine, card.bands, lambda done: None)(0, 1)
        for _, tile in tiles:
            on_progress(0.2 + 0.8 * len(examples) / len(chosen))
            dates, given = series.read(tile), ground.labels(tile)[0]
            if not (clear := dates[0].clear & dates[1].clear).any():
                continue
            given = np.full(clear.shape, np.nan) if given is None else given
            image = np.vstack([pixels.as_input(card.bands) for pixels in dates])
            examples.append(
                PairExample(
                    image.transpose(1, 2, 0).astype(np.float16, order="C"),
                    np.where(clear, given > 0.5, np.nan).astype(np.float16),
                    ground.origin_of(tile),
                    checked=clear & np.isin(given, (0, 1)),
                    forest=forest,
                )
            )
    return examples
