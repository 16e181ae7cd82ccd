"""The images of a training job, gathered by the ground that they show."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import repeat, zip_longest
from pathlib import Path, PurePath

import shapely

from ...contract.errors import CoppiceError
from ...contract.jobs import Image, Labels
from ...imagery import frames
from ...imagery.scenes import Scene
from ...imagery.sheet import Sheet
from ...imagery.sources import open_image

_LABEL_FILES = re.compile(r"\.(tiff?|png|bmp|gif|img|vrt|gpkg|shp|geojson|fgb)$", re.I)
_MOSTLY = 0.9


@dataclass(frozen=True)
class Member:
    sheet: Sheet
    labels: Labels | None
    source: int  # which of the job's images it is from

    @property
    def scene(self) -> Scene:
        return Scene((self.sheet,))


Site = list[Member]  # the first gives the grid; the rest are other dates of its ground


def open_members(
    images: tuple[Image, ...],
    labels: tuple[Labels, ...],
    others: tuple[Image, ...],
    resolution: float | None,
    on_progress: Callable[[], None],
) -> list[Member]:
    """The nth labels go with the nth of `images`. The `others` have none."""
    labels = labels * len(images) if len(labels) == 1 else labels
    if labels and len(labels) != len(images):
        raise CoppiceError("one_for_each", option="--labels", given=len(labels), count=len(images))
    members: list[Member] = []
    for source, (image, given) in enumerate(zip_longest(images + others, labels)):
        on_progress()
        sheets = open_image(image, resolution)
        members += map(Member, sheets, _labels_of(sheets, given), repeat(source))
    return members


def gather_sites(members: Sequence[Member]) -> list[Site]:
    """Without a georeference, one stem is one place. With one, the footprints decide."""
    by_stem: dict[tuple[str, int, int], Site] = {}
    placed = []
    for member in members:
        frame = member.sheet.frame
        if frame.placed:
            placed.append(member)
        else:
            by_stem.setdefault((_stem(member.sheet), frame.width, frame.height), []).append(member)

    sites: dict[int, Site] = {}
    outlines = frames.outlines([member.sheet.frame for member in placed])
    index = shapely.STRtree(outlines)
    for number, member in enumerate(placed):
        shares = {
            other: outlines[number].intersection(outlines[other]).area / outlines[number].area
            for other in sorted(index.query(outlines[number]))
            if other in sites
        }
        holder = next((other for other, share in shares.items() if share > _MOSTLY), None)
        if holder is not None:
            sites[holder].append(member)
            continue
        sites[number] = [member]
        for other, share in shares.items():  # it may still be another date of a smaller site
            if not member.labels and share * outlines[number].area > 0.3 * outlines[other].area:
                sites[other].append(member)
    return [*by_stem.values(), *sites.values()]


def _labels_of(sheets: Sequence[Sheet], labels: Labels | None) -> list[Labels | None]:
    """A folder's files pair with the images by stem. An image with none is unlabelled."""
    if labels is None or not Path(labels.source).is_dir():
        return [labels] * len(sheets)
    files = {
        p.stem: str(p) for p in sorted(Path(labels.source).iterdir()) if _LABEL_FILES.search(p.name)
    }

    def file_of(stem: str) -> str | None:
        """ISPRS names end in what they hold: top_potsdam_2_10_RGB goes with ..._10_label."""
        tile = re.sub(r"_(RGB|IRRG|RGBIR)$", "", stem)
        stems = [f"{tile}_label", f"{tile}_label_noBoundary", stem, f"{tile}_noBoundary"]
        choices = stems if stem.startswith(("top_potsdam_", "top_mosaic_")) else [stem]
        return next((files[choice] for choice in choices if choice in files), None)

    paired = [file_of(_stem(sheet)) for sheet in sheets]
    if not any(paired):
        raise CoppiceError("labels_do_not_pair", name=labels.source, example=_stem(sheets[0]))
    return [replace(labels, source=file) if file else None for file in paired]


def _stem(sheet: Sheet) -> str:
    return PurePath(sheet.source).stem
