"""Where the plugin's own files are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ICON = ROOT / "resources" / "icons" / "coppice.svg"
SAMPLE = ROOT / "resources" / "sample"
SAMPLE_SERIES = SAMPLE / "series"
LAUNCHER = ROOT / "backend" / "launch.py"
