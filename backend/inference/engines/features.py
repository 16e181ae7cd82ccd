"""Arithmetic on a model's features, in whichever form its runtime holds them."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from ...arrays import Array


@dataclass(frozen=True)
class FeatureLayout:
    """The default is [1, channels, rows, columns] of floats."""

    channels_last: bool = False
    is_bfloat16: bool = False  # which NumPy lacks, so it is held in another type of two bytes

    def pixels(self, features: Array) -> Array:
        """A view, as [rows, columns, channels]."""
        return np.asarray(features[0] if self.channels_last else features[0].transpose(1, 2, 0))

    def gather(self, features: Array, indexes: Array) -> Array:
        """The features of other pixels. `indexes` is [rows, columns], into the flattened ones."""
        if self.channels_last:
            return features.reshape(-1, features.shape[3]).take(indexes, 0)[None]
        return features.reshape(features.shape[1], -1).take(indexes, 1)[None]

    def blend(self, mean: Array, new: Array, weight: Array) -> None:
        """Moves `mean` towards `new`, in place. `weight` may be finer than the features are."""
        old_pixels, new_pixels = self.pixels(mean), self.pixels(new)
        weight = weight.astype(np.float32, copy=False)
        if weight.shape != old_pixels.shape[:2]:
            weight = cv2.resize(weight, old_pixels.shape[1::-1], interpolation=cv2.INTER_AREA)
        at = np.nonzero(weight)
        old, latest = self._floats(old_pixels[at]), self._floats(new_pixels[at])
        blended = old + weight[at][:, None] * (latest - old)
        if self.is_bfloat16:
            rounded = (blended.view(np.uint32) + 0x8000) >> 16
            blended = rounded.astype(np.uint16).view(mean.dtype)
        old_pixels[at] = blended

    def _floats(self, values: Array) -> Array:
        if not self.is_bfloat16:
            return values
        return (values.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
