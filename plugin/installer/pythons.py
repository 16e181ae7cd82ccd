"""The Pythons on which the backend's environment can be built, and what Windows adds to one."""

from __future__ import annotations

import platform
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..runtime.pins import MANAGED_PYTHON

_VISUAL_CPP = "visual_cpp"
_VISUAL_CPP_FILES = ("msvcp140*.dll", "concrt140.dll", "vcomp140.dll")
# Python runs a .pth file's imports as it starts. It ignores PATH when it loads a library.
_AT_START = f"import os, sys; os.add_dll_directory(os.path.join(sys.prefix, '{_VISUAL_CPP}'))\n"


def python_choices(versions: Sequence[str]) -> list[list[str]]:
    """uv's options for each Python to try, best first."""
    managed = ["--managed-python", "--python", MANAGED_PYTHON]
    any_release = f">={versions[0]},<={versions[-1]}.999"
    machine = ["--no-python-downloads", "--python", any_release]
    # Linux's own Python is sound and saves a download. Elsewhere uv's is the safest.
    choices = [machine, managed] if sys.platform == "linux" else [managed, machine]
    own = qgis_python()
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if own is not None and version in versions and not under_rosetta():
        choices.append(["--python", str(own)])
    return choices


def qgis_python() -> Path | None:
    """The interpreter behind QGIS. On Windows and macOS, sys.executable is QGIS itself."""
    prefix, beside = Path(sys.prefix), Path(sys.executable).parent
    places = (prefix / "python.exe", prefix / "bin/python3", beside / "python3", beside / "python")
    return next((place for place in places if place.is_file()), None)


def under_rosetta() -> bool:
    """Whether QGIS was built for Intel, and runs on Apple silicon."""
    return platform.machine() == "x86_64" and "RELEASE_ARM64" in platform.version()


def copy_visual_cpp(environment: Path) -> bool:
    """Give the environment QGIS's copy of Microsoft's C++ runtime. False if QGIS has none.

    ONNX Runtime needs it on Windows, and installing it takes admin rights. The files are copied,
    and not loaded in place, because QGIS's folder also holds another GDAL.
    """
    beside_qgis = Path(sys.executable).parent
    libraries = [path for pattern in _VISUAL_CPP_FILES for path in beside_qgis.glob(pattern)]
    if not libraries:
        return False
    folder = environment / _VISUAL_CPP
    folder.mkdir(exist_ok=True)
    for library in libraries:
        shutil.copyfile(library, folder / library.name)
    (environment / "Lib/site-packages" / f"{_VISUAL_CPP}.pth").write_text(_AT_START, "ascii")
    return True
