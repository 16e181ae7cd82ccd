"""How a comparison's minutes are shared out, and how far it has come."""

from __future__ import annotations

import time
from collections.abc import Callable

from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import CATALOGUE, CompareJob
from ...contract.jobs.catalogue import BASELINES
from ...contract.messages import Message

Tick = Callable[[float], None]
READ = 0.03  # the share of the progress that reading takes
_PIXELS_A_SECOND = 100_000  # of test ground, which leaves time for the other trials
_FEWEST_PIXELS, _LEAST_SECONDS = 2e6, 60
_SETTLE_SECONDS = 20


class Schedule:
    def __init__(self, job: CompareJob, names: list[str], emit: Emit) -> None:
        self._names, self._emit = names, emit
        self._budget, self._started = 60 * job.minutes, time.monotonic()
        # A baseline may take as long as the others, but needs only seconds.
        learns = [name in CATALOGUE and CATALOGUE[name].family != BASELINES for name in names]
        self.training_minutes = job.training_minutes or job.minutes / 2 / max(sum(learns), 1)
        self._training = [60 * self.training_minutes * each for each in learns]
        self._scoring = max(self._budget - sum(self._training), self._budget / 4) / len(names)
        affordable = max(self._scoring * _PIXELS_A_SECOND, _FEWEST_PIXELS)
        self.pixels = 1e6 * job.megapixels if job.megapixels else affordable

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def training(self, number: int, title: str) -> Tick:
        return lambda done: self._say("compare_training", number, title, done, 0)

    def scoring(self, number: int, title: str) -> Callable[[float, float, bool], Tick]:
        """Gives the tick for a part of this model's scoring, which refuses once time is up.

        A slow model may use what the others have spared. Its main score may take longer still.
        """
        spare = self._budget - self.elapsed - sum(self._training[number + 1 :])
        allowed, began = max(spare, 2 * self._scoring, _LEAST_SECONDS), self.elapsed

        def part(start: float, end: float, essential: bool) -> Tick:
            made = self.elapsed

            def tick(done: float) -> None:
                self._say("compare_scoring", number, title, 1, start + done * (end - start))
                limit = max(allowed, self._budget) if essential else allowed
                # Once the pace is known, what cannot finish is given up without using the time.
                is_known = done > 0.1 and self.elapsed - made > _SETTLE_SECONDS
                to_come = (self.elapsed - made) * (1 - done) / done if is_known else 0
                if done < 1 and self.elapsed + to_come - began > limit:
                    raise CoppiceError("compare_too_slow")

            return tick

        return part

    def _say(self, step: str, number: int, title: str, trained: float, scored: float) -> None:
        done = sum(self._training[:number]) + trained * self._training[number]
        done += (number + scored) * self._scoring
        whole = sum(self._training) + len(self._names) * self._scoring
        about = {"model": title, "number": number + 1, "count": len(self._names)}
        self._emit(Progress(min(READ + (1 - READ) * done / whole, 1), Message(step, about)))
