"""Woody extent from a clearing model alone: what would be lost if the ground were all cleared?"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from ...arrays import Array
from ..hardware import device_of, mixed_precision
from ..networks.residual import ResidualSiamese
from ..synthesis.shapes import one_of, turned
from .examples import PairExample

SIDE, BORDER = 128, 16
_PLACEMENTS = 8
_TREE_CELL = 32  # each placement has one clump of trees in each such square


class AfterImages:
    """The paper's nine synthetic "after" images, from the clearings in the user's own pairs."""

    def __init__(
        self,
        network: ResidualSiamese,
        examples: Sequence[PairExample],
        rng: Generator,
        steps: int,
        on_step: Callable[[], object] = lambda: None,
    ) -> None:
        """`steps` are of the optimised image, which is made only if it is wanted."""
        self._network = network
        self._examples = examples
        self._rng = rng
        self._steps = steps
        self._on_step = on_step
        self._standing, self._felled = _clearing_patches(examples)

    @torch.no_grad()
    def extent(self, image: Array, method: str) -> Array:
        """The probability of woody cover in [SIDE, SIDE, bands], with NaN where it is unknown."""
        before = self._levels(image[None])
        if method == "zero-features":
            return np.asarray(self._clearing(before, [0 * level for level in before], 1)[0])
        versions = list(self._afters(image, method))
        afters = np.stack([after for after, _ in versions])
        valid = np.stack([mask for _, mask in versions])
        before = [level.expand(len(afters), -1, -1, -1) for level in before]
        # The optimised image is built to find too much, which a low alpha makes up for.
        alpha = 0.1 if method == "optimised" else 1
        probabilities = self._clearing(before, self._levels(afters), alpha)
        count = np.where(valid.any(0), valid.sum(0), np.nan)
        return np.asarray((probabilities * valid).sum(0) / count)

    def _afters(self, image: Array, method: str) -> Iterator[tuple[Array, Array]]:
        """Each "after" image, and where the prediction against it is valid."""
        ground, _, extra = method.partition("-")
        valid = np.ones((SIDE, SIDE), bool)
        if ground in ("zero", "optimised"):
            yield np.zeros_like(image) if ground == "zero" else self._optimised, valid
            return
        after = self._bare if ground == "bare" else self._mosaic
        if extra == "trees":
            yield from (self._with_trees(after, placement) for placement in range(_PLACEMENTS))
            return
        if extra == "border":
            valid = np.pad(valid[2 * BORDER :, 2 * BORDER :], BORDER)
        yield np.where(valid[..., None], after, image), valid

    @cached_property
    def _bare(self) -> Array:
        """The brightest and evenest of the cleared ground, repeated."""

        def bareness(patch: Array) -> float:
            colours = patch[..., :3]
            return float(colours.mean() - 2 * colours.std((0, 1)).mean())

        patch = max(self._felled, key=bareness)
        return np.pad(patch, ((0, SIDE), (0, SIDE), (0, 0)), "symmetric")[:SIDE, :SIDE]

    @cached_property
    def _mosaic(self) -> Array:
        """Patches of the cleared ground, side by side."""
        count = math.ceil(SIDE / len(self._felled[0]))
        rows = [
            np.hstack([self._random_patch(self._felled) for _ in range(count)])
            for _ in range(count)
        ]
        return np.vstack(rows)[:SIDE, :SIDE]

    def _with_trees(self, ground: Array, placement: int) -> tuple[Array, Array]:
        """The ground with a grid of clumps of trees, around which nothing can be told."""
        after = ground.copy()
        valid = np.ones((SIDE, SIDE), bool)
        side = min(len(self._standing[0]), _TREE_CELL // 3)
        down, across = (_TREE_CELL // 3 * place for place in divmod(placement, 3))
        for top in range(down, SIDE - side + 1, _TREE_CELL):
            for left in range(across, SIDE - side + 1, _TREE_CELL):
                clump = self._random_patch(self._standing)
                after[top : top + side, left : left + side] = clump[:side, :side]
                valid[max(top - 2, 0) : top + side + 2, max(left - 2, 0) : left + side + 2] = False
        return after, valid

    def _random_patch(self, patches: Sequence[Array]) -> Array:
        return turned(self._rng, one_of(self._rng, patches))

    @cached_property
    def _optimised(self) -> Array:
        """Activation maximisation: the image against which the network sees the most clearing."""
        network, rng = self._network, self._rng
        mean_cleared = self._tensor(np.mean(self._felled, (0, 1, 2))[None, None, None])
        scaled = torch.ones_like(mean_cleared).repeat(1, 1, SIDE, SIDE).requires_grad_()
        optimiser = torch.optim.Adam([scaled], 0.03)
        for _ in range(self._steps):
            self._on_step()
            with torch.no_grad():
                images = [random_window(rng, self._examples) for _ in range(4)]
                before = self._levels(np.stack(images))
            with torch.enable_grad(), mixed_precision(network):
                after = [
                    level.expand(4, -1, -1, -1) for level in network.levels(scaled * mean_cleared)
                ]
                probability = network.fuse(before, after, mean_cleared.new_ones(4)).sigmoid()
                loss = (probability - 1).square().mean() + 0.01 * scaled.square().mean()
                (scaled.grad,) = torch.autograd.grad(loss, scaled)
            optimiser.step()
            scaled.data.clamp_(min=0.02)
        return np.asarray((scaled * mean_cleared)[0].detach().permute(1, 2, 0).cpu())

    def _tensor(self, images: Array) -> Tensor:
        batch = torch.from_numpy(images.astype(np.float32)).permute(0, 3, 1, 2)
        return batch.to(device_of(self._network))

    def _levels(self, images: Array) -> list[Tensor]:
        with mixed_precision(self._network):
            return self._network.levels(self._tensor(images))

    def _clearing(self, before: Sequence[Tensor], after: Sequence[Tensor], alpha: float) -> Array:
        alphas = torch.full((len(before[0]),), float(alpha), device=device_of(self._network))
        with mixed_precision(self._network):
            return self._network.fuse(before, after, alphas)[:, 0].sigmoid().cpu().numpy()


def random_window(rng: Generator, examples: Sequence[PairExample]) -> Array:
    """[SIDE, SIDE, bands] of either date, mirrored out where the tile is smaller."""
    image = one_of(rng, one_of(rng, examples).dates)
    top, left = (rng.integers(max(side - SIDE, 0) + 1) for side in image.shape[:2])
    part = image[top : top + SIDE, left : left + SIDE]
    return np.pad(part, [*((0, SIDE - side) for side in part.shape[:2]), (0, 0)], "symmetric")


def _clearing_patches(examples: Sequence[PairExample]) -> tuple[list[Array], list[Array]]:
    """The largest squares that fit inside several clearings: before they were cut, and after."""
    for side in (16, 8, 4, 2, 1):
        squares = []
        for example in examples:
            cleared = (example.label == 1).astype(np.uint8)
            kernel = np.ones((side, side))
            fits = cv2.erode(cleared, kernel, anchor=(0, 0), borderValue=(0,))[::side, ::side]
            corners = side * np.argwhere(fits)
            squares += [example.image[y : y + side, x : x + side] for y, x in corners]
        if len(squares) >= 8:
            break
    step = len(squares) // 256 + 1
    standing, felled = np.split(np.array(squares[::step], np.float32), 2, 3)
    return list(standing), list(felled)
