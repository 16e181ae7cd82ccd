"""A result's scenes, of which a period may hold many, and which of them show the ground best."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..kinds import VEGETATION
from .summary import Layer, MappedImage, Summary

_CLEAR_ENOUGH = 0.9  # of the clearest candidate's share
_LEAST_CLEAR = 0.5  # for being in leaf to count for more than being clear
_WELL_ASSESSED = 0.7  # of the most that any of the layers has


def latest_well_assessed(layers: Sequence[Layer]) -> Layer:
    """The one to show, since a series may end in cloud, or in a stub of winter."""
    enough = _WELL_ASSESSED * max(layer.assessed_hectares for layer in layers)
    return [layer for layer in layers if layer.assessed_hectares >= enough][-1]


@dataclass(frozen=True)
class Scenes:
    """A scene goes by its label, as it does in layers and patches."""

    summary: Summary

    @cached_property
    def reported(self) -> list[str]:
        """The first scene, and the last of each period."""
        return [layer.dates[0] for layer in self.summary.of_kind(VEGETATION)]

    @property
    def is_by_period(self) -> bool:
        """Whether some scenes have no layer of their own."""
        return len(self.summary.images) > len(self.reported)

    @cached_property
    def labels(self) -> list[str]:
        """Each image's date or name. Where two would be the same, all are numbered."""
        if not self.is_by_period:
            return self.reported
        dates = [image.date or image.name for image in self.summary.images]
        if dates[0] == self.reported[0]:
            return dates
        return [f"{date} ({number})" for number, date in enumerate(dates, 1)]

    def image(self, label: str) -> MappedImage:
        return self.summary.images[self.labels.index(label)]

    def period_name(self, last: str) -> str:
        """The year or month that this scene closes, or else the scene itself."""
        if not self.is_by_period:
            return last
        return last[: len("YYYY-MM" if self.summary.job.every == "month" else "YYYY")]

    def clearest(self, dates: Sequence[str]) -> tuple[str, ...]:
        """The scenes to picture in place of a layer's dates, which may be cloudy or leafless.

        Each is as near to its date as a clear scene in leaf is. With one scene a period, it is
        that date.
        """
        return tuple(self._standing_for(self.reported.index(date)) for date in dates)

    def clearest_span(self) -> tuple[str, str]:
        """The first and the last scene that show the ground well."""
        if not self.is_by_period:
            return self.labels[0], self.labels[-1]
        return self._best(self.labels), self._best(self.labels[::-1])

    def _standing_for(self, number: int) -> str:
        """The first date looks forward, and every other back through the period that it closes."""
        if not number:
            after = self.labels.index(self._standing_for(1)) if len(self.reported) > 1 else None
            return self._best(self.labels[:after])
        start, end = map(self.labels.index, self.reported[number - 1 : number + 1])
        return self._best(self.labels[end:start:-1])

    def _best(self, candidates: Sequence[str]) -> str:
        """The first of them that is about as clear as any, and in leaf if one such is."""
        images = {label: self.image(label) for label in candidates}
        clear = {label: image.clear or 0.0 for label, image in images.items()}
        in_leaf = {
            label: share
            for label, share in clear.items()
            if share >= _LEAST_CLEAR and not images[label].out_of_leaf
        }
        shares = in_leaf or clear
        enough = _CLEAR_ENOUGH * max(shares.values())
        return next(label for label, share in shares.items() if share >= enough)
