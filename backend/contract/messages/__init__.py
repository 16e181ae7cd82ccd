"""Everything that the backend says, by id, so that it can be translated.

QGIS imports this package, so it uses the standard library alone and runs on Python 3.9.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from .language import Language
from .templates import TEMPLATES as TEMPLATES

_SECRETS = re.compile(
    r"""(?<=://)[^/\s]+(?=@)  # a URL's user and password
    | (?<=\?)[\w.%-]+(=[^\s'"]*)?(?<!\?)  # its query, where signed links keep their key
    | (?<=password=)('[^']*'|\S+) | (?<=pwd=)\S+""",
    re.VERBOSE | re.IGNORECASE,
)


def redact(text: str) -> str:
    """Without the credentials that a layer's source may hold."""
    return _SECRETS.sub("***", text)


@dataclass(frozen=True)
class Message:
    id: str
    args: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Libraries quote sources in their errors, so no argument is trusted.
        self.args.update({key: redact(v) for key, v in self.args.items() if isinstance(v, str)})

    def __str__(self) -> str:
        """In English, as it is stored and logged."""
        return Language().say(self.id, self.args)
