"""One of `nrt`'s monitors: `python nrt_monitor.py IQR|EWMA LAST_DAY_OF_HISTORY IN.npz OUT.npz`.

All is at its defaults but the trend, which a history of two or three years cannot fit.
"""

import importlib
import sys
import time
import warnings

import numpy as np
import xarray


def main(name: str, history_ends: str, source: str, target: str) -> None:
    warnings.simplefilter("ignore")  # of pixels with too short a history
    given = np.load(source)
    ndvi, days = given["ndvi"].astype(float), given["days"]
    history = days <= np.datetime64(history_ends)
    axes = {"time": days[history].astype("datetime64[ns]")}
    axes |= {"y": np.arange(ndvi.shape[1]), "x": np.arange(ndvi.shape[2])}
    kind = getattr(importlib.import_module(f"nrt.monitor.{name.lower()}"), name)
    monitor = kind(trend=False, mask=given["forest"].astype(np.uint8))
    monitor.fit(xarray.DataArray(ndvi[history], axes, list(axes)))

    standing, cleared = np.zeros((2, *ndvi.shape[1:]), int)
    for date in np.flatnonzero(~history):
        monitor.monitor(ndvi[date], days[date].astype("datetime64[s]").item())
        cleared[(monitor.mask == 3) & (cleared == 0)] = date  # a confirmed break
        # It dates only the confirmation, so the last clear date before that stands in.
        standing[(cleared == 0) & np.isfinite(ndvi[date])] = date
    np.savez(target, standing=standing, cleared=cleared, cpu_seconds=time.process_time())


if __name__ == "__main__":
    main(*sys.argv[1:])
