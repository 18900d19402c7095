"""Measures this machine: its peaks, and the time of real matrix products."""

import itertools
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from silcorr.correlate.progress import track

_SIZES = (16, 48, 128, 384, 1024)
_PASSES = 5


def _seconds(work: Callable[[], object], calls: int) -> float:
    """The fastest of a few calls, after one to warm up."""
    work()
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def _time_gemm(m: int, n: int, k: int, calls: int) -> float:
    a, b, c = (np.ones(shape, dtype=np.float32) for shape in ((m, k), (k, n), (m, n)))
    return _seconds(lambda: np.matmul(a, b, out=c), calls)


def measure_peaks() -> tuple[float, float]:
    """One core's FLOP/s in float32, and its bytes per second from memory."""
    source = np.ones(2**25, dtype=np.float32)
    target = np.empty_like(source)
    with threadpool_limits(1):
        flops = 2 * 1536**3 / _time_gemm(1536, 1536, 1536, 5)
    return flops, 2 * source.nbytes / _seconds(lambda: np.copyto(target, source), 5)


def measure_gemms(seed: int) -> pd.DataFrame:
    """Single-thread float32 products in shuffled passes: `m`, `n`, `k` and `time`, a row for each repeat."""
    shapes = np.array(list(itertools.product(_SIZES, repeat=3)) * _PASSES)
    frame = pd.DataFrame(np.random.default_rng(seed).permutation(shapes), columns=["m", "n", "k"])
    with threadpool_limits(1):
        times = [_time_gemm(m, n, k, 3) for m, n, k in track(frame.to_numpy().tolist(), "Timing GEMMs")]
    return frame.assign(time=times)


def roofline(shapes: pd.DataFrame, flops: float, bandwidth: float) -> pd.DataFrame:
    """The time of each float32 product if only compute or only memory limited it."""
    m, n, k = shapes["m"], shapes["n"], shapes["k"]
    return shapes.assign(time=np.maximum(2 * m * n * k / flops, 4 * (m * k + k * n + m * n) / bandwidth))
