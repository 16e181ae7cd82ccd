"""The only import of ultralytics (AGPL): with no network, no installs and no settings left."""

from __future__ import annotations

import os
import tempfile
import warnings
from unittest.mock import patch

import numpy as np
import torch

# Offline, it looks up no host, and sends neither analytics nor crash reports.
os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
# As it loads it writes a settings file, and changes all of these for the whole process.
with (
    tempfile.TemporaryDirectory() as _settings,
    patch.dict(os.environ, YOLO_CONFIG_DIR=_settings),
    patch.object(torch, "save", torch.save),
    np.printoptions(),
    warnings.catch_warnings(),
):
    from ultralytics.nn.tasks import SegmentationModel
    from ultralytics.utils import DEFAULT_CFG, ROOT, YAML
    from ultralytics.utils.loss import v8SegmentationLoss

__all__ = ["DEFAULT_CFG", "ROOT", "YAML", "SegmentationModel", "v8SegmentationLoss"]
