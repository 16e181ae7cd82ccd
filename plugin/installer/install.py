"""Installs a tier of the backend into its own environment, with uv. QGIS's Python is only read."""

from __future__ import annotations

import json
import re
import shutil
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsFeedback, QgsProcessingException, QgsProcessingFeedback

from ...backend.contract.errors import CancelledError
from ..credentials import redact
from ..runtime import environment, pins
from ..runtime.locks import claimed
from ..runtime.workers import WORKERS
from ..wording import tr
from .graphics import graphics_build, swap_runtime
from .pythons import copy_visual_cpp, python_choices
from .uv import CommandError, Commands, Uv, download_uv, extract_uv

_IMPORTS = {
    pins.MAPPING: "import cv2, onnx, onnxruntime, pyogrio, rasterio, shapely",
    pins.TRAINING: "import onnxruntime, rasterio, sklearn, torch, transformers, omnicloudmask",
}
_NO_WHEEL = re.compile(r"matching\s+platform\s+tag|following\s+platforms?")  # as uv says it


def install(tier: str, pack: Path | None, graphics: bool, feedback: QgsProcessingFeedback) -> Path:
    """Install from the package index, or from a pack alone, and give the environment's Python."""
    busy = tr("The backend is being installed already. Wait for that to finish.")
    try:
        with claimed(environment.home(), busy):
            return Installation(tier, feedback).run(pack, graphics)
    except (CommandError, OSError) as error:
        text = tr(
            "The backend could not be installed. Check the connection, QGIS's proxy settings "
            "and the free disk space, then install again, or use an offline pack.\n{detail}"
        )
        if _NO_WHEEL.search(str(error)):
            text = tr(
                "The backend's libraries are not made for this computer. They need 64-bit Windows, "
                "a recent macOS on Apple silicon, or x86-64 Linux.\n{detail}"
            )
        raise QgsProcessingException(text.format(detail=redact(str(error)))) from error


class Installation:
    """One attempt to install a tier. Other environments stay until it has succeeded."""

    def __init__(self, tier: str, feedback: QgsProcessingFeedback) -> None:
        self.tier = tier
        self.feedback = feedback
        self.folder = environment.tier_folder(tier)
        self.python = environment.python_in(self.folder)
        # Kept until the install succeeds, so that a second try picks up where the first stopped.
        self.downloads = environment.home() / "downloads"
        self.variables = {
            **environment.child_variables(),
            "UV_CACHE_DIR": str(self.downloads / "cache"),
            "UV_PYTHON_INSTALL_DIR": str(environment.home() / "python"),
            "UV_SYSTEM_CERTS": "true",
            "NO_COLOR": "1",
            "ORT_DISABLE_TELEMETRY": "1",  # the checks import ONNX Runtime
        }
        self.commands = Commands(feedback, self.variables)

    def run(self, pack: Path | None, graphics: bool) -> Path:
        if (python := environment.managed_python(self.tier)) is not None:
            if self._import_error(python) is None:
                self.feedback.pushInfo(tr("The backend is installed already."))
                return python
            (python.parents[1] / environment.READY).unlink()  # damaged, so build it again

        self.commands.step(2, tr("Preparing the installer"))
        wheels = self.downloads / "wheels"
        shutil.rmtree(wheels, ignore_errors=True)
        versions: Sequence[str] = pins.PYTHONS
        source: list[str | Path] = []
        if pack is not None:
            versions = unpack(pack, self.tier, self.downloads, self.feedback)
            source = ["--no-index", "--find-links", wheels]
            # Not with uv's offline mode, which refuses even a mirror on the disk.
            self.variables["UV_PYTHON_INSTALL_MIRROR"] = (self.downloads / "python").as_uri()
        elif index := download_uv(wheels, self.feedback):
            self.variables.setdefault("UV_DEFAULT_INDEX", index)

        uv = Uv(extract_uv(wheels, self.downloads), self.commands)
        WORKERS.stop_idle()  # Windows deletes no library that is loaded
        self._build(uv, versions, source)
        if graphics and pack is None:
            build = graphics_build(self.commands)
            if build is not None:
                swap_runtime(uv, self.python, build, self.tier)
        (self.folder / environment.READY).touch()
        self._delete_unused()
        self.commands.step(100, tr("The backend is installed."))
        return self.python

    def _build(self, uv: Uv, versions: Sequence[str], source: Sequence[str | Path]) -> None:
        """Try each Python in turn, until the tier's libraries load on one."""
        error = None
        for choice in python_choices(versions):
            self.commands.step(10, tr("Setting up Python"))
            shutil.rmtree(self.folder, ignore_errors=True)
            try:
                uv.venv(self.folder, *choice)
            except CommandError:
                continue
            self.commands.step(20, tr("Installing the libraries"))
            uv.sync(self.python, self.tier, *source)
            self.commands.step(90, tr("Checking the libraries"))
            error = self._import_error(self.python)
            if error and sys.platform == "win32" and copy_visual_cpp(self.folder):
                error = self._import_error(self.python)
            if error is None:
                return
        raise QgsProcessingException(_no_python_message(error))

    def _import_error(self, python: Path) -> str | None:
        """Why the libraries do not load, or None if they do."""
        try:
            self.commands.call(python, "-I", "-X", "utf8", "-c", _IMPORTS[self.tier])
        except CommandError as error:
            return str(error).splitlines()[-1]
        return None

    def _delete_unused(self) -> None:
        """Delete the downloads, and the environments that no tier runs on any more."""
        shutil.rmtree(self.downloads, ignore_errors=True)
        WORKERS.stop_idle()
        kept = [environment.managed_python(tier) for tier in pins.TIERS]
        kept += WORKERS.busy_pythons()
        for folder in self.folder.parent.iterdir():
            if folder.is_dir() and environment.python_in(folder) not in kept:
                (folder / environment.READY).unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)


def unpack(pack: Path, tier: str, folder: Path, feedback: QgsFeedback) -> list[str]:
    """Extract an offline pack, and give the Python versions that its wheels serve.

    `make offline-pack` writes it, with pack.json, wheels/ and python/.
    """
    try:
        with zipfile.ZipFile(pack) as archive:
            contents = json.loads(archive.read("pack.json"))
            _check_pack(contents["platform"], contents["pins"], tier)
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


def _check_pack(platform: str, pack_pins: str, tier: str) -> None:
    if platform != sys.platform:
        raise QgsProcessingException(
            tr("This offline pack is for another operating system. Use the one for this computer.")
        )
    if pack_pins != pins.fingerprint(tier):
        raise QgsProcessingException(
            tr(
                "This offline pack does not hold the {tier} tier of this version of Coppice. "
                "Use a pack made for this version, or install online."
            ).format(tier=tier)
        )


def _no_python_message(error: str | None) -> str:
    if error and sys.platform == "win32":
        text = tr(
            "Windows could not load the backend's libraries. Install or update the Microsoft "
            "Visual C++ Redistributable for x64, which may take an administrator, and try again."
            "\n{detail}"
        )
    else:
        text = tr(
            "Coppice could neither download nor find a Python that runs its backend. Install "
            "Python {version} for your own account, which needs no admin rights, and try again."
            "\n{detail}"
        )
    return text.format(version=pins.MANAGED_PYTHON, detail=error or "").strip()
