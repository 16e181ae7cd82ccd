"""How a comparison's minutes are shared out, and how far it has come."""

from __future__ import annotations

import time
from collections.abc import Callable

from ...contract.errors import CoppiceError
from ...contract.events import Emit, Progress
from ...contract.jobs import CATALOGUE, CompareJob
from ...contract.jobs.catalogue import BASELINES
from ...contract.messages import Message

OnProgress = Callable[[float], None]
# From a step's start, its end and whether it is essential, to the callback for that step.
ScoringStep = Callable[[float, float, bool], OnProgress]

READING_SHARE = 0.03  # of the progress
_PIXELS_A_SECOND = 100_000  # of the test, which leaves time for the other measurements
_FEWEST_PIXELS = 2e6
_LEAST_SECONDS = 60
_SETTLE_SECONDS = 20  # after which a step's pace is taken as known


class Schedule:
    def __init__(self, job: CompareJob, names: list[str], emit: Emit) -> None:
        self._count = len(names)
        self._emit = emit
        self._seconds = 60 * job.minutes
        self._started = time.monotonic()

        # A baseline may take as long as the others, but needs only seconds.
        learns = [name in CATALOGUE and CATALOGUE[name].family != BASELINES for name in names]
        self.training_minutes = job.training_minutes or job.minutes / 2 / max(sum(learns), 1)
        self._training_seconds = [60 * self.training_minutes * each for each in learns]
        left = self._seconds - sum(self._training_seconds)
        self._scoring_seconds = max(left, self._seconds / 4) / len(names)

        affordable = max(self._scoring_seconds * _PIXELS_A_SECOND, _FEWEST_PIXELS)
        self.pixels = 1e6 * job.megapixels if job.megapixels else affordable

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def training(self, number: int, title: str) -> OnProgress:
        """The callback for that model's training."""
        return lambda done: self._report("compare_training", number, title, done, 0)

    def scoring(self, number: int, title: str) -> ScoringStep:
        """The callbacks for that model's scoring, which raise once it can't finish in time.

        A slow model may use what the others have spared. An essential step may take longer still.
        """
        began = self.elapsed
        spare = self._seconds - began - sum(self._training_seconds[number + 1 :])
        allowed = max(spare, 2 * self._scoring_seconds, _LEAST_SECONDS)

        def step(start: float, end: float, essential: bool) -> OnProgress:
            step_began = self.elapsed
            limit = max(allowed, self._seconds) if essential else allowed

            def on_progress(done: float) -> None:
                self._report("compare_scoring", number, title, 1, start + done * (end - start))
                spent = self.elapsed - step_began
                pace_is_known = done > 0.1 and spent > _SETTLE_SECONDS
                to_come = spent * (1 - done) / done if pace_is_known else 0
                if done < 1 and self.elapsed + to_come - began > limit:
                    raise CoppiceError("compare_too_slow")

            return on_progress

        return step

    def _report(self, step: str, number: int, title: str, trained: float, scored: float) -> None:
        done = sum(self._training_seconds[:number]) + trained * self._training_seconds[number]
        done += (number + scored) * self._scoring_seconds
        whole = sum(self._training_seconds) + self._count * self._scoring_seconds
        fraction = READING_SHARE + (1 - READING_SHARE) * done / whole
        about = {"model": title, "number": number + 1, "count": self._count}
        self._emit(Progress(min(fraction, 1), Message(step, about)))
