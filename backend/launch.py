"""Start the worker: `python -I launch.py`.

The package is registered by path, because putting QGIS's plugin folder on `sys.path` would let
other plugins shadow the backend's dependencies.
"""

import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location(
        "coppice", Path(__file__).resolve().parents[1] / "__init__.py"
    )
    if spec is None:
        sys.exit("The Coppice package is incomplete.")
    sys.modules["coppice"] = importlib.util.module_from_spec(spec)
    importlib.import_module("coppice.backend.worker").serve()
