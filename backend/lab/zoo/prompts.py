"""The words that a user gives a model in place of labels."""

from __future__ import annotations

import re

from ...contract.errors import CoppiceError

_MOST_PHRASES, _LONGEST_PROMPT = 20, 300


def phrases(prompt: str) -> list[str]:
    """With no angle brackets, in which the models' own control words are written."""
    found = [" ".join(part.split()) for part in re.split("[,\uff0c]", prompt) if part.strip()]
    if not 0 < len(found) <= _MOST_PHRASES or len(prompt) > _LONGEST_PROMPT or {*"<>"} & {*prompt}:
        raise CoppiceError("bad_prompt", phrases=_MOST_PHRASES, length=_LONGEST_PROMPT)
    return found
