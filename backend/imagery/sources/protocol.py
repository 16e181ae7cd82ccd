"""What every source of imagery is asked, and what it answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from ..scenes import Sheet


@dataclass(frozen=True)
class Query:
    """The place and the time that a job wants. None sets no limit."""

    area: str | None = None  # a polygon file, which `io.vectors.read_shapes` reads
    start: str | None = None  # YYYY-MM-DD; both ends count
    end: str | None = None


class ImagerySource(Protocol):
    def search(self, query: Query) -> list[Sheet]:
        """At least the sheets that meet the query, described well enough to be read.

        A catalogue needs the query to find anything. Files give all that they hold, since the
        grid and the scene statistics must be the same whatever area is mapped.
        """
