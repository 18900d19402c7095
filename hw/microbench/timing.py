"""Times pieces of work, with warm-up and in shuffled passes."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from silcorr.correlate.data.progress import track

Case = TypeVar("Case")
Work = Callable[[], object]
Timer = Callable[[Work, int], float]
"""Gives the seconds that some calls of the work take together."""

_SAMPLE_SECONDS = 5e-4  # short work is called again and again for this long, to rise above the clock's own cost
_MAX_CALLS = 1_000


def wall_timer(work: Work, calls: int) -> float:
    """The wall time of work that is done when its call returns."""
    return _elapsed(time.perf_counter, work, calls)


def thread_timer(work: Work, calls: int) -> float:
    """The processor time of work that stays on this thread."""
    return _elapsed(time.thread_time, work, calls)


def graph_timer(cuda: Any, work: Work, calls: int, before: Work = lambda: None) -> float:
    """The GPU's time for work that is queued on the current stream of `cuda`, which is ``torch.cuda``.

    Python takes longer to launch a small kernel than the GPU to run it, so the calls are replayed as one graph.
    """
    work()  # a kernel cannot be compiled or loaded during a capture
    graph, start, end = cuda.CUDAGraph(), cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
    graph.capture_begin()
    try:
        for _ in range(calls):
            work()
    finally:
        graph.capture_end()
    graph.replay()  # uploads the graph, and keeps the GPU busy while the timed replay is queued
    before()
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3


def processor_timer(threads: int) -> Timer:
    """One thread's own time, which other programs do not lengthen, if its clock is fine enough. Else wall time."""
    ticks = np.diff([time.thread_time() for _ in range(100)])
    return thread_timer if threads == 1 and 0 < np.median(ticks) < _SAMPLE_SECONDS / 20 else wall_timer


def shuffled_repeats(
    cases: Sequence[Case], prepare: Callable[[Case], Work], timer: Timer, *, repeats: int, seed: int
) -> pd.DataFrame:
    """A row for each repeat of each case: `case`, its position in `cases`, and the `time` of one call.

    Each pass visits all the cases in a new order, so that a drift in clock or load falls on no one size. Each visit
    prepares its own buffers and warms them up, so memory holds one case at a time.
    """
    random = np.random.default_rng(seed)
    order = [case for _ in range(repeats) for case in random.permutation(len(cases)).tolist()]
    times = [_visit(prepare(cases[case]), timer) for case in track(order, "Measuring")]
    return pd.DataFrame({"case": order, "time": times})


def _visit(work: Work, timer: Timer) -> float:
    timer(work, 1)
    calls = min(math.ceil(_SAMPLE_SECONDS / max(timer(work, 1), 1e-9)), _MAX_CALLS)
    return timer(work, calls) / calls


def _elapsed(clock: Callable[[], float], work: Work, calls: int) -> float:
    start = clock()
    for _ in range(calls):
        work()
    return clock() - start
