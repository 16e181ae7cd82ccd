"""Runs a job in the terminal: progress and notices go to stderr, and Ctrl+C cancels."""

from __future__ import annotations

import signal
import sys
from typing import TypeVar

from ..contract.codec import decode
from ..contract.errors import CancelledError, CoppiceError
from ..contract.events import Curve, Done, Event, Failed, Notice, Progress
from ..contract.jobs import CompareJob, Job
from ..contract.messages import Message
from ..contract.messages.language import spoken

JobResult = TypeVar("JobResult")
_LINE_WIDTH = 50  # enough to cover the line of progress before


def run_job(job: Job, result_type: type[JobResult]) -> JobResult:
    """Ctrl+C cancels the job, and a second one aborts it."""
    from ..runner import run  # slow to load, and not needed for --help

    console = _Console()
    signal.signal(signal.SIGINT, console.cancel)
    if isinstance(job, CompareJob):  # it can't resume, so it must save what is finished
        signal.signal(signal.SIGTERM, console.cancel)
    outcome = run(job, console.show)
    signal.signal(signal.SIGINT, signal.default_int_handler)

    if isinstance(outcome, Failed):
        raise CoppiceError(outcome.message.id, **outcome.message.args)
    if not isinstance(outcome, Done):
        raise KeyboardInterrupt
    console.show_notices()
    return decode(result_type, outcome.result)


class _Console:
    def __init__(self) -> None:
        self._language = spoken()
        self._notices: list[Message] = []
        self._is_cancelled = False

    def cancel(self, *_: object) -> None:
        self._is_cancelled = True
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def show(self, event: Event) -> None:
        if self._is_cancelled:
            raise CancelledError
        if isinstance(event, Notice) and event.message.id == "licence":  # before any download
            print(self._say(event.message), file=sys.stderr)
        elif isinstance(event, Notice):
            self._notices.append(event.message)
        elif isinstance(event, Curve) and event.iou is not None:
            scores = f"loss {event.loss:.3f}, IoU {event.iou:.3f}"
            line = f"{event.fraction:4.0%} {event.stage}: {scores}"
            print(line.ljust(_LINE_WIDTH), file=sys.stderr)
        elif isinstance(event, Progress) and sys.stderr.isatty():
            line = f"{event.fraction:4.0%} {self._say(event.message)}"
            print(line.ljust(_LINE_WIDTH), end="\r", file=sys.stderr)

    def show_notices(self) -> None:
        """They wait for the job to succeed, so that a refusal is the only message."""
        for notice in self._notices:
            print(self._say(notice), file=sys.stderr)

    def _say(self, message: Message) -> str:
        return self._language.say(message.id, message.args)
