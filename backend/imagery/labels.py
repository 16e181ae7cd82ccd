"""Labels and reference maps, read onto a grid as yes, no and unknown.

A raster may be a mask, anyone's map of classes, or LoveDA's or ISPRS's labels. Shapes may be
polygons, lines or points, with their class in a field.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from affine import Affine
from pyogrio.errors import DataSourceError
from rasterio.crs import CRS
from rasterio.windows import Window

from ..arrays import UNKNOWN, Array
from ..contract.errors import CoppiceError
from ..contract.jobs import COMPLETE, LABEL_FIELD, OTHER, UNCHECKED, VEGETATION, Labels
from ..io.datasets import file_name, opened
from ..io.vectors import Shapes
from .frames import placement
from .grid import Grid
from .resample import read_codes
from .windows import box, burn

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*"
_UNKNOWN = "unknown="
Span = tuple[float, float]  # both ends count
# None where the window holds no label.
LabelReader = Callable[[Window], Array | None]

_WORDS = {
    **dict.fromkeys((VEGETATION, "1", "true", "yes"), VEGETATION),
    **dict.fromkeys((OTHER, "0", "false", "no", "not vegetation"), OTHER),
    COMPLETE: COMPLETE,
}
CLEARING_FIELDS = (LABEL_FIELD, "clearing", "cleared")
_LIKELY = 0.75  # more yes than no, but not a label that somebody has checked
_POINT_METRES = 1.5  # the radius that a point or a line labels, and never under a pixel


@dataclass(frozen=True)
class DatasetLegend:
    """The classes of a published data set. Any value that it does not list is unknown."""

    titles: tuple[str, ...]
    classes: dict[str, int]
    woody: str  # the class that a title stands for
    layout: str  # how the paths of its label files end

    def knows(self, word: str) -> bool:
        return word in self.titles or word in self.classes


_LOVEDA_CLASSES = ("background", "building", "road", "water", "barren", "forest", "agriculture")
LOVEDA = DatasetLegend(
    ("loveda",),
    {name: value for value, name in enumerate(_LOVEDA_CLASSES, 1)},
    "forest",
    r"/(urban|rural)/masks_png/\d+\.png$",
)
# Each colour is three bits: whether its red, its green and its blue are on.
ISPRS = DatasetLegend(
    ("isprs", "potsdam", "vaihingen"),
    {
        "impervious surfaces": 0b111,
        "building": 0b001,
        "low vegetation": 0b011,
        "tree": 0b010,
        "car": 0b110,
        "clutter": 0b100,
    },
    "tree",
    r"/top_(potsdam_\d+_\d+_label|mosaic_09cm_area\d+)(_noboundary)?\.tif$",
)


@dataclass(frozen=True)
class ValueSelection:
    """Which values mean yes, from text such as "3,4", "18-19", ">=30" or "10,unknown=0"."""

    yes: tuple[Span, ...]
    unknown: tuple[Span, ...]
    words: tuple[str, ...]  # the terms that are no numbers

    @classmethod
    def of(cls, text: str | None) -> ValueSelection:
        yes: list[Span] = []
        unknown: list[Span] = []
        words = []
        for term in filter(None, map(str.strip, (text or "").casefold().split(","))):
            span = _parse_span(term.removeprefix(_UNKNOWN))
            if span is None:
                words.append(term)
            elif term.startswith(_UNKNOWN):
                unknown.append(span)
            else:
                yes.append(span)
        return cls(tuple(yes), tuple(unknown), tuple(words))

    def holds(self, text: str) -> bool:
        """Whether this is a number that means yes."""
        return bool(re.fullmatch(_NUMBER, text) and _in_spans(np.array(float(text)), self.yes))


@dataclass(frozen=True)
class ClassRaster:
    """A raster of classes, read onto another raster's grid."""

    path: str
    grid: Grid
    crs: CRS | None
    nodata: float | None

    @classmethod
    def onto(cls, path: str, grid: Grid, *, placed: bool, name: str) -> ClassRaster:
        """`placed` says whether the grid, that of the raster `name`, has a georeference."""
        with opened(path) as dataset:
            if not placed or dataset.transform.is_identity:
                # With no georeference to go by, the two are taken to show the same rectangle.
                stretch = dataset.width / grid.width, dataset.height / grid.height
                shortest_side = min(*dataset.shape, grid.width, grid.height)
                if abs(stretch[0] / stretch[1] - 1) > 0.02 + 2 / shortest_side:
                    raise CoppiceError("sizes_differ", first=file_name(path), second=name)
                transform = placement(dataset) @ Affine.scale(*stretch)
                grid = replace(grid, crs=dataset.crs, transform=transform)
            if dataset.name.endswith("?expand=rgba"):  # a rich palette, but its numbers are wanted
                path = f"vrt://{path}?bands=1,1"
            return cls(path, grid, dataset.crs, dataset.nodata)

    def without_overviews(self) -> ClassRaster:
        """Overviews may hold averages, and the average of two classes is some third one."""
        with opened(self.path) as dataset:
            is_link = "?" in self.path and not self.path.startswith("vrt://")
            if is_link or not dataset.overviews(1):  # a query cannot be wrapped in another
                return self
        start = f"{self.path}&" if "?" in self.path else f"vrt://{self.path}?"
        return replace(self, path=f"{start}oo=OVERVIEW_LEVEL=NONE")

    def values(self, window: Window) -> Array:
        """NaN where the file has no data. 0 and 1 are always classes, even if called nodata."""
        values, covered = read_codes(self.path, 1, self.crs, self.grid, window)
        if self.nodata not in (None, 0, 1):
            covered = covered & (values != self.nodata)
        return np.where(covered, values.astype(np.float32), np.nan)

    def colours(self, window: Window) -> tuple[Array, Array]:
        """The first three bands, and where the file reaches."""
        bands = [read_codes(self.path, band, self.crs, self.grid, window) for band in (1, 2, 3)]
        covered = bands[0][1]
        return np.stack([values for values, _ in bands]) * covered, covered


