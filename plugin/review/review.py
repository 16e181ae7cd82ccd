"""A review in progress: records verdicts, and knows which patches they decide.

A verdict is about ground, and not about a patch. So as each is read or recorded, the patches
under it are looked up, and only those are judged again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import uuid4

from qgis.core import QgsGeometry, QgsProcessingException

from ...backend.contract.review import ACCEPTED, REJECTED, Verdict, prevailing_verdict
from ..sources.vectors import enclosed
from ..wording import tr
from .geopackage import open_table
from .result import LocatedResult, MappedPatch, PatchKey, patches_near
from .verdicts import QgisVerdict, VerdictFile, timestamp

_MULTIPOLYGON_HEADER_BYTES = 9  # of its WKB: byte order, type and number of parts


class Remarks(NamedTuple):
    """What the reviewer adds to a verdict."""

    cause: str = ""
    note: str = ""
    reviewer: str = ""


class ReviewSession:
    """Each method that changes a verdict has saved it by the time that it returns."""

    def __init__(self, result: LocatedResult) -> None:
        self.result = result
        self._file = VerdictFile(result.folder, result.crs)
        self._load()

    def reload_if_changed(self) -> bool:
        """Reads the file again if something else has changed it, and says whether it did."""
        has_changed = self._file.stamp() != self._stamp
        if has_changed:
            self._load()
        return has_changed

    def is_reviewed(self, key: PatchKey) -> bool:
        layer, fid = key
        return fid in self._prevailing[layer]

    def count_reviewed(self, layers: Sequence[str]) -> int:
        return sum(len(self._prevailing[layer]) for layer in layers)

    def verdict_on(self, patch: MappedPatch) -> QgisVerdict | None:
        layer, fid = patch.key
        return self.reshaped(patch) or self._prevailing[layer].get(fid)

    def reshaped(self, patch: MappedPatch) -> QgisVerdict | None:
        """The verdict that holds the patch's new outline, if it was given one.

        Reshaping is one action, which rejects the mapped outline and ends with the new one.
        """
        if patch.key not in self._touched:
            return None
        for verdict in reversed(self._touched[patch.key].verdicts):
            if _is_same_shape(verdict.shape, patch.shape):
                last = self._last_of_action[verdict.action]
                return None if last is verdict else last
        return None

    def decide(self, patch: MappedPatch, verdict: str, remarks: Remarks) -> list[QgisVerdict]:
        """Accepts or rejects a patch, in its new outline if it has one."""
        if reshaped := self.reshaped(patch):
            rows = [(patch.shape, REJECTED), (reshaped.shape, verdict)]
        else:
            rows = [(patch.shape, verdict)]
        return self._record(patch.layer, rows, remarks)

    def reshape(
        self, patch: MappedPatch, shape: QgsGeometry, remarks: Remarks
    ) -> list[QgisVerdict]:
        """Rejects the patch's outlines so far, and accepts a drawn one."""
        rows = [(patch.shape, REJECTED)]
        if reshaped := self.reshaped(patch):
            rows.append((reshaped.shape, REJECTED))
        rows.append((self._checked(shape), ACCEPTED))
        return self._record(patch.layer, rows, remarks)

    def draw(self, layer: str, shape: QgsGeometry, remarks: Remarks) -> list[QgisVerdict]:
        """Accepts a change that the map missed."""
        return self._record(layer, [(self._checked(shape), ACCEPTED)], remarks)

    def undo(self) -> tuple[list[QgisVerdict], PatchKey | None]:
        """Takes back the last action. Returns its verdicts, and the patch that it was about."""
        action = self.verdicts[-1].action
        start = len(self.verdicts) - 1
        while start and self.verdicts[start - 1].action == action:
            start -= 1
        undone = self.verdicts[start:]
        self._file.undo(undone)
        self._stamp = self._file.stamp()
        del self.verdicts[start:]

        about = None
        for verdict in reversed(undone):
            for key in self._patches_under.pop(verdict.row):
                patch = self._touched[key]
                patch.verdicts.pop()
                self._judge(key)
                if _is_same_shape(verdict.shape, patch.shape):
                    about = key
        return undone, about

    def _load(self) -> None:
        stamp = self._file.stamp()  # first, so that a change during the read is noticed later
        stored = self._file.read()
        layers = self.result.changes
        self.verdicts: list[QgisVerdict] = []  # earliest first, without those undone
        self._prevailing: dict[str, dict[int, QgisVerdict]] = {layer: {} for layer in layers}
        self._touched: dict[PatchKey, _TouchedPatch] = {}
        self._patches_under: dict[int, list[PatchKey]] = {}  # by a verdict's row
        self._last_of_action: dict[str, QgisVerdict] = {}
        self._apply([row for row in stored if row.is_decided and row.layer in layers])
        self._stamp = stamp

    def _record(
        self, layer: str, rows: Sequence[tuple[QgsGeometry, str]], remarks: Remarks
    ) -> list[QgisVerdict]:
        """Saves shapes with their verdicts, as one action."""
        time, action = timestamp(), uuid4().hex
        verdicts = [
            Verdict(shape, layer, verdict, *remarks, time, action) for shape, verdict in rows
        ]
        saved = self._file.add(verdicts)
        self._apply(saved)
        self._stamp = self._file.stamp()
        return saved

    def _apply(self, verdicts: Sequence[QgisVerdict]) -> None:
        by_layer = defaultdict(list)
        for verdict in verdicts:
            by_layer[verdict.layer].append(verdict)
        for layer, layer_verdicts in by_layer.items():
            with open_table(self.result.patches_path, layer) as table:
                for verdict in layer_verdicts:
                    self._attach(verdict, list(patches_near(table, verdict.shape)))
        affected = {key for verdict in verdicts for key in self._patches_under[verdict.row]}
        for key in affected:
            self._judge(key)
        self.verdicts += verdicts

    def _attach(self, verdict: QgisVerdict, nearby: list[tuple[PatchKey, QgsGeometry]]) -> None:
        """Lists the verdict on each patch that lies under it."""
        # Patches don't overlap, so a verdict in the exact shape of one covers no other.
        under = [(key, shape) for key, shape in nearby if _is_same_shape(verdict.shape, shape)]
        if not under:
            under = [(key, shape) for key, shape in nearby if shape.intersects(verdict.shape)]
        for key, shape in under:
            patch = self._touched.setdefault(key, _TouchedPatch(shape))
            patch.verdicts.append(verdict)
        self._patches_under[verdict.row] = [key for key, _ in under]
        self._last_of_action[verdict.action] = verdict

    def _judge(self, key: PatchKey) -> None:
        layer, fid = key
        if verdict := self._touched[key].prevailing():
            self._prevailing[layer][fid] = verdict
        else:
            self._prevailing[layer].pop(fid, None)

    def _checked(self, drawn: QgsGeometry) -> QgsGeometry:
        """A drawn shape as valid polygons, unless it misses the result."""
        shape = enclosed(drawn)
        if not shape.intersects(self.result.extent):
            raise QgsProcessingException(tr("That shape lies outside the area that was mapped."))
        return shape


