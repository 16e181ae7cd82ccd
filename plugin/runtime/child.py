"""A child process whose output is read with a timeout, so that Cancel is noticed."""

from __future__ import annotations

import subprocess  # nosec B404
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Callable, cast

_POLL_SECONDS = 0.05


class ChildProcess:
    def __init__(
        self,
        command: Sequence[str | Path],
        variables: Mapping[str, str],
        merge_stderr: bool = False,
    ) -> None:
        # Only Coppice's own commands come here, and no shell reads them.
        self.process = subprocess.Popen(  # nosec B603
            [str(part) for part in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merge_stderr else subprocess.PIPE,
            env=variables,
            encoding="utf-8",
            errors="replace",
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.stderr_tail: deque[str] = deque(maxlen=20)
        self._stdin = cast("IO[str]", self.process.stdin)
        self._lines: SimpleQueue[str] = SimpleQueue()
        self._readers = [_start_reader(cast("IO[str]", self.process.stdout), self._lines.put)]
        if self.process.stderr is not None:
            self._readers.append(_start_reader(self.process.stderr, self.stderr_tail.append))

    def write_line(self, line: str) -> None:
        with suppress(OSError, ValueError):  # it has ended, which the next read reports
            self._stdin.write(line + "\n")
            self._stdin.flush()

    def read_line(self) -> str | None:
        """The next line, "" if there is none yet, or None once the output has ended."""
        try:
            return self._lines.get(timeout=_POLL_SECONDS)
        except Empty:
            ended = not self._readers[0].is_alive() and self._lines.empty()
            return None if ended else ""

    def stop(self, grace_seconds: float) -> int:
        """Close its input, kill it if it has not left in time, and give its exit code."""
        with suppress(OSError):
            self._stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_seconds)
        self.process.kill()
        code = self.process.wait()
        for reader in self._readers:
            reader.join(_POLL_SECONDS * 4)
        return code


def _start_reader(pipe: IO[str], keep: Callable[[str], None]) -> Thread:
    def read() -> None:
        with pipe:
            for line in pipe:
                keep(line)

    reader = Thread(target=read, daemon=True)
    reader.start()
    return reader