@dataclass(frozen=True)
class LabelRaster:
    """A raster of classes, and which of them mean yes."""

    mask: ClassRaster
    values: ValueSelection
    legend: DatasetLegend | None
    has_colours: bool
    blank: float  # a value that is unknown, though the file may not say so

    @classmethod
    def of(cls, mask: ClassRaster, text: str | None) -> LabelRaster:
        """`text` says which values or classes mean yes. With none, a mask's 1 does."""
        with opened(mask.path) as dataset:
            is_bytes = dataset.dtypes[0] == "uint8"
            has_colours = is_bytes and dataset.count >= 3
        values = ValueSelection.of(text)
        if legend := _find_legend(mask.path, values, has_colours):
            words = values.words or (() if values.yes else (legend.woody,))
            codes = [legend.classes.get(word, legend.classes[legend.woody]) for word in words]
            values = replace(values, yes=values.yes + tuple((code, code) for code in codes))
        # ValueSelection of 0, or past a percentage, are those of a picture, in which 255 is white.
        ends = [end for span in values.yes for end in span if math.isfinite(end)]
        is_picture = values.yes == ((0, 0),) or max(ends, default=0) > 100
        blank = UNKNOWN if is_bytes and not is_picture else math.nan
        mask = mask.without_overviews() if values.yes else mask
        return cls(mask, values, legend, has_colours, blank)

    def read(self, window: Window) -> Array:
        """1, 0, or NaN for unknown."""
        if not self.values.yes and not self.values.unknown:
            return self._read_binary(window)
        codes = (
            self._read_colour_codes(window) if self.legend is ISPRS else self.mask.values(window)
        )
        unknown = np.isnan(codes) | (codes == self.blank) | _in_spans(codes, self.values.unknown)
        if self.legend is LOVEDA:
            stray = codes[~unknown & (codes > len(LOVEDA.classes))]
            if stray.size:
                raise CoppiceError("not_loveda", name=self._name, value=f"{stray[0]:g}")
        if self.legend:
            unknown |= ~np.isin(codes, list(self.legend.classes.values()))
        is_yes = _in_spans(codes, self.values.yes or ((1, 1),))
        return np.where(unknown, np.float32("nan"), is_yes)

    @property
    def _name(self) -> str:
        return file_name(self.mask.path)

    def _read_binary(self, window: Window) -> Array:
        if self.has_colours:
            rgb, _ = self.mask.colours(window)
            if (rgb != rgb[0]).any():
                classes = ", ".join(ISPRS.classes)
                raise CoppiceError("choose_colours", name=self._name, classes=classes)
        values = self.mask.values(window)
        values[values == UNKNOWN] = np.nan
        stray = values[(values != 0) & (values != 1) & ~np.isnan(values)]
        if stray.size:
            raise CoppiceError("choose_mask_values", name=self._name, value=f"{stray[0]:g}")
        return values

    def _read_colour_codes(self, window: Window) -> Array:
        """The nearest pure colour, since some of Potsdam's files are slightly off theirs."""
        rgb, covered = self.mask.colours(window)
        is_dull = ((rgb > 80) & (rgb < 175)).any(0)
        if np.count_nonzero(is_dull) > np.count_nonzero(covered) / 2:
            raise CoppiceError("not_label_colours", name=self._name)
        red, green, blue = (rgb > 127).view(np.uint8)
        return np.asarray((red << 2 | green << 1 | blue) * covered)


