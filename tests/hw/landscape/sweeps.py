"""Sweeps with a planted structure."""

import numpy as np
import pandas as pd

from tests.builders import make_run


def grid(**axes):
    """A row for each combination of sizes."""
    return pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)


def tiled_time(shapes, tile=(32, 64), cores=1, peak=1e12, fixed=0.0):
    """The time of a kernel that pays for whole tiles and whole waves."""
    waves = np.ceil(np.ceil(shapes["m"] / tile[0]) * np.ceil(shapes["n"] / tile[1]) / cores)
    return fixed + waves * 2 * tile[0] * tile[1] * shapes["k"] / (peak / cores)


def gemm_run(name, shapes, time, *, source="silicon", **stated):
    """A run keyed by every column of `shapes`."""
    return make_run(name, shapes.assign(time=time), key=list(shapes), source=source, **stated)


def line_run(name, times, *, step=1, **stated):
    """A sweep of n alone, with the times given for n = step, 2 step and so on."""
    return gemm_run(name, grid(m=[1], n=step * np.arange(1, len(times) + 1), k=[1]), times, **stated)
