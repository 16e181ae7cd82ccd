"""A raster with no product metadata, described from its tags and a sample of its pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np
from rasterio.io import DatasetReader
from rasterio.windows import Window

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import PICTURE, REFLECTANCE, Image
from ...contract.messages import Message
from ...io.datasets import file_name, opened
from ...io.dates import find_date
from ..bands import (
    ALPHA,
    SPECTRAL,
    Roles,
    is_alpha,
    picture_order,
    reflectance_order,
    role_of_word,
    roles_from_names,
    typed_roles,
)
from ..calibration import (
    Calibration,
    bytes_are_reflectance,
    calibrate_picture,
    calibrate_reflectance,
)
from ..frames import frame_of
from ..scenes import Band, Sheet
from ..windows import spread
from .protocol import Query

# Metres a pixel. Finer imagery shows crowns, and is mapped as a picture whatever its depth.
_FINEST_SATELLITE = 2.5
# Windows along each side, and their size. The second is for a raster that is mostly empty, such as
# a flight along a corridor.
_SAMPLINGS = ((3, 128), (16, 32))


@dataclass(frozen=True)
class RasterFile:
    """A source of one raster, at a path or at anything else that GDAL opens."""

    path: str
    image: Image
    resolution: float | None

    def search(self, query: Query) -> list[Sheet]:
        return [describe_file(self.path, self.image, self.resolution)]


def describe_file(path: str, image: Image, resolution: float | None) -> Sheet:
    """A raster whose bands are all in one file."""
    with opened(path) as dataset:
        if not dataset.count:
            tables = ", ".join(dataset.subdatasets)
            raise CoppiceError("several_rasters", name=file_name(path), rasters=tables)
        bands = [
            Band(path, *band)
            for band in zip(dataset.indexes, dataset.scales, dataset.offsets, strict=True)
        ]
        names = dataset.descriptions
    return describe_bands(path, bands, names, image, resolution)


def describe_bands(
    source: str,
    bands: Sequence[Band],
    band_names: Sequence[str | None],
    image: Image,
    resolution: float | None,
) -> Sheet:
    """Finds the date, the units, each band's role and the calibration.

    `bands` may lie in one file or in several, with the finest first.
    """
    own_name = file_name(source)
    name = image.name or PurePath(own_name).stem
    with opened(bands[0].path) as dataset:
        frame = frame_of(dataset, name, image.crs, resolution)
        date = find_date(own_name, source, {**dataset.tags(), **dataset.tags(ns="IMAGERY")})
        is_bytes = dataset.dtypes[bands[0].index - 1] == "uint8"
        tagged = [role_of_word(colour.name) for colour in dataset.colorinterp]
        tagged += [None] * (len(bands) - len(tagged))
        sample = _sample(dataset, bands, image.nodata)
    is_reflectance = frame.resolution >= _FINEST_SATELLITE and (
        not is_bytes or bands[0].scale != 1 or bytes_are_reflectance(sample)
    )
    units = REFLECTANCE if is_reflectance else PICTURE

    notices = []
    roles = roles_from_names(band_names, own_name)
    if image.bands:
        roles = typed_roles(image.bands, len(bands), name)
    elif len(set(roles) & set(SPECTRAL)) < 3:
        roles = _unnamed_order(sample, tagged, units, name)
        if roles != tagged:
            listed = ",".join(role or "-" for role in roles)
            notices.append(Message("took_bands_as", {"name": name, "bands": listed}))
    elif tagged[-1] == ALPHA and not roles[-1] and is_alpha(sample[-1]):
        roles[-1] = ALPHA
    by_role = {role: band for role, band in zip(roles, bands, strict=True) if role}
    spectra = {role: sample[roles.index(role)] for role in by_role if role in SPECTRAL}
    if not spectra:
        raise CoppiceError("band_order_unknown", name=name, count=len(bands))

    calibrations = _calibrate(spectra, by_role, units, is_bytes)
    for role, calibration in calibrations.items():
        by_role[role] = replace(by_role[role], scale=calibration.scale, offset=calibration.offset)
    # Bands differ only where the file states each one's scale, which gives no notice.
    *_, shared = calibrations.values()
    if shared.notice:
        notices.append(Message(shared.notice, {"name": name, "white": round(1 / shared.scale)}))
    white = 1 / shared.scale if units == PICTURE else None
    return Sheet(name, source, date, frame, units, by_role, image.nodata, white, tuple(notices))


def _unnamed_order(sample: Array, tagged: Roles, units: str, name: str) -> Roles:
    if len(sample) < 3:
        raise CoppiceError("too_few_bands", name=name, count=len(sample))
    if units == PICTURE and (tagged[0] or sample.max() <= 255 or len(sample) == 3):
        roles = picture_order(sample, tagged)
    elif len(sample) == 3:
        roles = tagged if all(tagged) else None
    else:
        roles = reflectance_order(sample)
    if roles is None:
        raise CoppiceError("band_order_unknown", name=name, count=len(sample))
    return roles


def _calibrate(
    spectra: dict[str, Array], bands: dict[str, Band], units: str, is_bytes: bool
) -> dict[str, Calibration]:
    if units == PICTURE:
        calibration = Calibration(1 / 255) if is_bytes else calibrate_picture(spectra)
        return dict.fromkeys(spectra, calibration)
    stated = {role: Calibration(bands[role].scale, bands[role].offset) for role in spectra}
    distinct = set(stated.values())
    if len(distinct) > 1:  # nobody gives each band its own scale by mistake
        return stated
    (calibration,) = distinct
    if is_bytes and calibration == Calibration(1, 0):
        return dict.fromkeys(spectra, Calibration(1 / 255, 0, "took_full_scale"))
    calibration = calibrate_reflectance(spectra, calibration.scale, calibration.offset)
    return dict.fromkeys(spectra, calibration)


def _sample(first: DatasetReader, bands: Sequence[Band], nodata: float | None) -> Array:
    """[bands, pixels] from fixed places, without borders and gaps."""
    indexes: dict[str, list[int]] = {}
    for band in bands:
        indexes.setdefault(band.path, []).append(band.index)
    nodata_values = [value for value in (nodata, first.nodata) if value is not None]
    for count, size in _SAMPLINGS:
        windows = spread(first.width, first.height, size, count)
        files = [_read_windows(path, indexes[path], windows, first.width) for path in indexes]
        sample = np.vstack(files)
        usable = _holds_data(sample, nodata_values)
        if usable.mean() > 0.2:
            break
    return sample[:, usable] if usable.any() else np.nan_to_num(sample)


def _read_windows(path: str, indexes: list[int], windows: Sequence[Window], width: int) -> Array:
    """[bands, pixels]. The windows are those of a raster of `width` that covers the same ground."""
    parts = []
    with opened(path) as dataset:
        scale = dataset.width / width
        for window in windows:
            scaled = Window(*(value * scale for value in window.flatten()))
            shape = window.height, window.width
            values = dataset.read(indexes, window=scaled, out_shape=shape, out_dtype="float32")
            parts.append(values.reshape(len(indexes), -1))
    return np.hstack(parts)


def _holds_data(sample: Array, nodata_values: Sequence[float]) -> Array:
    colours = sample[:3]
    is_black_or_white = (colours == colours[0]).all(0) & np.isin(colours[0], (0, 255, 65535))
    is_nodata = np.isin(colours, np.array(nodata_values, np.float32)).all(0)
    return np.asarray(~is_black_or_white & ~is_nodata & np.isfinite(sample).all(0))
