"""The satellite cases: each maps real imagery by one method, and scores the maps.

Labelled ground that is not assessed counts as "no". Each score also says how much clear ground in
leaf was not assessed. What is clear is never Coppice's word: each case has its own plain rule.
"""

from __future__ import annotations

import csv
import functools
import gzip
import itertools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
import rasterio.features
from affine import Affine
from maps import Coppice, Maps, Method, NotApplicable, Request
from scenes import sentinel_pair
from speed import ndvi_difference, timed_map

from coppice.backend.analysis.accuracy.metrics import Confusion
from coppice.backend.arrays import UNKNOWN, Array, label
from coppice.backend.contract.jobs import Image
from coppice.backend.contract.kinds import CLEARING, REGROWTH, VEGETATION

MEUSE_PAIR, ROMANIAN_PAIR = ("2017-07-07", "2019-06-27"), ("2018-07-01", "2019-07-01")
BELGIAN_PAIRS = 30  # drawn for each place
_SAMPLE = Path(__file__).resolve().parents[1] / "resources/sample"
_BANDS = ("blue", "green", "red", "nir", "swir1", "swir2")
_SCL_HIDDEN = (0, 3, 8, 9, 10, 11)  # no data, shadow, cloud and snow
_SUNLIT = 1200  # NIR, above which land is not in shadow
_NEAREST = cv2.INTER_NEAREST_EXACT
_MOST_HIDDEN = 0.02  # of a clear date
# Of the two long series, each of these years has clear summer scenes, and so has the year before.
_WELL_SEEN_YEARS = ("2017", "2018", "2019", "2020")


@dataclass(frozen=True)
class Score:
    value: float | str
    maps: Maps | None = None  # to picture: the worst, where there are many
    unassessed: float | None = None  # the share of the clear ground in leaf
    note: str = ""


