"""The images of a training job, paired with their labels and grouped by the ground they show."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path, PurePath

import shapely

from ...contract.errors import CoppiceError
from ...contract.jobs import Image, Labels
from ...imagery import frames
from ...imagery.scenes import Scene, Sheet
from ...imagery.sources import open_image

_LABEL_FILES = re.compile(r"\.(tiff?|png|bmp|gif|img|vrt|gpkg|shp|geojson|fgb)$", re.I)
_SAME_SITE = 0.9  # the share of an image that must lie in a site for it to be one of its dates
_OTHER_DATE = 0.3  # the share of a site that a larger, unlabelled image must cover to be one too


@dataclass(frozen=True)
class TrainingImage:
    sheet: Sheet
    labels: Labels | None
    source: int  # which of the job's images it is from

    @property
    def scene(self) -> Scene:
        return Scene((self.sheet,))


Site = list[TrainingImage]  # the first gives the grid; the rest are other dates of its ground


def open_images(
    images: tuple[Image, ...],
    labels: tuple[Labels, ...],
    unlabelled: tuple[Image, ...],
    resolution: float | None,
    on_progress: Callable[[], None],
) -> list[TrainingImage]:
    """One for each raster. The nth labels go with the nth of `images`, or one set with them all."""
    if len(labels) == 1:
        labels *= len(images)
    if labels and len(labels) != len(images):
        raise CoppiceError("one_for_each", option="--labels", given=len(labels), count=len(images))
    opened = []
    for source, (image, given) in enumerate(zip_longest(images + unlabelled, labels)):
        on_progress()
        sheets = open_image(image, resolution)
        for sheet, own_labels in zip(sheets, _labels_of(sheets, given), strict=True):
            opened.append(TrainingImage(sheet, own_labels, source))
    return opened


def group_into_sites(images: Sequence[TrainingImage]) -> list[Site]:
    """Without a georeference, one stem is one place. With one, the footprints decide."""
    by_stem: dict[tuple[str, int, int], Site] = {}
    georeferenced = []
    for image in images:
        frame = image.sheet.frame
        if frame.placed:
            georeferenced.append(image)
        else:
            key = _stem(image.sheet), frame.width, frame.height
            by_stem.setdefault(key, []).append(image)
    return [*by_stem.values(), *_group_by_footprint(georeferenced)]


def _group_by_footprint(images: Sequence[TrainingImage]) -> list[Site]:
    sites: dict[int, Site] = {}  # by the number of each one's first image
    footprints = frames.outlines([image.sheet.frame for image in images])
    index = shapely.STRtree(footprints)
    for number, image in enumerate(images):
        footprint = footprints[number]
        overlaps = {
            first: footprint.intersection(footprints[first]).area
            for first in sorted(index.query(footprint))
            if first in sites
        }
        holders = [first for first, area in overlaps.items() if area / footprint.area > _SAME_SITE]
        if holders:
            sites[holders[0]].append(image)
            continue
        sites[number] = [image]
        for first, area in overlaps.items():
            if not image.labels and area > _OTHER_DATE * footprints[first].area:
                sites[first].append(image)
    return list(sites.values())


def _labels_of(sheets: Sequence[Sheet], labels: Labels | None) -> list[Labels | None]:
    """A folder's files pair with the images by stem. An image with none is unlabelled."""
    if labels is None or not Path(labels.source).is_dir():
        return [labels] * len(sheets)
    paths = sorted(Path(labels.source).iterdir())
    files = {path.stem: str(path) for path in paths if _LABEL_FILES.search(path.name)}
    paired: list[Labels | None] = []
    for sheet in sheets:
        found = [files[stem] for stem in _label_stems(_stem(sheet)) if stem in files]
        paired.append(replace(labels, source=found[0]) if found else None)
    if not any(paired):
        raise CoppiceError("labels_do_not_pair", name=labels.source, example=_stem(sheets[0]))
    return paired


def _label_stems(stem: str) -> list[str]:
    """ISPRS names end in what they hold: top_potsdam_2_10_RGB goes with ..._10_label."""
    if not stem.startswith(("top_potsdam_", "top_mosaic_")):
        return [stem]
    tile = re.sub(r"_(RGB|IRRG|RGBIR)$", "", stem)
    return [f"{tile}_label", f"{tile}_label_noBoundary", stem, f"{tile}_noBoundary"]


def _stem(sheet: Sheet) -> str:
    return PurePath(sheet.source).stem