def holds_shapes(path: str) -> bool:
    """Whether the file is a vector file, and not a raster."""
    try:
        return bool(len(pyogrio.list_layers(path.partition("|layername=")[0])))
    except DataSourceError:
        return False


def shape_reader(pixels: Array, classes: Array, resolution: float) -> LabelReader:
    """Rasterises shapes that are in the grid's pixels, whose side is `resolution` metres."""
    is_point_or_line = shapely.area(pixels) == 0
    radius = max(_POINT_METRES / resolution, 0.71)
    pixels[is_point_or_line] = shapely.buffer(pixels[is_point_or_line], radius)
    index = shapely.STRtree(pixels)

    def read(window: Window) -> Array | None:
        near = np.sort(index.query(box(window), "intersects"))
        if not len(near):
            return None
        label = np.full((window.height, window.width), np.nan, np.float32)
        label[burn(pixels[near][classes[near] == COMPLETE], window)] = 0
        label[burn(pixels[near][classes[near] == UNCHECKED], window)] = _LIKELY
        # Largest first, so that a glade drawn inside a wood stays a glade, and a copse a copse.
        drawn = near[np.isin(classes[near], (VEGETATION, OTHER))]
        drawn = drawn[np.argsort(-shapely.area(pixels[drawn]), kind="stable")]
        class_changes = np.flatnonzero(classes[drawn][1:] != classes[drawn][:-1]) + 1
        for same_class in np.split(drawn, class_changes):
            label[burn(pixels[same_class], window)] = (classes[same_class] == VEGETATION).any()
        return label

    return read


def classes_of(shapes: Shapes, labels: Labels) -> Array:
    """Each shape's class, or "" for none, by the field and the values that `labels` chooses."""
    name = Path(labels.source).name
    field = _class_field(shapes, labels)
    values = _texts(shapes.fields[field])
    present = set(values) - {""}
    wanted = _wanted_texts(labels) | set(
        filter(ValueSelection.of(labels.vegetation).holds, present)
    )
    is_understood = bool(wanted & present) if wanted else present <= set(_WORDS)
    if not is_understood:
        listed = ", ".join(sorted(present)[:12])
        raise CoppiceError("choose_values", name=name, field=field, values=listed)
    if not wanted:
        return np.array([_WORDS.get(value, "") for value in values])
    conditions = [np.isin(values, list(wanted)), values == COMPLETE, values != ""]
    return np.select(conditions, [VEGETATION, COMPLETE, OTHER], "")


