"""A raster with no product metadata, described from its tags and a sample of its pixels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import numpy as np
from rasterio.io import DatasetReader

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...contract.jobs import PICTURE, REFLECTANCE, Image
from ...contract.messages import Message
from ...io.datasets import file_name, opened
from ...io.dates import find_date
from .. import bands as stacks
from .. import calibration
from ..bands import ALPHA, SPECTRAL, Roles, role_of_word, roles_from_names, typed_roles
from ..frames import frame_of
from ..sheet import Band, Sheet
from ..windows import spread

# Metres a pixel. Finer imagery shows crowns, and is mapped as a picture whatever its depth.
_FINEST_SATELLITE = 2.5


def describe_file(path: str, image: Image, resolution: float | None) -> Sheet:
    with opened(path) as dataset:
        if not dataset.count:
            tables = ", ".join(dataset.subdatasets)
            raise CoppiceError("several_rasters", name=file_name(path), rasters=tables)
        bands = [
            Band(path, *band)
            for band in zip(dataset.indexes, dataset.scales, dataset.offsets, strict=True)
        ]
        names = dataset.descriptions
    return describe(path, bands, names, image, resolution)


def describe(
    source: str,
    bands: Sequence[Band],
    names: Sequence[str | None],
    image: Image,
    resolution: float | None,
) -> Sheet:
    """`bands` may lie in one file or in several, with the finest first."""
    own_name = file_name(source)
    name = image.name or PurePath(own_name).stem
    with opened(bands[0].path) as dataset:
        frame = frame_of(dataset, name, image.crs, resolution)
        date = find_date(own_name, source, {**dataset.tags(), **dataset.tags(ns="IMAGERY")})
        is_bytes = dataset.dtypes[bands[0].index - 1] == "uint8"
        tagged = [role_of_word(colour.name) for colour in dataset.colorinterp]
        tagged += [None] * (len(bands) - len(tagged))
        sample = _sample(dataset, bands, image.nodata)
    units = PICTURE
    if frame.resolution >= _FINEST_SATELLITE and (
        not is_bytes or bands[0].scale != 1 or calibration.bytes_are_reflectance(sample)
    ):
        units = REFLECTANCE

    notices = []
    roles = roles_from_names(names, own_name)
    if image.bands:
        roles = typed_roles(image.bands, len(bands), name)
    elif len(set(roles) & set(SPECTRAL)) < 3:
        roles = _unnamed_order(sample, tagged, units, name)
        if roles != tagged:
            listed = ",".join(role or "-" for role in roles)
            notices.append(Message("took_bands_as", {"name": name, "bands": listed}))
    elif tagged[-1] == ALPHA and not roles[-1] and stacks.is_alpha(sample[-1]):
        roles[-1] = ALPHA
    by_role = {role: band for role, band in zip(roles, bands, strict=True) if role}
    spectra = {role: sample[roles.index(role)] for role in by_role if role in SPECTRAL}
    if not spectra:
        raise CoppiceError("band_order_unknown", name=name, count=len(bands))

    for role, found in _calibrate(spectra, by_role, units, is_bytes).items():
        by_role[role] = replace(by_role[role], scale=found.scale, offset=found.offset)
    if found.notice:
        notices.append(Message(found.notice, {"name": name, "white": round(1 / found.scale)}))
    white = 1 / found.scale if units == PICTURE else None
    return Sheet(name, source, date, frame, units, by_role, image.nodata, white, tuple(notices))


def _unnamed_order(sample: Array, tagged: Roles, units: str, name: str) -> Roles:
    if len(sample) < 3:
        raise CoppiceError("too_few_bands", name=name, count=len(sample))
    if units == PICTURE and (tagged[0] or sample.max() <= 255 or len(sample) == 3):
        roles = stacks.picture_order(sample, tagged)
    elif len(sample) == 3:
        roles = tagged if all(tagged) else None
    else:
        roles = stacks.reflectance_order(sample)
    if roles is None:
        raise CoppiceError("band_order_unknown", name=name, count=len(sample))
    return roles


def _calibrate(
    spectra: dict[str, Array], bands: dict[str, Band], units: str, is_bytes: bool
) -> dict[str, calibration.Calibration]:
    if units == PICTURE:
        found = calibration.Calibration(1 / 255) if is_bytes else calibration.of_picture(spectra)
        return dict.fromkeys(spectra, found)
    stated = {role: (bands[role].scale, bands[role].offset) for role in spectra}
    if len(set(stated.values())) > 1:  # nobody gives each band its own scale by mistake
        return {role: calibration.Calibration(*pair) for role, pair in stated.items()}
    if is_bytes and set(stated.values()) == {(1, 0)}:
        return dict.fromkeys(spectra, calibration.Calibration(1 / 255, 0, "took_full_scale"))
    return dict.fromkeys(spectra, calibration.of_reflectance(spectra, *set(stated.values()).pop()))


def _sample(first: DatasetReader, bands: Sequence[Band], nodata: float | None) -> Array:
    """[bands, pixels] from fixed places, without borders and gaps."""
    indexes: dict[str, list[int]] = {}
    for band in bands:
        indexes.setdefault(band.path, []).append(band.index)
    # Look harder only where the first look finds mostly nothing, as beside a corridor survey.
    for count in (3, 16):
        windows = spread(first.width, first.height, 128 if count == 3 else 32, count)
        files = []
        for path, wanted in indexes.items():
            with opened(path) as dataset:
                scale = dataset.width / first.width
                parts = [
                    dataset.read(
                        wanted,
                        window=type(window)(*(value * scale for value in window.flatten())),
                        out_shape=(window.height, window.width),
                        out_dtype="float32",
                    ).reshape(len(wanted), -1)
                    for window in windows
                ]
            files.append(np.hstack(parts))
        sample = np.vstack(files)
        colours = sample[:3]
        blank = (colours == colours[0]).all(0) & np.isin(colours[0], (0, 255, 65535))
        gaps = [value for value in (nodata, first.nodata) if value is not None]
        usable = (
            ~blank
            & ~np.isin(colours, np.array(gaps, np.float32)).all(0)
            & np.isfinite(sample).all(0)
        )
        if usable.mean() > 0.2:
            break
    return sample[:, usable] if usable.any() else np.nan_to_num(sample)
