"""The array type that the backend passes around, and the values of its masks."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]

# In labels, masks and confidences: not labelled, or not assessed.
UNKNOWN = 255
