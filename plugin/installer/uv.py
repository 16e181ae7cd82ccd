"""Fetches uv, the program that builds the backend's environment, and runs it."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProcessingFeedback

from ...backend.contract.errors import CancelledError
from ..credentials import redact
from ..runtime import pins
from ..runtime.child import ChildProcess
from ..runtime.environment import proxy_variables
from ..wording import tr
from .pythons import qgis_python, under_rosetta

_LINES_KEPT = 4  # of a failed command's output
_PINNED_WHEELS = ("--require-hashes", "--only-binary", ":all:")


class CommandError(Exception):
    """A step failed. The text is the end of its output."""


@dataclass(frozen=True)
class Commands:
    """Runs the installer's commands, logs their output, and stops them on Cancel."""

    feedback: QgsProcessingFeedback
    variables: Mapping[str, str]

    def step(self, percent: float, text: str) -> None:
        self.feedback.setProgress(percent)
        self.feedback.setProgressText(text)

    def call(self, *command: str | Path, log: bool = True) -> str:
        """Give its output, or raise CommandError."""
        child = ChildProcess(command, self.variables, merge_stderr=True)
        output = []
        while (line := child.read_line()) is not None:
            if self.feedback.isCanceled():
                child.stop(0)
                raise CancelledError
            if line.strip():
                output.append(line)
                if log:
                    self._report(line.strip())
        if code := child.stop(grace_seconds=5):
            raise CommandError("".join(output[-_LINES_KEPT:]).strip() or f"exit code {code}")
        return "".join(output)

    def _report(self, line: str) -> None:
        self.feedback.pushConsoleInfo(redact(line))
        # uv names each large download as it ends, but gives no total.
        if line.startswith("Downloaded "):
            done = self.feedback.progress()
            text = tr("Downloaded {library}").format(library=line.split()[1])
            self.step(done + (90 - done) / 5, text)


@dataclass(frozen=True)
class Uv:
    program: Path
    commands: Commands

    def venv(self, folder: Path, *options: str) -> None:
        self.commands.call(
            self.program, "venv", "--no-project", "--allow-existing", *options, folder
        )

    def sync(self, python: Path, name: str, *options: str | Path) -> None:
        """Leave the environment with the pins of that name, and nothing else."""
        self._pip(python, "sync", *_PINNED_WHEELS, *options, pins.pin_file(name))

    def add(self, python: Path, name: str) -> None:
        self._pip(python, "install", *_PINNED_WHEELS, "--no-deps", "-r", pins.pin_file(name))

    def remove(self, python: Path, package: str) -> None:
        self._pip(python, "uninstall", package)

    def _pip(self, python: Path, *arguments: str | Path) -> None:
        self.commands.call(self.program, "pip", *arguments, "--python", python)


def download_uv(wheels: Path, feedback: QgsProcessingFeedback) -> str | None:
    """Download uv's wheel with pip, and give the package index that pip is set to, if any."""
    # With QGIS's own variables, which its Python needs.
    commands = Commands(feedback, {**os.environ, **proxy_variables()})
    options = ["--no-input", "--no-cache-dir", "--retries", "2", *_PINNED_WHEELS]
    if under_rosetta():  # uv fetches a Python of its own kind, and Intel's has no libraries
        options += ["--platform", "macosx_11_0_arm64"]
    for python in filter(None, (qgis_python(), shutil.which("python3"))):
        pip = [str(python), "-m", "pip", "--disable-pip-version-check"]
        try:
            listed = commands.call(*pip, "config", "list", log=False)
        except CommandError:
            continue
        commands.call(*pip, "download", *options, "-r", pins.pin_file(pins.UV), "--dest", wheels)
        return _index_url(listed)
    raise QgsProcessingException(
        tr(
            "QGIS's Python has no pip, which Coppice needs for its first download. Install "
            "it (python3-pip on Debian and Ubuntu), or use an offline pack."
        )
    )


def extract_uv(wheels: Path, folder: Path) -> Path:
    """Take the program out of the wheel that has a pinned hash."""
    pinned = pins.pin_file(pins.UV).read_text(encoding="utf-8")
    program = folder / ("uv.exe" if os.name == "nt" else "uv")
    for wheel in wheels.glob("uv-*.whl"):
        if hashlib.sha256(wheel.read_bytes()).hexdigest() in pinned:
            with zipfile.ZipFile(wheel) as archive:
                (name,) = (n for n in archive.namelist() if n.endswith(f"scripts/{program.name}"))
                program.write_bytes(archive.read(name))
            program.chmod(0o700)
            return program
    raise CommandError(tr("uv is missing, or is not the pinned version."))


def _index_url(pip_config: str) -> str | None:
    """From the output of `pip config list`, in pip's order of precedence."""
    urls: dict[str, str] = dict(re.findall(r"^(\S+)\.index-url='(.*)'$", pip_config, re.MULTILINE))
    for section in (":env:", "install", "global"):
        if urls.get(section):
            return urls[section]
    return None
