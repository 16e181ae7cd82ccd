"""Open QGIS on the plugin and its sample or, with no display, map the sample. For `make run`."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from coppice.backend.contract.results.summary import Summary

ROOT = Path(__file__).resolve().parents[1]
CONFIG = ROOT / ".env" / "qgis-config"  # so that your own QGIS profile is left alone
SETTINGS = """\
[PythonPlugins]
coppice=true
processing=true
[core]
NewsFeed\\httpsfeedqgisorg\\disabled=true
[fonts]
downloadMissingFonts=false
[plugins]
automatically-check-for-updates=false
"""


def make_profile() -> None:
    profile = CONFIG / "profiles" / "default"
    link = profile / "python" / "plugins" / "coppice"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(ROOT)
    settings = profile / "QGIS" / "QGIS3.ini"
    if not settings.exists():
        settings.parent.mkdir(exist_ok=True)
        settings.write_text(SETTINGS, encoding="utf-8")
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = str(CONFIG)


def map_sample() -> None:
    runs = ROOT / ".env" / "runs"
    runs.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="sample-", dir=runs))
    images = [f"--IMAGES={path}" for path in sorted(ROOT.glob("resources/sample/*.tif"))]
    finished = subprocess.run(
        ["qgis_process", "run", "coppice:map", *images, f"--OUTPUT={folder}"],
        env={**os.environ, "QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        sys.exit(finished.stdout + finished.stderr)
    for layer in Summary.read(folder).layers:
        print(f"{layer.kind:<12}{' to '.join(layer.dates):<26}{layer.hectares:8.2f} ha")
    print(f"Output folder: {folder}")


if __name__ == "__main__":
    make_profile()
    if sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        script = str(ROOT / "tools" / "open_sample.py")
        os.execvp("qgis", ["qgis", "--noversioncheck", "--code", script])
    else:
        map_sample()
