"""Puts the model, the RTL and the silicon on one footing: time at the planned clock."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.errors import IncomparableError
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_UNITS, Metric
from silcorr.correlate.data.repeats import usable_rows
from silcorr.correlate.data.run import Run, RunInfo
from silcorr.correlate.data.stated_clocks import achieved_clocks, stated_clocks

_LEAST_HZ = 1e5
"""A smaller number is in some unit that is not stated."""


@dataclass(frozen=True)
class Timings:
    """The silicon's usable results, one entry for each."""

    metric: str
    """The run's own: `time` or `cycles`."""
    rows: Indices
    """Positions in the run's results."""
    observed: Floats
    scaled: Floats
    """What each would have been at the planned clock. Where its share is unknown, all of it follows the clock."""
    clocks: Floats
    """The achieved clock in hertz, or NaN."""
    from_planned: Floats
    """The log of that over the planned clock, or zero."""

    def take(self, chosen: np.ndarray) -> "Timings":
        """Some of the results."""
        arrays = self.rows, self.observed, self.scaled, self.clocks, self.from_planned
        return Timings(self.metric, *(own[chosen] for own in arrays))


def planned_clock(runs: list[Run], given: float | None) -> tuple[float | None, list[str]]:
    """The clock that was given, else the model's, the RTL's, or as a last resort the silicon's."""
    model, rtl, silicon = runs
    if planned := given or model.info.clock_hz or rtl.info.clock_hz or _only_clock(model) or _only_clock(rtl):
        return planned, []
    warning = (
        "No planned clock is stated, so a clock shortfall cannot be told from a slowdown. "
        f"Give it with {flag('--clock')}."
    )
    return silicon.info.clock_hz, [warning]


def _only_clock(run: Run) -> float | None:
    """The clock that all of a run's results state, if there is one."""
    clocks = stated_clocks(run, np.arange(len(run.results)), in_hertz=False)
    return float(clocks[0]) if len(clocks) and np.ptp(clocks) == 0 and clocks[0] >= _LEAST_HZ else None


def common_metric(runs: list[RunInfo], planned: float | None) -> str:
    """`time`, or `cycles` where no clock could turn them into time."""
    for run in runs:
        if not {"time", "cycles"} & set(run.metrics):
            raise IncomparableError(f"Run {run.name!r} has neither time nor cycles, and a bring-up review needs one.")
    for metric in ("time", "cycles"):
        if planned or all(metric in run.metrics for run in runs):
            return metric
    raise IncomparableError(
        f"Some runs have cycles and others time. Give the planned clock, such as {flag('--clock', '1.2GHz')}."
    )


def simulated_reading(run: RunInfo, metric: str, planned: float | None) -> tuple[str, float]:
    """Which metric of a model or RTL run to read, and the factor that gives it at the planned clock."""
    if planned is None:
        return metric, 1
    if "cycles" in run.metrics and (run.source != "model" or "time" not in run.metrics):
        return "cycles", 1 / planned  # a testbench's time follows whatever clock it happened to use
    return "time", (run.clock_hz or planned) / planned


def silicon_timings(run: Run, metric: str, planned: float | None) -> Timings:
    """Each result as observed, and scaled to the planned clock as if all of it ran on that clock."""
    own = metric if metric in run.info.metrics else "cycles"
    rows = usable_rows(run, own)
    rows = rows[run.results["value"].to_numpy()[rows] > 0]
    values = run.results["value"].to_numpy()[rows]
    clocks = achieved_clocks(run, rows)
    if planned is None:
        return Timings(own, rows, values, values, clocks, np.zeros(len(rows)))
    used = np.where(np.isnan(clocks), planned, clocks)
    observed = values if own == "time" else values / used
    return Timings(own, rows, observed, observed * (used / planned), clocks, np.log(used / planned))


def with_both_timings(run: Run) -> Run:
    """The silicon with time and cycles, by each result's stated clock. A sum of them still shows its mean clock."""
    if len(own := {"time", "cycles"} & set(run.info.metrics)) != 1:
        return run
    name, other = ("time", "cycles") if "time" in own else ("cycles", "time")
    rows = np.arange(len(run.results))[run.metric_rows(name)]
    if np.isnan(clocks := stated_clocks(run, rows)).any():
        return run
    added = run.results.take(rows)
    added = added.assign(metric=other, value=added["value"] * (clocks if name == "time" else 1 / clocks))
    results = pd.concat([run.results, added], ignore_index=True).astype({"metric": "category"})
    info = run.info.model_copy(update={"metrics": {**run.info.metrics, other: Metric(unit=CANONICAL_UNITS[other])}})
    return run.model_copy(update={"info": info, "results": results})
