"""A result's verdicts, and what they make of each patch."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from uuid import uuid4

from qgis.core import QgsGeometry, QgsProcessingException

from ...backend.contract.jobs import ACCEPTED, REJECTED
from ..labelling.shapes import enclosed
from ..wording import tr
from .geopackage import opened
from .patches import Key, Patch, near
from .result import Result
from .verdicts import Verdict, VerdictFile, now

Said = tuple[str, str, str]  # the cause, the note and the reviewer


@dataclass
class _Cover:
    """The verdicts that reach one patch, earliest first."""

    shape: QgsGeometry
    verdicts: list[Verdict] = field(default_factory=list)

    def standing(self) -> Verdict | None:
        """The one that decides the most of it, if between them they decide over half."""
        if self.verdicts and _is_same(self.verdicts[-1].shape, self.shape):
            return self.verdicts[-1]
        rest, shares = self.shape, []
        for verdict in reversed(self.verdicts):
            before, rest = rest.area(), rest.difference(verdict.shape)
            shares.append((before - rest.area(), verdict))
        is_most = rest.area() < self.shape.area() / 2
        return max(shares, key=lambda share: share[0])[1] if is_most else None


class Review:
    def __init__(self, result: Result) -> None:
        self.result, self.layers = result, result.changes()
        self._file = VerdictFile(result.folder, result.crs)
        self._read()

    def catch_up(self) -> bool:
        """Whether something else had changed the file, which has then been read again."""
        if is_stale := self._file.stamp() != self._stamp:
            self._read()
        return is_stale

    def is_reviewed(self, key: Key) -> bool:
        return key[1] in self.reviewed[key[0]]

    def verdict_on(self, patch: Patch) -> Verdict | None:
        return self.reshaped(patch) or self.reviewed[patch.key[0]].get(patch.key[1])

    def reshaped(self, patch: Patch) -> Verdict | None:
        """The verdict that holds its new outline, if it was given one."""
        verdicts = self._covers[patch.key].verdicts if patch.key in self._covers else []
        own = [verdict for verdict in verdicts if _is_same(verdict.shape, patch.shape)]
        last = self._ends[own[-1].action] if own else None
        return None if last is None or last is own[-1] else last

    def decide(self, patch: Patch, verdict: str, said: Said) -> list[Verdict]:
        if reshaped := self.reshaped(patch):
            rows = [(patch.shape, REJECTED), (reshaped.shape, verdict)]
            return self._record(patch.key[0], rows, said)
        return self._record(patch.key[0], [(patch.shape, verdict)], said)

    def reshape(self, patch: Patch, shape: QgsGeometry, said: Said) -> list[Verdict]:
        rows = [(patch.shape, REJECTED), (self._ground(shape), ACCEPTED)]
        if reshaped := self.reshaped(patch):
            rows.insert(1, (reshaped.shape, REJECTED))
        return self._record(patch.key[0], rows, said)

    def draw(self, layer: str, shape: QgsGeometry, said: Said) -> list[Verdict]:
        return self._record(layer, [(self._ground(shape), ACCEPTED)], said)

    def undo(self) -> tuple[list[Verdict], Key | None]:
        """Takes back the last action. Gives its verdicts, and the patch that it was about."""
        action = self.verdicts[-1].action
        undone = list(takewhile(lambda v: v.action == action, reversed(self.verdicts)))[::-1]
        self._file.undo(undone)
        self._stamp = self._file.stamp()
        del self.verdicts[-len(undone) :]
        about = None
        for verdict in reversed(undone):
            for key in self._reaches.pop(verdict.row):
                self._covers[key].verdicts.pop()
                self._judge(key)
                about = key if _is_same(verdict.shape, self._covers[key].shape) else about
        return undone, about

    def _read(self) -> None:
        stamp, rows = self._file.stamp(), self._file.read()
        self.verdicts: list[Verdict] = []
        self.reviewed: dict[str, dict[int, Verdict]] = {layer: {} for layer in self.layers}
        self._covers: dict[Key, _Cover] = {}
        self._reaches: dict[int, list[Key]] = {}  # by a verdict's row
        self._ends: dict[str, Verdict] = {}  # each action's last
        self._take(
            [v for v in rows if v.layer in self.layers and v.verdict in (ACCEPTED, REJECTED)]
        )
        self._stamp = stamp

    def _record(
        self, layer: str, rows: Sequence[tuple[QgsGeometry, str]], said: Said
    ) -> list[Verdict]:
        time, action = now(), uuid4().hex
        saved = self._file.add([Verdict(s, layer, v, *said, time, action) for s, v in rows])
        self._take(saved)
        self._stamp = self._file.stamp()
        return saved

    def _take(self, verdicts: Sequence[Verdict]) -> None:
        by_layer = defaultdict(list)
        for verdict in verdicts:
            by_layer[verdict.layer].append(verdict)
        for layer, own in by_layer.items():
            with opened(self.result.folder / self.result.summary["patches"], layer) as table:
                for verdict in own:
                    self._spread(verdict, list(near(table, verdict.shape)))
        for key in {key for verdict in verdicts for key in self._reaches[verdict.row]}:
            self._judge(key)
        self.verdicts += verdicts

    def _spread(self, verdict: Verdict, patches: list[tuple[Key, QgsGeometry]]) -> None:
        # Patches don't overlap, so a verdict in the very shape of one reaches no other.
        reached = [(key, shape) for key, shape in patches if _is_same(verdict.shape, shape)] or [
            (key, shape) for key, shape in patches if shape.intersects(verdict.shape)
        ]
        for key, shape in reached:
            self._covers.setdefault(key, _Cover(shape)).verdicts.append(verdict)
        self._reaches[verdict.row] = [key for key, _ in reached]
        self._ends[verdict.action] = verdict

    def _judge(self, key: Key) -> None:
        if verdict := self._covers[key].standing():
            self.reviewed[key[0]][key[1]] = verdict
        else:
            self.reviewed[key[0]].pop(key[1], None)

    def _ground(self, shape: QgsGeometry) -> QgsGeometry:
        ground = enclosed(shape)
        if not ground.intersects(self.result.extent):
            raise QgsProcessingException(tr("That shape lies outside the area that was mapped."))
        return ground


def _is_same(shape: QgsGeometry, patch: QgsGeometry) -> bool:
    """In the review file, a patch's polygon is the one part of a multipolygon."""
    own, other = bytes(shape.asWkb()), bytes(patch.asWkb())
    return other in (own, own[9:])