class Cases:
    def __init__(self, data: Path, scratch: Path, method: Method) -> None:
        self.data, self.scratch, self.method = data, scratch, method
        self._mapped = functools.cache(method)

    def map(self, *images: Path | Image, **settings: Any) -> Maps:
        given = tuple(i if isinstance(i, Image) else Image(str(i)) for i in images)
        return self._mapped(Request(given, **settings))

    # Meuse

    def meuse_pair(self) -> Score:
        maps = self.map(*(self.data / f"test/meuse/images/{date}.tif" for date in MEUSE_PAIR))
        cleared = maps.ever(CLEARING)
        return Score(self._meuse_f1(cleared), maps, _unassessed(cleared))

    def meuse_series(self, is_dated: bool = False) -> Score:
        maps = self._meuse()
        cleared = maps.cleared_between(*MEUSE_PAIR) if is_dated else maps.ever(CLEARING)
        return Score(self._meuse_f1(cleared), maps, _unassessed_by_year(maps))

    def meuse_centre(self) -> Score:
        maps = self._meuse()
        centre = tuple(side // 2 for side in maps.last_standing.shape)
        if maps.ever(CLEARING)[centre] != 1:
            return Score("never cleared")
        return Score(maps.last_standing[centre], note=f"cleared by {maps.first_cleared[centre]}")

    def _meuse(self) -> Maps:
        return self.map(*self._files("test/meuse/images/*.tif"), monitor_from=MEUSE_PAIR[0])

    def _meuse_f1(self, cleared: Array) -> float:
        return _confusion(cleared, read(*self._files("test/meuse/clearing_*.tif"))[0]).f1

    # Romania's series

    def romania_ever_cleared(self) -> Score:
        maps = self._romania()
        return Score(maps.hectares(maps.ever(CLEARING)), maps, _unassessed_by_year(maps))

    def romania_gaps_found(self, is_dated: bool = False) -> Score:
        maps = self._romania()
        cleared = maps.cleared_between(*ROMANIAN_PAIR) if is_dated else maps.ever(CLEARING)
        return Score(100 * _confusion(cleared, self._gaps).recall, None, _unassessed_by_year(maps))

    def romania_layers(self) -> Score:
        self._ours_only()
        return Score(sum(map(len, self._romania().masks.values())))

    def romania_cpu(self) -> Score:
        return Score(self._romania().cpu_seconds)

    def _romania(self) -> Maps:
        scenes = self._files("test/romania/images/*.tif")
        return self.map(*scenes, monitor_from=ROMANIAN_PAIR[0], is_timed=True)

    # Romania's pairs

    def romanian_gaps(self, kind: str) -> Score:
        standing, felled = map(str, self._romanian(*ROMANIAN_PAIR))
        images = Image(standing), Image(felled)
        if kind == REGROWTH:
            images = Image(felled, date="2018-07-01"), Image(standing, date="2024-07-01")
        maps = self.map(*images)
        return Score(_confusion(maps.ever(kind), self._gaps).f1, maps, _unassessed(maps.ever(kind)))

    def leafless_april(self) -> Score:
        return self._falsely_cleared("2018-07-01", "2019-04-02")

    def missed_cloud(self) -> Score:
        return self._falsely_cleared("2018-07-01", "2018-08-15")

    def _falsely_cleared(self, *dates: str) -> Score:
        maps = self.map(*self._romanian(*dates))
        cleared = maps.ever(CLEARING)
        return Score(maps.hectares(cleared), maps, note=_all_unassessed(cleared))

    def weeds(self) -> Score:
        maps = self.map(*self._romanian("2019-07-01", "2020-07-05"))
        return Score(maps.hectares(maps.ever(REGROWTH)), maps, _unassessed(maps.ever(REGROWTH)))

    def romanian_summer_pairs(self) -> Score:
        """Every pair of the dates of which SCL hides no more than 2%.

        All of them are scored. But SCL misses haze and knows no autumn, so the ground that must be
        assessed is that with blue under 0.05, on the dates that are greener than they are red.
        """
        clear = {}
        for scene in self._files("test/romania/images/2019-*.tif"):
            blue, green, red, _, scl = read(scene)
            is_hidden = np.isin(scl, _SCL_HIDDEN)
            if "2019-06-11" <= scene.stem <= "2019-10-19" and is_hidden.mean() <= _MOST_HIDDEN:
                clear[scene] = ~is_hidden & (blue < 500) & (np.median(green) > np.median(red))
        pairs = itertools.combinations(clear, 2)
        return self._quiet_pairs({pair: clear[pair[0]] & clear[pair[1]] for pair in pairs})

    def days_apart(self) -> Score:
        each = [self.map(scene) for scene in self._romanian("2017-07-01", "2017-07-06")]
        covers = [maps.ever(VEGETATION) for maps in each]
        first, second = map(each[0].hectares, covers)
        note = f"{first:.1f} and {second:.1f} ha"
        return Score(abs(first - second), each[0], _unassessed(np.array(covers)), note)

    def leaf_out(self) -> Score:
        maps = self.map(*self._romanian("2018-04-12", "2018-04-27"))
        return Score(_percent_changed(maps), maps, note=_all_unassessed(maps.ever(CLEARING)))

    def shifted(self) -> Score:
        first, second = self._romanian("2019-07-01", "2019-07-06")
        with rasterio.open(second) as scene:
            place = {"crs": scene.crs, "transform": scene.transform @ Affine.translation(2, 0)}
            moved = _write(self.scratch / second.name, scene.read(), scene.descriptions, place)
        maps = self.map(first, moved)
        return Score(_percent_changed(maps), maps, _unassessed(maps.ever(CLEARING)[:, 2:-2]))

    def felled_whole(self) -> Score:
        """The share of Romania's mapped forest that is cleared, when all becomes like its gaps."""
        before, after = self._romanian(*ROMANIAN_PAIR)
        with rasterio.open(after) as scene:
            place = {"crs": scene.crs, "transform": scene.transform}
            bare = _scattered(scene.read()[:4, self._gaps == 1])
        maps = self.map(before, _write(self.scratch / after.name, bare, _BANDS[:4], place))
        cleared = maps.ever(CLEARING)
        share = maps.hectares(cleared) / max(maps.hectares(maps.masks[VEGETATION][0]), 1e-9)
        return Score(share, maps, _unassessed(cleared))

    def account(self, pattern: str) -> Score:
        """Hectares whose closing vegetation is not the opening, less clearing, plus regrowth."""
        maps = self.map(*sorted(_SAMPLE.glob(pattern)))
        covers, out = maps.masks[VEGETATION], 0.0
        if REGROWTH not in maps.masks:
            raise NotApplicable
        for period in zip(
            covers[:-1], maps.masks[CLEARING], maps.masks[REGROWTH], covers[1:], strict=True
        ):
            opening, lost, gained, closing = masks = np.array(period, int)
            is_wrong = (closing != opening - lost + gained) | (lost > opening)
            out += maps.hectares(is_wrong & (masks != UNKNOWN).all(0))
        note = f"{len(covers) - 1} periods"
        return Score(out, maps, _unassessed(np.array(maps.masks[CLEARING])), note)

    def _romanian(self, *dates: str) -> list[Path]:
        return [self.data / f"test/romania/images/{date}.tif" for date in dates]

    @property
    def _gaps(self) -> Array:
        return read(*self._files("test/romania/clearing_*.tif"))[0]

    # Ground where nothing was felled

    def belgian_pairs(self, place: str) -> Score:
        """From all its dates. Clear and in leaf is May to September, with blue under 0.1."""
        scenes = self._files(f"train/belgium_farmland/{place}_*.tif")
        clear = {s: (read(s)[0] < 1000) & _is_belgian_summer(s) for s in scenes}
        pairs = list(itertools.combinations(scenes, 2))
        drawn = [pairs[n] for n in np.random.default_rng(0).permutation(len(pairs))[:BELGIAN_PAIRS]]
        return self._quiet_pairs({pair: clear[pair[0]] & clear[pair[1]] for pair in drawn})

    def _quiet_pairs(self, clear: dict[tuple[Path, Path], Array]) -> Score:
        """The percentage of the pairs in which no more than 1.5% of the scene is cleared."""
        each = {pair: self.map(*pair) for pair in clear}
        cleared = {pair: _percent(maps.ever(CLEARING)) for pair, maps in each.items()}
        judged = [m.on_grid_of(p[0], m.ever(CLEARING))[clear[p]] for p, m in each.items()]
        worst = max(cleared, key=lambda pair: cleared[pair])
        note = f"{len(each)} pairs; worst {cleared[worst]:.1f}%, {worst[0].stem} to {worst[1].stem}"
        quiet = 100 * np.mean([percent <= 1.5 for percent in cleared.values()])
        return Score(quiet, each[worst], _unassessed(np.concatenate(judged)), note)

    def quiet_series(self, pattern: str, resolution: float | None = None) -> Score:
        maps = self.map(*self._files(pattern), resolution=resolution)
        return Score(_percent(maps.ever(CLEARING)), maps, _unassessed(maps.ever(CLEARING)))

    def pennsylvania(self) -> Score:
        maps = self.map(*self._files("test/pennsylvania/*.tif"))
        return Score(_percent(maps.ever(CLEARING)), maps, note=_all_unassessed(maps.ever(CLEARING)))

    def november_cloud(self) -> Score:
        return Score(100 * self.map(*self._files("test/pennsylvania/*.tif")).cloud[1])

    def harvest(self) -> Score:
        """The share mapped as cleared of Finland's fields that are green in June, and then bare."""
        months = [self.data / f"test/finland/images/month_{number}.tif" for number in ("09", "00")]
        june, september = (_difference(*read(month)[[3, 2]]) for month in months)
        is_open = read(self.data / "test/finland/forest.png")[0] == 0
        maps = self.map(*months, resolution=10)
        is_field = is_open & (june > 0.7) & (september < 0.45)
        # A cloud's shadow lies on some, and its rim is not clear either.
        is_sunlit = cv2.erode(cv2.blur(read(months[1])[3], (5, 5)), np.ones((11, 11))) > _SUNLIT
        cleared = maps.ever(CLEARING)
        unassessed = _unassessed(cleared[is_field & is_sunlit])
        return Score(_percent(cleared[is_field]) / 100, maps, unassessed)

    def all_cloud(self) -> Score:
        maps = self.map(self.data / "test/all_cloud_2022-07-06.tif")
        return Score(100 * (1 - _unassessed(maps.ever(VEGETATION))), maps)

    # Vegetation

    def finland(self) -> Score:
        image = self.data / "test/finland/images/month_10.tif"
        return self._vegetation({image: read(self.data / "test/finland/forest.png")[0]}, 10)

    def slovenia(self) -> Score:
        image = self.data / "test/slovenia/images/scene_3.tif"
        return self._vegetation({image: read(self.data / "test/slovenia/forest.tif")[0]})

    def para(self) -> Score:
        image = self.data / "test/para/sentinel2.tif"
        features = json.loads(image.with_name("polygons.geojson").read_text())["features"]
        shapes = [(f["geometry"], int(f["properties"]["class"] == "forest")) for f in features]
        with rasterio.open(image) as scene:
            labels = rasterio.features.rasterize(
                shapes, scene.shape, UNKNOWN, transform=scene.transform, dtype="uint8"
            )
        return self._vegetation({image: labels})

    def s2glc(self) -> Score:
        """Every fifth chip, which the model's recipe holds out."""
        images, labels = (
            self._files(f"train/europe_s2glc/{folder}/*")[4::5] for folder in ("images", "labels")
        )
        return self._vegetation({i: read(y)[0] for i, y in zip(images, labels, strict=True)}, 10)

    def costa_rica(self) -> Score:
        return self._vegetation(self._costa_rican_polygons())

    def _costa_rican_polygons(self) -> dict[Path, Array]:
        labels = self._files("train/landsat_dates/costa-rica_*_forest.tif")
        return {path.with_stem(path.stem.removesuffix("_forest")): read(path)[0] for path in labels}

    def planetscope(self, cover: str) -> Score:
        """The percentage mapped as vegetation. Both covers are model-labelled, by their spectra."""
        image = self.data / "products/planetscope/20170831_172754_101c_3B_AnalyticMS.tif"
        _, _, red, nir = read(image)
        greenness = _difference(nir, red)
        if cover == "river":
            where = cv2.erode((greenness < -0.1).view(np.uint8), np.ones((3, 3))).view(bool)
        else:
            where = (greenness > 0.3) & (red < np.quantile(red[greenness > 0.3], 0.1))
            patches, sizes = label(where)
            where &= (sizes >= 10)[patches]
        where[:, :128] = False  # the river and its woods lie east of the clouds
        maps = self.map(image)
        mapped = maps.on_grid_of(image, maps.ever(VEGETATION))[where]
        return Score(_percent(mapped), maps, _unassessed(mapped), f"{where.sum()} pixels")

    def _vegetation(self, labelled: dict[Path, Array], resolution: float | None = None) -> Score:
        """IoU, pooled."""
        each = {image: self.map(image, resolution=resolution) for image in labelled}
        masks = {i: maps.on_grid_of(i, maps.ever(VEGETATION)) for i, maps in each.items()}
        scores = {image: _confusion(masks[image], labels) for image, labels in labelled.items()}
        worst = max(scores, key=lambda image: scores[image].errors)
        judged = np.concatenate([masks[i][labels != UNKNOWN] for i, labels in labelled.items()])
        return Score(sum(scores.values(), Confusion()).iou, each[worst], _unassessed(judged))

    # Vegetation, with all of a place's dates mapped together

    def costa_rica_together(self) -> Score:
        labelled = self._costa_rican_polygons()
        return _together(self.map(*labelled), labelled.values())

    def finland_together(self) -> Score:
        maps = self.map(*self._files("test/finland/images/*.tif"), resolution=10)
        return _together(maps, [read(self.data / "test/finland/forest.png")[0]], first=10)

    def slovenia_together(self) -> Score:
        maps = self.map(*self._files("test/slovenia/images/*.tif"))
        return _together(maps, [read(self.data / "test/slovenia/forest.tif")[0]], first=3)

    def cariboo_vegetation(self) -> Score:
        maps, height = self._cariboo()
        return _together(maps, [np.where(height == UNKNOWN, UNKNOWN, height > 2)], first=3)

    def belgian_woods(self) -> Score:
        """It has no labels. This shows whether a quiet map is only an empty one."""
        maps = self.map(*self._files("train/belgium_farmland/a_*.tif"))
        return Score(_percent(maps.ever(VEGETATION)), maps)

    def belgian_fields(self) -> Score:
        """The percentage ever mapped as vegetation, of what is brown on a third of summer dates."""
        scenes = self._files("train/belgium_farmland/a_*.tif")
        summer = [read(scene) for scene in scenes if _is_belgian_summer(scene)]
        is_brown = [(_difference(*bands[[3, 2]]) < 0.45) & (bands[0] < 1000) for bands in summer]
        maps = self.map(*scenes)
        fields = maps.on_grid_of(scenes[0], maps.ever(VEGETATION))[np.mean(is_brown, 0) > 1 / 3]
        return Score(_percent(fields), maps, _unassessed(fields))

    # Change elsewhere

    def rondonia(self) -> Score:
        images, labels = paint_rondonia(self.data, self.scratch)
        maps = self.map(*images)
        cleared = maps.on_grid_of(images[0], maps.ever(CLEARING))
        return Score(_confusion(cleared, labels).f1, maps, _unassessed(cleared[labels != UNKNOWN]))

    def cariboo(self) -> Score:
        """By the lidar, a stand of 3 to 12 m has grown since 1984, and one of 18 m has not."""
        maps, height = self._cariboo()
        is_young = (height >= 3) & (height <= 12)
        labels = np.select(
            [height == UNKNOWN, is_young, (height < 2) | (height >= 18)], [UNKNOWN, 1, 0], UNKNOWN
        )
        regrown = maps.ever(REGROWTH)
        score = _confusion(regrown, labels)
        note = f"precision {score.precision:.2f}, recall {score.recall:.2f}"
        return Score(score.f1, maps, _unassessed(regrown[labels != UNKNOWN]), note)

    def _cariboo(self) -> tuple[Maps, Array]:
        height = read(self.data / "train/landsat_dates/cariboo_lidar_height_m.tif")[0]
        return self.map(*self._files("train/landsat_dates/cariboo_????.tif")), height

    # The cases beside the data

    def clip_felled(self, form: str) -> Score:
        """Its clearing, as a share of what the unclipped pair has on the same ground."""
        clipped = self._files(f"../cases/clip-felled/{form}/*.tif")
        whole = self._files("../cases/clip-felled/whole/*.tif")
        inside = read(clipped[0])[0] > 0
        maps = self.map(*clipped)
        unclipped = self.map(*(whole if form == "clip" else self._romanian(*ROMANIAN_PAIR)))
        found, right = (
            m.on_grid_of(clipped[0], m.ever(CLEARING))[inside] for m in (maps, unclipped)
        )
        note = f"{maps.hectares(found):.1f} ha against {maps.hectares(right):.1f}"
        return Score(_percent(found) / max(_percent(right), 1e-9), maps, _unassessed(found), note)

    def burn(self) -> Score:
        """The percentage cleared of the sunlit ground whose burn ratio fell by 0.44."""
        folders = [self.data / f"../cases/burn-not-clearing/{name}" for name in ("before", "after")]
        files = [sorted(folder.glob("*.tif")) for folder in folders]
        before, after = (np.concatenate(list(map(read, bands))) for bands in files)
        is_burnt = _difference(*before[[3, 5]]) - _difference(*after[[3, 5]]) > 0.44
        maps = self.map(*folders)
        cleared = maps.on_grid_of(files[0][0], maps.ever(CLEARING))
        sunlit = cleared[is_burnt & (before[3] > _SUNLIT)]
        note = f"{maps.hectares(cleared):.0f} ha in all"
        return Score(_percent(sunlit), maps, _unassessed(sunlit), note)

    def hls_cloud(self, date: int) -> Score:
        """The percentage masked: of the first date's white cloud, or of all the second date."""
        scenes = self._files("../cases/hls-cloud-missed/*.tif")
        blue = [read(scene)[0] for scene in scenes]
        where = blue[1] > 0 if date else blue[0] - blue[1] > 2000
        maps = self.map(*scenes)
        cover = maps.on_grid_of(scenes[date], maps.masks[VEGETATION][date])
        return Score(100 * _unassessed(cover[where]), None if date else maps)

    def sentinel_cpu(self, side: int) -> Score:
        ours = self._ours_only()
        pair = sentinel_pair(self.data, self.scratch, side)
        seconds = timed_map(ours.out, *pair, "--model", ours.model).cpu_seconds
        script = ndvi_difference(self.scratch, *pair).cpu_seconds
        return Score(seconds / script, note=f"{seconds:.1f} s against {script:.1f}, at {side} px")

    def _ours_only(self) -> Coppice:
        if not isinstance(self.method, Coppice):
            raise NotApplicable
        return self.method

    def _files(self, pattern: str) -> list[Path]:
        if files := sorted(self.data.glob(pattern)):
            return files
        raise FileNotFoundError(self.data / pattern)


def paint_rondonia(data: Path, folder: Path) -> tuple[list[Path], Array]:
    """Each point as a 12 px square, in its first and last quarters, and the labels."""
    with gzip.open(data / "test/rondonia_2022.csv.gz", "rt") as file:
        rows = list(csv.DictReader(file))
    order = np.random.default_rng(0).permutation(len(rows) // 4)[: 76 * 79]

    def paint(date: str, columns: Iterable[str]) -> Array:
        points = np.array([[float(r[c]) for c in columns] for r in rows if r["date"] == date])
        return points[order].T.reshape(-1, 76, 79).repeat(12, 1).repeat(12, 2)

    first, *_, last = sorted({row["date"] for row in rows})
    place = {"crs": "EPSG:32720", "transform": Affine(30, 0, 4e5, 0, -30, 89e5)}
    images = [
        _write(folder / f"{date}.tif", paint(date, _BANDS).clip(1), _BANDS, place)
        for date in (first, last)
    ]
    return images, paint(first, ["clearing"])[0]


def read(path: Path) -> Array:
    with rasterio.open(path) as dataset:
        return np.asarray(dataset.read(out_dtype="float32"))


def _write(path: Path, values: Array, bands: Sequence[str], place: dict[str, Any]) -> Path:
    count, height, width = values.shape
    with rasterio.open(path, "w", "GTiff", width, height, count, dtype="uint16", **place) as file:
        file.write(values)
        file.descriptions = tuple(bands)
    return path


def _is_belgian_summer(scene: Path) -> bool:
    return "05" <= scene.stem.split("-")[1] <= "09"


def _together(maps: Maps, labels: Iterable[Array], first: int = 0) -> Score:
    """IoU, pooled over the labelled dates, of which `first` is the first."""
    pooled = Confusion()
    for date, truth in enumerate(labels, first):
        mask = maps.masks[VEGETATION][date]
        pooled += _confusion(cv2.resize(mask, truth.shape[::-1], interpolation=_NEAREST), truth)
    return Score(pooled.iou, maps)


def _confusion(mask: Array, labels: Array) -> Confusion:
    known = labels != UNKNOWN
    return Confusion.of(mask[known] == 1, labels[known] == 1)


def _percent(mask: Array) -> float:
    return float(100 * (mask == 1).mean())


def _percent_changed(maps: Maps) -> float:
    return sum(_percent(maps.ever(kind)) for kind in maps.masks if kind != VEGETATION)


def _unassessed(mask: Array) -> float:
    return float((mask == UNKNOWN).mean())


def _all_unassessed(mask: Array) -> str:
    return f"{_unassessed(mask):.0%} of the scene not assessed"


def _unassessed_by_year(maps: Maps) -> float:
    periods = zip(maps.dates[1:], maps.masks[CLEARING], strict=True)
    well_seen = [mask for end, mask in periods if end[:4] in _WELL_SEEN_YEARS]
    return _unassessed(np.array(well_seen or maps.masks[CLEARING]))


def _difference(first: Array, second: Array) -> Array:
    """Normalised, as NDVI and the burn ratio are."""
    return np.asarray((first - second) / (first + second + 1))


def _scattered(pixels: Array) -> Array:
    """100 pixels square of these [bands, pixels], at random and then smoothed as by a sensor."""
    drawn = pixels.T[np.random.default_rng(0).integers(pixels.shape[1], size=(100, 100))]
    return np.asarray(cv2.GaussianBlur(np.ascontiguousarray(drawn), (3, 3), 0.7).transpose(2, 0, 1))
