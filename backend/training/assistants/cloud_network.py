"""OmniCloudMask, a cloud and shadow network that needs torch."""

from __future__ import annotations

import threading

import numpy as np
import omnicloudmask

from ...arrays import Array
from ...contract.errors import CoppiceError
from ...imagery.reader import Pixels

_ONE_AT_A_TIME = threading.Lock()  # torch spreads each call over the cores itself


def detect(pixels: Pixels) -> Array:
    """Where there is cloud or its shadow."""
    bands = np.stack([pixels.bands[role] for role in ("red", "green", "nir")])
    image = np.where(pixels.present, np.maximum(bands * 10_000, 1), 0).astype(np.float32)
    side = min(pixels.present.shape)
    with _ONE_AT_A_TIME:
        try:
            classes = omnicloudmask.predict_from_array(
                image, patch_size=side, patch_overlap=side // 4, inference_device="cpu"
            )
        except OSError as error:
            raise CoppiceError("no_cloud_weights", detail=str(error)) from error
    return np.asarray(classes[0] > 0)  # 1 and 2 are thick and thin cloud, 3 is shadow
