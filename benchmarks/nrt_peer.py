"""JRC's `nrt` as a method. It has an environment of its own, in which `nrt_monitor.py` runs.

It gets NDVI as it was stored, with Coppice's registration, cloud mask, forest mask and minimum
area. It learns each pixel's seasons from a history, so it applies only to a series of years.
"""

from __future__ import annotations

import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from maps import Maps, NotApplicable, Request
from rule import Stack

from coppice.backend.imagery.radiometry import ndvi
from coppice.backend.io.datasets import reading

MONITORS = ("IQR", "EWMA")


@dataclass(frozen=True)
class Nrt:
    python: Path
    monitor: str
    scratch: Path
    model: str

    def __call__(self, request: Request) -> Maps:
        if not request.monitor_from:
            raise NotApplicable
        stack = Stack.of(request, self.model)
        _, trees = stack.first_woods()
        with reading():
            stored = [date.reader.read(stack.plan.grid.window) for date in stack.series.dates]
        clear = np.array([date.clear for date in stack.dates])
        greenness = np.where(clear, [ndvi(date.bands) for date in stored], np.nan)
        days = np.array(stack.plan.calendar.dates, "datetime64[D]")
        given, found = self.scratch / "nrt_input.npz", self.scratch / "nrt_output.npz"
        np.savez(given, ndvi=greenness, days=days, forest=trees > 0.5)
        script = Path(__file__).with_name("nrt_monitor.py")
        command = self.python, script, self.monitor, request.monitor_from, given, found
        subprocess.run(command, check=True)
        with np.load(found) as result:
            maps = stack.as_one_period(trees, result["standing"], result["cleared"])
            return replace(maps, cpu_seconds=float(result["cpu_seconds"]))
