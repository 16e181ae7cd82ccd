"""Everything that the backend says, by id, so that the plugin can translate it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

TEMPLATES = {
    "unexpected": "Coppice stopped on an error that it did not expect: {detail}",
}


@dataclass(frozen=True)
class Message:
    id: str
    args: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return TEMPLATES[self.id].format(**self.args)