class QgisOverlay:
    """The contract's `Overlay`, for QGIS's geometries."""

    def area(self, shape: QgsGeometry) -> float:
        return 0.0 if shape.isEmpty() else shape.area()  # a null one gives -1

    def difference(self, shape: QgsGeometry, others: Sequence[QgsGeometry]) -> QgsGeometry:
        for other in others:
            if not shape.isEmpty() and not other.isEmpty():  # a null one would make the rest null
                shape = shape.difference(other)
        return shape


@dataclass
class _TouchedPatch:
    """A patch, and the verdicts that overlap it, earliest first."""

    shape: QgsGeometry
    verdicts: list[QgisVerdict] = field(default_factory=list)

    def prevailing(self) -> QgisVerdict | None:
        if self.verdicts and _is_same_shape(self.verdicts[-1].shape, self.shape):
            return self.verdicts[-1]  # the usual case, which needs no overlay
        return prevailing_verdict(self.shape, self.verdicts, QgisOverlay())


def _is_same_shape(verdict: QgsGeometry, patch: QgsGeometry) -> bool:
    """The review file stores a patch's polygon as the one part of a multipolygon."""
    verdict_wkb, patch_wkb = bytes(verdict.asWkb()), bytes(patch.asWkb())
    return patch_wkb in (verdict_wkb, verdict_wkb[_MULTIPOLYGON_HEADER_BYTES:])
