"""The order in which a review goes through the patches, and where it has got to."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Callable

from .result import MappedPatch, PatchKey
from .review import ReviewSession


class PatchQueue:
    def __init__(self, review: ReviewSession) -> None:
        self.review = review
        self.keys: list[PatchKey] = []
        self.index = 0
        self.patch: MappedPatch | None = None  # None while the queue is empty
        self._history: list[int] = []  # the indexes that Back returns to

    def fill(self, layers: Sequence[str], order: str) -> None:
        """Queues these layers' patches, and goes to the first that has no verdict."""
        self.keys, self._history, self.patch = [], [], None  # it stays empty if the read fails
        self.keys = self.review.result.patch_keys(layers, order)
        self._go_to(self._next_unreviewed(-1) or 0)

    def advance(self, step: int) -> None:
        """Goes to the next patch that has no verdict or, with none left, on by `step`."""
        index = self._next_unreviewed(self.index)
        if index is None:
            index = min(self.index + step, len(self.keys) - 1)
        if index != self.index:
            self._history.append(self.index)
        self._go_to(index)

    def can_go_back(self) -> bool:
        return self.patch is not None and bool(self._history or self.index)

    def go_back(self) -> None:
        self._go_to(self._history.pop() if self._history else self.index - 1)

    def return_to(self, key: PatchKey | None) -> None:
        """Goes to that patch, if it is in the queue."""
        if key in self.keys:
            self._go_to(self.keys.index(key))

    def upcoming(self) -> MappedPatch | None:
        """The next patch that has no verdict."""
        index = self._next_unreviewed(self.index)
        return None if index is None else self.review.result.read_patch(self.keys[index])

    def _next_unreviewed(self, after: int) -> int | None:
        def is_reviewed(index: int) -> bool:
            return self.review.is_reviewed(self.keys[index])

        return next_pending(after, len(self.keys), is_reviewed)

    def _go_to(self, index: int) -> None:
        if self.keys:
            self.patch = self.review.result.read_patch(self.keys[index])
            self.index = index
        if self._history and self._history[-1] == index:  # Back would stay where it is
            self._history.pop()


def next_pending(after: int, count: int, is_done: Callable[[int], bool]) -> int | None:
    """The next index that is not done. It wraps around, so that skipped ones come again."""
    for index in chain(range(after + 1, count), range(after)):
        if not is_done(index):
            return index
    return None
