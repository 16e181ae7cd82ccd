"""One picture of many cases: the first and last clear images of each, beside its map."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from maps import Maps

from coppice.backend.arrays import UNKNOWN, Array
from coppice.backend.contract.kinds import KINDS, VEGETATION
from coppice.backend.imagery.reader import Reader
from coppice.backend.io.datasets import reading

_SIDE, _ACROSS, _CAPTION = 200, 3, 18
_ROLES = ("red", "green", "blue")
_OPEN, _NOT_ASSESSED = (245, 240, 225), (130, 130, 130)


def write_sheet(cases: Mapping[str, Maps], path: Path) -> None:
    panels = [_panel(caption, maps) for caption, maps in cases.items()]
    panels += [np.zeros_like(panels[0])] * (-len(panels) % _ACROSS)
    rows = [np.hstack(panels[n : n + _ACROSS]) for n in range(0, len(panels), _ACROSS)]
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), np.vstack(rows)[..., ::-1])


def _panel(caption: str, maps: Maps) -> Array:
    parts = [
        cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
        for part in (*_images(maps), _map(maps))
    ]
    panel = np.pad(np.hstack(parts), ((_CAPTION, 0), (0, 6), (0, 0)))
    cv2.putText(panel, caption, (2, 13), cv2.FONT_HERSHEY_SIMPLEX, 0.42, (255,) * 3, 1, cv2.LINE_AA)
    return panel


def _images(maps: Maps) -> list[Array]:
    """Of a long series, the darkest of its first and last fifths, which has the least cloud."""
    with reading():
        plan = maps.request.plan()
        dates = [Reader(scene, plan.grid, _ROLES).read(plan.grid.window) for scene in plan.scenes]
    few = max(len(dates) // 5, 1)
    ends = [
        min(part, key=lambda date: np.where(date.clear, date.bands["red"], 1).mean())
        for part in (dates[:few], dates[-few:])
    ]
    pictures = [np.nan_to_num(np.dstack([end.bands[role] for role in _ROLES])) for end in ends]
    return [(255 * (picture / 0.2).clip(0, 1) ** 0.7).astype(np.uint8) for picture in pictures]


def _map(maps: Maps) -> Array:
    """Ground that was ever wooded, under all its changes."""
    picture = np.full((*maps.ever(VEGETATION).shape, 3), _OPEN, np.uint8)
    for kind in reversed(KINDS.values()):
        if kind.name in maps.masks:
            mask = maps.ever(kind.name)
            picture[mask == 1] = tuple(bytes.fromhex(kind.colour[1:]))
            picture[mask == UNKNOWN] = _NOT_ASSESSED
    return picture
