"""The ways in which a job ends early."""

from __future__ import annotations

from typing import Any

from .messages import Message


class CoppiceError(Exception):
    """A refusal whose message names the cause and the next step."""

    def __init__(self, message_id: str, **args: Any) -> None:
        self.message = Message(message_id, args)
        super().__init__(str(self.message))


class CancelledError(Exception):
    """Raised inside a job, at its next event, once the user has asked it to stop."""
