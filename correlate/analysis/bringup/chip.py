"""The silicon as a review takes it: the readings that count, and what they would be at the planned clock."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from silcorr.correlate.analysis.bringup.clocks import Timings, silicon_timings
from silcorr.correlate.analysis.bringup.shares import ClockShares
from silcorr.correlate.analysis.bringup.sweeps import at_highest_other_clocks, under_review
from silcorr.correlate.data.arrays import Floats, Indices
from silcorr.correlate.data.messages import flag
from silcorr.correlate.data.metrics import CANONICAL_UNITS, Metric
from silcorr.correlate.data.readings import Readings
from silcorr.correlate.data.repeats import reduce_groups
from silcorr.correlate.data.run import Run
from silcorr.correlate.data.stated_clocks import achieved_clocks, from_usual_clock


@dataclass(frozen=True)
class Chip:
    """The silicon's workloads, known by the ids that they share with the other runs."""

    timings: Timings
    screened: Readings
    """Of the timings at the planned clock."""
    observed: Floats
    bounds: Floats
    """Two rows: the least and the most that each workload may take at the planned clock."""
    run: Run
    """With only the readings that count, and a workload for each id."""
    warnings: list[str]

    @classmethod
    def of(cls, run: Run, ids: Indices, count: int, metric: str, planned: float | None) -> "Chip":
        """`ids` gives each of the run's workloads one of `count` numbers."""
        every = silicon_timings(run, metric, planned)
        owners = ids[run.results["workload"].to_numpy()[every.rows]]
        chosen, usable = (
            under_review(run, every.rows, owners, planned),
            at_highest_other_clocks(run, every.rows, owners),
        )
        timings, groups = every.take(chosen), owners[chosen]
        if shares := ClockShares.of(every, owners, usable):
            scaled = timings.observed * shares.factors(groups, timings.from_planned)[0]
            timings = replace(timings, scaled=np.where(np.isnan(scaled), timings.scaled, scaled))
        off_clock = from_usual_clock(timings.clocks, groups, planned)
        screened = Readings.screened(run, timings.metric, timings.rows, groups, timings.scaled, count, off_clock)
        if shares and (doubted := screened.doubts["stray"] | screened.doubts["erratic"]).any():
            usable[np.flatnonzero(chosen)[doubted]] = False
            shares = ClockShares.of(every, owners, usable)

        def medians(values: Floats) -> Floats:
            return reduce_groups(groups[screened.kept], values[screened.kept], count).values

        # From one clock alone, anything between none and all of the time may follow it.
        factors = np.exp([timings.from_planned.clip(max=0), timings.from_planned.clip(min=0)])
        if shares:
            known = shares.factors(groups, timings.from_planned)[1:]
            factors = np.where(np.isnan(known), factors, known)
        bounds = np.array([medians(timings.observed * own) for own in factors])
        counted = _counted(run, ids, timings.take(screened.kept), metric, planned)
        return cls(timings, screened, medians(timings.observed), bounds, counted, _warnings(run, every, chosen))


def _counted(run: Run, ids: Indices, timings: Timings, metric: str, planned: float | None) -> Run:
    """The run with these timings. Its other metrics also lose the readings at another clock."""
    workloads = pd.factorize(ids)[0]
    results = run.results.assign(workload=workloads[run.results["workload"]].astype(np.int32))
    others = np.flatnonzero(results["metric"] != metric)
    owners = results["workload"].to_numpy() * np.int64(len(run.info.metrics)) + results["metric"].cat.codes.to_numpy()
    others = others[under_review(run, others, owners[others], planned)]
    others = others[from_usual_clock(achieved_clocks(run, others), owners[others], planned) == 0]
    timed = results.take(timings.rows).assign(metric=metric, value=timings.observed)
    metrics = {metric: Metric(unit=CANONICAL_UNITS[metric]), **run.info.metrics}
    update = {
        "info": run.info.model_copy(update={"metrics": metrics}),
        "workloads": run.workloads.take(np.unique(workloads, return_index=True)[1]).reset_index(drop=True),
        "results": pd.concat([timed, results.take(others)], ignore_index=True).astype({"metric": "category"}),
    }
    return run.model_copy(update=update)


def _warnings(run: Run, timings: Timings, chosen: np.ndarray) -> list[str]:
    warnings = []
    if np.isnan(timings.clocks).any():
        warnings.append(
            f"Where {run.name!r} states no achieved clock, it is taken to have run at the planned one. "
            f"State it when ingesting, with {flag('--clock')} or {flag('--condition', 'clock_mhz=COLUMN')}."
        )
    if not chosen.all():
        warnings.append(
            f"{run.name!r} ran at several clocks. The review is of the {chosen.sum():,} of its {len(chosen):,} "
            "readings that are nearest to the planned clock, with any other clock at its highest."
        )
    return warnings
