"""The clock that each reading states, and the readings that were made at another than their workload's usual one."""

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.clock_names import clock_column, unit_of
from silcorr.correlate.data.errors import InputError
from silcorr.correlate.data.repeats import usable_rows
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.units import parse_clock

LEAST_APART = 0.02
"""Clocks within 2% of each other are one setting."""
_JITTERS_APART = 5.0
"""Where a workload's clocks wander, another setting is so many median distances away."""


def stated(run: Run, name: str, rows: Indices) -> pd.Series:
    """A condition, key or feature of each of some results."""
    table, places = (run.conditions, "condition") if name in run.info.conditions else (run.workloads, "workload")
    return table[name].take(run.results[places].to_numpy()[rows]).reset_index(drop=True)


def hertz(run: str, name: str, column: pd.Series) -> Floats:
    """A column of clocks in hertz, with NaN for an empty cell. The unit is in the cells or in the name."""
    unit = unit_of(name)
    try:
        clocks = [parse_clock(text if text[-1].isalpha() else text + unit) for text in column.cat.categories]
    except InputError as error:
        raise InputError(f"Run {run!r}, {name}: {error} Or name the column with its unit, like clock_mhz.") from error
    return np.array([*clocks, np.nan], dtype=float).take(np.asarray(column.cat.codes))


def clock_name(run: Run) -> str | None:
    """The column in which a run's results state their clock. It may be a key, which pairing can pool as repeats."""
    return clock_column([*run.info.conditions, *run.cells])


def stated_clocks(run: Run, rows: Indices, *, in_hertz: bool = True) -> Floats:
    """The clock that each of some results states, or NaN. Where only their ratios matter, bare numbers will do."""
    if not (name := clock_name(run)):
        return np.full(len(rows), np.nan)
    try:
        return hertz(run.name, name, stated(run, name, rows))
    except InputError:
        if in_hertz:
            raise
        return np.asarray(pd.to_numeric(stated(run, name, rows).astype(object), errors="coerce"), dtype=float)


def achieved_clocks(run: Run, rows: Indices) -> Floats:
    """For some results: the clock that each states, else its own cycles over its own time, else the run's, else NaN."""
    clocks = stated_clocks(run, rows)
    if np.isnan(clocks).any():
        clocks = np.where(np.isnan(clocks), cycles_over_time(run)[rows], clocks)
    return np.where(np.isnan(clocks), run.info.clock_hz or np.nan, clocks)


def cycles_over_time(run: Run) -> Floats:
    """For every result. A workload's readings of each metric under the same conditions belong together, in order."""
    if not {"time", "cycles"} <= set(run.info.metrics):
        return np.full(len(run.results), np.nan)
    results = run.results.assign(usable=np.nan)
    rows = np.concatenate([usable_rows(run, metric) for metric in ("time", "cycles")])
    results.loc[rows, "usable"] = results["value"].where(results["value"] > 0).to_numpy()[rows]
    names = [name for name in ("workload", "condition") if name in results]
    results["repeat"] = results.groupby([*names, "metric"], observed=True).cumcount()
    reading = results.groupby([*names, "repeat"]).ngroup().to_numpy()
    cycles, time = np.full((2, reading.max() + 1), np.nan)
    for metric, values in (("cycles", cycles), ("time", time)):
        own = run.metric_rows(metric)
        values[reading[own]] = results["usable"].to_numpy()[own]
    return np.asarray((cycles / time)[reading])


def from_usual_clock(clocks: Floats, workloads: Indices, preferred: float | None) -> Floats:
    """For each reading at another clock than its workload's median one, how far that is, as a log. Else zero.

    Of two middle clocks, the usual one is the nearer to `preferred`, or else the higher.
    """
    apart = np.zeros(len(clocks))
    known = np.flatnonzero(clocks > 0)
    if not len(known) or np.ptp(clocks[known]) == 0:
        return apart
    logs, groups = np.log(clocks[known]), workloads[known]
    lower, upper = _middles(groups, logs)
    aim = np.log(preferred or clocks[known].max())
    distances = np.abs(logs - np.where(np.abs(lower - aim) < np.abs(upper - aim), lower, upper))
    is_apart = distances > np.maximum(LEAST_APART, _JITTERS_APART * _middles(groups, distances)[0])
    apart[known] = np.where(is_apart, distances, 0)
    return apart


def _middles(groups: Indices, values: Floats) -> tuple[Floats, Floats]:
    """For each value, the lower and the upper middle value of its group."""
    ordered, sizes = values[np.lexsort((values, groups))], np.bincount(groups)
    starts, own = (np.cumsum(sizes) - sizes)[groups], sizes[groups]
    return ordered[starts + (own - 1) // 2], ordered[starts + own // 2]
