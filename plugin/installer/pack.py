"""Opens an offline pack, as `make offline-pack` writes it: pack.json, wheels/ and python/."""

from __future__ import annotations

import json
import sys
import zipfile
from pathlib import Path

from qgis.core import QgsFeedback, QgsProcessingException

from ...backend.contract.errors import CancelledError
from ..runtime.pins import fingerprint
from ..wording import tr


def unpack(pack: Path, tier: str, folder: Path, feedback: QgsFeedback) -> list[str]:
    """Extract the pack into the folder, and give the Python versions that its wheels serve."""
    try:
        with zipfile.ZipFile(pack) as archive:
            contents = json.loads(archive.read("pack.json"))
            _check(contents["platform"], contents["pins"], tier)
            for member in archive.infolist():
                if feedback.isCanceled():
                    raise CancelledError
                archive.extract(member, folder)
            return contents["pythons"]
    except (zipfile.BadZipFile, KeyError, ValueError, FileNotFoundError) as error:
        raise QgsProcessingException(
            tr(
                "{file} is not a whole Coppice offline pack. Choose the ZIP whose name starts "
                "with coppice-offline, or copy it again."
            ).format(file=pack.name)
        ) from error


def _check(platform: str, pins: str, tier: str) -> None:
    if platform != sys.platform:
        raise QgsProcessingException(
            tr("This offline pack is for another operating system. Use the one for this computer.")
        )
    if pins != fingerprint(tier):
        raise QgsProcessingException(
            tr(
                "This offline pack does not hold the {tier} tier of this version of Coppice. "
                "Use a pack made for this version, or install online."
            ).format(tier=tier)
        )
