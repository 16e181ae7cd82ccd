"""Keeps the passwords and keys in a layer's source out of anything that is shown or logged."""

from __future__ import annotations

import re

from ..backend.contract import messages

# Secrets in QGIS's own source strings. The backend's `redact` handles those in URLs.
_SECRETS = (
    re.compile(r"(\burl=)[^&\s]+"),  # a web layer's address, which QGIS percent-encodes
    re.compile(r"(\|credential:)[^|\s]+"),
    re.compile(
        r"((?:password|pwd|user(?:name)?|token|key|secret|sig(?:nature)?|http-header:[\w-]+)=)"
        r"(?:'(?:\\.|[^'\\])*'|[^&|\s]+)",
        re.IGNORECASE,
    ),
)


def redact(text: str) -> str:
    for secret in _SECRETS:
        text = secret.sub(r"\1***", text)
    return messages.redact(text)
