"""The ways in which a job ends early."""

from __future__ import annotations

import sys
import traceback
from functools import partial
from typing import Any

from .messages import Message, redact


class CoppiceError(Exception):
    """A refusal whose message names the cause and the next step."""

    def __init__(self, message_id: str, **args: Any) -> None:
        self.message = Message(message_id, args)
        super().__init__(str(self.message))

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it crosses from a cluster's worker as itself."""
        return partial(CoppiceError, self.message.id, **self.message.args), ()


class CancelledError(Exception):
    """Raised inside a job, at its next event, once the user has asked it to stop."""


def explain(error: Exception) -> Message:
    """What to tell the user. An error that nobody foresaw leaves its traceback in the log."""
    if isinstance(error, CoppiceError):
        return error.message
    if isinstance(error, MemoryError):
        return Message("out_of_memory")
    lines = traceback.format_exception(type(error), error, error.__traceback__)
    print(redact("".join(lines)), file=sys.stderr)
    return Message("unexpected", {"detail": repr(error)})
