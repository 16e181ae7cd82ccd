"""The words that a user gives a model in place of labels."""

from __future__ import annotations

import re

from ...contract.errors import CoppiceError

_MOST_PHRASES, _LONGEST_PROMPT = 20, 300


def phrases(prompt: str) -> list[str]:
    """The prompt's parts. Angle brackets are refused, as control tokens are written in them."""
    found = [" ".join(part.split()) for part in re.split("[,\uff0c]", prompt) if part.strip()]
    is_too_long = len(found) > _MOST_PHRASES or len(prompt) > _LONGEST_PROMPT
    if not found or is_too_long or "<" in prompt or ">" in prompt:
        raise CoppiceError("bad_prompt", phrases=_MOST_PHRASES, length=_LONGEST_PROMPT)
    return found