def stated_classes(shapes: Shapes, labels: Labels, usual: tuple[str, ...]) -> Array | None:
    """By the field or values chosen, else by one of the `usual` fields.

    A yes or no in any other field may be about anything, so it is not taken for the class.
    """
    if labels.field or labels.vegetation or not len(shapes.geometries):
        return classes_of(shapes, labels)
    for field in usual:
        texts = [_text(value) for value in shapes.fields.get(field, np.zeros(0)).tolist()]
        if any(texts) and set(texts) <= {*_WORDS, UNCHECKED, ""}:
            return np.array([_WORDS.get(text, text) for text in texts])
    return None


def _in_spans(values: Array, spans: tuple[Span, ...]) -> Array:
    found = np.zeros(values.shape, bool)
    for least, most in spans:
        found |= (values >= least) & (values <= most)
    return found


def _parse_span(term: str) -> Span | None:
    if match := re.fullmatch(f"{_NUMBER}(?:-{_NUMBER})?", term):
        first, last = float(match[1]), float(match[2] or match[1])
        return min(first, last), max(first, last)
    if match := re.fullmatch(f"([<>])(=?){_NUMBER}", term):
        end = float(match[3])
        far = math.inf if match[1] == ">" else -math.inf
        if not match[2]:  # rasters are compared in single precision
            end = float(np.nextafter(np.float32(end), np.float32(far)))
        return min(end, far), max(end, far)
    return None


def _find_legend(path: str, values: ValueSelection, has_colours: bool) -> DatasetLegend | None:
    """The one that the words name, else the one whose files are laid out as this is."""
    likely, other = (ISPRS, LOVEDA) if has_colours else (LOVEDA, ISPRS)
    if not values.words:
        is_published = re.search(likely.layout, Path(path).absolute().as_posix().casefold())
        return likely if is_published and not (has_colours and values.yes) else None
    for legend in (likely, other):
        if all(map(legend.knows, values.words)):
            if legend is ISPRS and not has_colours:
                raise CoppiceError("not_label_colours", name=file_name(path))
            return legend
    raise CoppiceError(
        "unknown_class",
        value=next(word for word in values.words if not likely.knows(word)),
        loveda=", ".join(LOVEDA.classes),
        isprs=", ".join(ISPRS.classes),
    )


def _class_field(shapes: Shapes, labels: Labels) -> str:
    """The field that was chosen, else the only one that holds the wanted values, or yes and no."""
    name, fields = Path(labels.source).name, shapes.fields
    if labels.field and labels.field not in fields:
        raise CoppiceError("no_such_field", name=name, field=labels.field, fields=", ".join(fields))
    if not len(shapes.geometries):
        raise CoppiceError("no_labels", name=name)
    if labels.field:
        return labels.field

    wanted = _wanted_texts(labels)
    choices = []
    for field, column in fields.items():
        texts = set(_texts(column))
        filled = texts - {""}
        if (wanted & texts) if wanted else (filled and filled <= set(_WORDS)):
            choices.append(field)
    if LABEL_FIELD in choices:
        return LABEL_FIELD
    if len(choices) != 1:
        raise CoppiceError("choose_field", name=name, fields=", ".join(fields) or "-")
    return choices[0]


def _wanted_texts(labels: Labels) -> set[str]:
    return {_text(value) for value in (labels.vegetation or "").split(",") if value.strip()}


def _texts(column: Array) -> Array:
    return np.array([_text(value) for value in column.tolist()], str)


def _text(value: object) -> str:
    text = str(value).strip().casefold().removesuffix(".0")
    return "" if value is None or text == "nan" else text
