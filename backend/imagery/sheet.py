"""Now in `scenes`."""

from .scenes import Sheet as Sheet
